"""What labelling from coarse to fine costs in accuracy, and how much video it refines, on the labelled sets.

Every case is scored by a model that never saw it. A patch network is slow to train, so its sets have two folds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from benchmarks.corpus import load_recordings
from benchmarks.figures import Figure
from inference import refining
from inference.decoding.evidence import decode
from inference.evaluation.metrics import timeline_scores
from inference.features import skimming
from inference.features.cache import CacheEntry, VideoFeatures
from inference.folds import split
from inference.model import Model
from inference.progress import Progress, silent
from inference.recording import Labels, Recording
from inference.training.recipe import Recipe
from inference.video.probing import SECOND
from inference.video.sampling import Times, sample_times

# The share of the video that `prelabel` refines. Here they are the targets, so that it cannot flatter.
SHARE_FOR_PHASES, SHARE_WITH_FEW_KEYFRAMES, SHARE_FOR_SHORT_ACTIONS = 0.08, 0.34, 0.34
MAX_LOSS = 0.01

HeldOut = Sequence[tuple[Model, Recording]]


@dataclass(frozen=True)
class Outcome:
    truth: Labels
    exact: Labels  # from every sample
    refined: Labels
    share: float


def run(data: Path) -> list[Figure]:
    return [
        *handwash_figures(_held_out(data / "handwash", folds=2), data / "handwash"),
        *phase_figures(_held_out(data / "cholec80", folds=5)),
        *instrument_figures(_held_out(data / "cholec80-instruments", folds=2)),
    ]


def handwash_figures(cases: HeldOut, folder: Path) -> list[Figure]:
    """Real video with a keyframe every 2 s, which is skimmed and refined as any other is."""
    outcomes = [
        _outcome(model, case, _Skimmed(model, next((folder / case.name).glob("*.mp4")))) for model, case in cases
    ]
    return _figures("Hand washing", outcomes, SHARE_FOR_SHORT_ACTIONS)


def phase_figures(cases: HeldOut) -> list[Figure]:
    """These videos have a frame every 4 s, so a recorder's keyframes are imitated by borrowing exact features."""
    return [
        figure
        for seconds, share in ((2, SHARE_FOR_PHASES), (10, SHARE_WITH_FEW_KEYFRAMES))
        for figure in _figures(
            f"Phases, keyframes {seconds} s apart",
            [_outcome(model, case, _Imitated(model, case, seconds)) for model, case in cases],
            share,
        )
    ]


def instrument_figures(cases: HeldOut) -> list[Figure]:
    """Keyframes every 2 s would show every frame of these videos, so only the share means anything."""
    wanted = [
        refining.worth_refining(
            decode(model.predict(case.features, case.patches)), _Imitated(model, case, 2).offsets_us
        )
        for model, case in cases
    ]
    return [Figure("Instruments: share refined", np.concatenate(wanted).mean(), SHARE_FOR_SHORT_ACTIONS)]


class _Skimmed:
    def __init__(self, model: Model, video: Path) -> None:
        self._model, self._video, self._entry = model, video, CacheEntry(model.spec, settings.HOME.scratch, video.stem)

    def read(self) -> VideoFeatures:
        gap, with_patches = refining.max_gap(self._model), self._model.reads_patches
        found = skimming.skim(lambda: self._video, self._entry, gap, silent, with_patches=with_patches)
        assert found
        return found

    def refine(self, samples: NDArray[np.intp], progress: Progress) -> VideoFeatures:
        skimming.refine(self._video, self._entry, samples)
        return self.read()


class _Imitated:
    def __init__(self, model: Model, case: Recording, keyframe_seconds: int) -> None:
        self._features, self._own = case.features.astype(np.float16), sample_times(len(case.labels) * SECOND, SECOND)
        keyframes = np.arange(0, self._own[-1], keyframe_seconds * SECOND)
        times = skimming.skimmed_times(keyframes, self._own, SECOND, refining.max_gap(model))
        self.offsets_us: Times = (self._own if times is None else times) - self._own

    def read(self) -> VideoFeatures:
        return VideoFeatures(self._features[(self._own + self.offsets_us) // SECOND], self.offsets_us.copy())

    def refine(self, samples: NDArray[np.intp], progress: Progress) -> VideoFeatures:
        self.offsets_us[samples] = 0
        return self.read()


def _held_out(folder: Path, folds: int) -> HeldOut:
    cases, paths, spec = load_recordings(folder)
    models = [(Recipe().train(training, paths, spec), rest) for training, rest in split(cases, folds)]
    return [(model, case) for model, rest in models for case in rest]


def _outcome(model: Model, case: Recording, video: _Skimmed | _Imitated) -> Outcome:
    refined = decode(refining.refined_evidence(model, [rough := video.read()], [video.refine])).predicted
    exact = decode(model.predict(case.features, case.patches)).predicted
    return Outcome(case.labels, exact, refined, float(np.mean(video.read().offsets_us != rough.offsets_us)))


def _figures(title: str, outcomes: Sequence[Outcome], timed_share: float) -> list[Figure]:
    def comparisons() -> Iterator[Figure]:
        exact = [timeline_scores(each.truth, each.exact) for each in outcomes]
        refined = [timeline_scores(each.truth, each.refined) for each in outcomes]
        for name in ("accuracy", "f1_at_50"):
            before, after = (float(np.mean([own[name] for own in scores])) for scores in (exact, refined))
            yield Figure(f"{title}: {name} from every sample", before)
            yield Figure(f"{title}: {name} from coarse to fine", after, before - MAX_LOSS, higher_is_better=True)

    before = _boundary_error([(each.truth, each.exact) for each in outcomes])
    after = _boundary_error([(each.truth, each.refined) for each in outcomes])
    return [
        Figure(f"{title}: share refined", float(np.mean([each.share for each in outcomes])), timed_share),
        *comparisons(),
        Figure(f"{title}: seconds from a boundary to the nearest predicted one, from every sample", before),
        Figure(f"{title}: the same from coarse to fine", after, before),
    ]


def _boundary_error(timelines: Sequence[tuple[Labels, Labels]]) -> float:
    """The mean over true boundaries."""
    errors = [
        np.abs(np.flatnonzero(np.diff(truth))[:, None] - np.flatnonzero(np.diff(predicted, append=-1))).min(axis=1)
        for truth, predicted in timelines
    ]
    return float(np.concatenate(errors).mean())
