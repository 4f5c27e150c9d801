"""The work from a held-out pre-label, or from no model, to the finish line; and the wait after each answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks import sittings
from benchmarks.corpus import load_recordings
from benchmarks.corrector import Corrector
from benchmarks.figures import Figure
from benchmarks.guided_waits import waits
from benchmarks.sittings import Stage
from inference.decoding.evidence import Evidence
from inference.guidance.basis import Basis
from inference.guidance.looks import looks_of
from inference.hierarchy import relabelled
from inference.recording import LabelPath, Labels, Recording
from inference.training.cross_validation import held_out_models
from inference.training.recipe import Recipe

SEEDS = range(3)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A case, and the evidence of a model that has not learned from it."""

    case: Recording
    paths: Sequence[LabelPath]
    evidence: Evidence
    seed: int

    def corrector(self) -> Corrector:
        return Corrector(np.random.default_rng([self.seed, *self.case.name.encode()]))

    @cached_property
    def basis(self) -> Basis:
        return Basis(self.evidence, [self.paths[path] for path in self.evidence.paths], looks_of(self.case.features))

    @property
    def truth(self) -> Labels:
        """Among the candidates. These taxonomies are small, so every label is one."""
        return relabelled(self.case.labels, np.argsort(self.evidence.paths))

    def corrected(self) -> list[Stage]:
        return sittings.with_model(self.basis, self.truth, self.corrector())


def run(data: Path) -> list[Figure]:
    phases, instruments = (list(_held_out(data / name)) for name in ("cholec80", "cholec80-instruments"))
    return [*of_phases(phases), *of_day_one(phases), *of_instruments(instruments), *waits(data)]


def of_phases(runs: Sequence[HeldOut]) -> list[Figure]:
    stages = [each.corrected() for each in runs]
    ends = [each[-1] for each in stages]
    met = np.mean([end.accuracy >= 0.98 and end.right_sequence and end.actions <= 25 for end in ends])
    return [
        *_at_the_finish("Phases", runs, stages, accuracy=0.98, actions=25),
        Figure(
            "Phases: runs with exactly the true sequence", float(np.mean([e.right_sequence for e in ends])), 1, True
        ),
        Figure("Phases: runs that meet all three targets", float(met)),
        Figure("Phases: runs whose error is under twice the finish line's estimate", _honest(ends), 0.9, True),
    ]


def of_day_one(runs: Sequence[HeldOut]) -> list[Figure]:
    stages = [sittings.without_model(looks_of(run.case.features), run.case.labels, run.corrector()) for run in runs]
    ends = [each[-1] for each in stages]
    met = np.mean([any(stage.accuracy >= 0.95 and stage.actions <= 40 for stage in each) for each in stages])
    return [
        *_at_the_finish("No model", runs, stages, accuracy=0.95, actions=40),
        Figure("No model: runs that reach 0.95 within 40 actions", float(met)),
        Figure("No model: runs with exactly the true sequence", float(np.mean([end.right_sequence for end in ends]))),
        Figure("No model: runs whose error is under twice the finish line's estimate", _honest(ends)),
    ]


def of_instruments(runs: Sequence[HeldOut]) -> list[Figure]:
    stages = [each.corrected() for each in runs]
    by_hand = [sittings.from_scratch(run.case.labels) for run in runs]
    mended, spoiled = np.transpose([fix for run in runs for fix in sittings.single_fixes(run.basis, run.truth)])
    share = sum(each[-1].actions for each in stages) / sum(by_hand)
    at_half = [
        [stage for stage in each if stage.actions <= most / 2][-1] for each, most in zip(stages, by_hand, strict=True)
    ]
    return [
        *_at_the_finish("Instruments", runs, stages, accuracy=0.95),
        Figure("Instruments: actions, as a share of those from scratch", share, 0.5),
        Figure(
            "Instruments: accuracy within half the actions", float(np.mean([s.accuracy for s in at_half])), 0.95, True
        ),
        Figure("Instruments: runs whose error is under twice the estimate", _honest([each[-1] for each in stages])),
        Figure("Instruments: single fixes", len(mended)),
        Figure("Instruments: fixes whose look-alikes do more good than harm", int((mended > spoiled).sum())),
        Figure("Instruments: fixes whose look-alikes do more harm than good", int((mended < spoiled).sum())),
        Figure("Instruments: seconds of look-alikes that all those fixes mend", mended.sum()),
        Figure("Instruments: seconds that they spoil", spoiled.sum()),
    ]


def _held_out(folder: Path) -> Iterator[HeldOut]:
    recordings, paths, spec = load_recordings(folder)
    for seed in SEEDS:
        for case, model in held_out_models(recordings, paths, spec, recipe=Recipe(seed=seed)):
            yield HeldOut(case, paths, model.predict(case.features, case.patches), seed)


def _at_the_finish(
    name: str, runs: Sequence[HeldOut], stages: Sequence[list[Stage]], accuracy: float, actions: int | None = None
) -> list[Figure]:
    """Means over runs. The corrector stops when the finish line says so, and never because it knows the truth."""
    ends = [each[-1] for each in stages]
    rows: list[tuple[str, Sequence[float], float | None]] = [
        ("actions", [end.actions for end in ends], actions),
        ("actions from scratch", [sittings.from_scratch(run.case.labels) for run in runs], None),
        ("screens", [len(each) - 1 for each in stages], None),
        ("stills shown", [end.stills for end in ends], None),
        ("seconds played from scratch", [len(run.case.labels) for run in runs], None),
        ("seconds wrong", [end.wrong for end in ends], None),
        ("seconds wrong by the finish line's estimate", [end.estimate for end in ends], None),
    ]
    return [
        Figure(f"{name}: accuracy at the start", float(np.mean([each[0].accuracy for each in stages]))),
        Figure(f"{name}: accuracy at the finish line", float(np.mean([end.accuracy for end in ends])), accuracy, True),
        Figure(f"{name}: accuracy of the worst run", min(end.accuracy for end in ends)),
        Figure(f"{name}: actions of the longest run", max(end.actions for end in ends)),
        *(Figure(f"{name}: {what}", float(np.mean(values)), target) for what, values, target in rows),
    ]


def _honest(ends: Sequence[Stage]) -> float:
    return float(np.mean([end.wrong < 2 * end.estimate for end in ends]))
