"""Whether previews show the instrument that they were drawn for, with each case held out in turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import process_time

import numpy as np

from benchmarks.corpus import ingest
from benchmarks.figures import Figure
from benchmarks.instrument_judge import Judge
from indexer.forecasting.corpus import Corpus
from indexer.privacy import screening
from inference.features.spec import FeatureSpec
from inference.forecast.case_video import CaseVideo
from inference.forecast.generation.collage.fitting import fit_collage
from inference.forecast.generation.collage.generator import CollageGenerator, names_of
from inference.forecast.generation.collage.masks import view_of
from inference.forecast.generation.protocol import Picture, Source
from inference.forecast.generation.text_scores import Wording
from inference.forecast.loop import Image
from inference.forecast.tree import Tree
from inference.progress import silent
from inference.recording import Labels

NO_INSTRUMENT = "No Instrument"
DESIGNED_ON = ("chole-01", "chole-02", "chole-03")
CHANGES_TO_A_NAME = 6  # in each case
TARGET = 0.6
UNCHANGED = 8  # of 255
KINDS = ("previews", "repeating the frame", "the precedent alone", "the real next frame")


@dataclass(frozen=True, eq=False)
class Trial:
    case: str
    state: int
    weight: float  # how many of the case's changes it stands for
    pictures: list[Image]  # one of each kind
    found: Labels  # in each, by a judge that never saw this case
    found_by_stranger: Labels  # by one that never saw the precedent's case either
    seconds: float


def run(data: Path) -> list[Figure]:
    project = ingest(data / "cholec80-instruments")
    screening.screen(project.cases.all(), silent)
    corpus = Corpus(project, FeatureSpec(), silent)
    return measure(corpus.case_videos(), corpus.tree)


def measure(cases: Sequence[CaseVideo], tree: Tree) -> list[Figure]:
    judge, trials, training_seconds = Judge(cases, names_of(tree)), list[Trial](), []
    for case in cases:
        start = process_time()
        generator = fit_collage([other for other in cases if other is not case], tree)
        training_seconds.append(process_time() - start)
        trials += _trials(case, generator, judge, cases)
    return [
        *_recognition(trials, tree),
        *_likeness(trials, tree),
        Figure("processor seconds to train a generator", float(np.median(training_seconds))),
        Figure("processor seconds for the slowest picture", max(trial.seconds for trial in trials)),
    ]


def _trials(case: CaseVideo, generator: CollageGenerator, judge: Judge, cases: Sequence[CaseVideo]) -> Iterator[Trial]:
    """From the last second before a change of instrument, drawn for the label that really came."""
    labels, random = case.recording.labels, np.random.default_rng(0)
    shown = names_of(generator.tree)[labels]
    changes = np.flatnonzero((shown[:-1] != shown[1:]) & case.usable[:-1] & case.usable[1:])
    for name in np.unique(shown[changes + 1]):
        seconds = random.permutation(changes[shown[changes + 1] == name]).tolist()
        for second in seconds[:CHANGES_TO_A_NAME]:
            start, state = process_time(), int(labels[second + 1])
            scene = generator.scene(case, second, int(labels[second]))
            picture = scene.draw(scene.frame, 1, state) or Picture(scene.frame)
            took = process_time() - start
            source = picture.precedent or _any_source(case, name, generator.tree, cases, random)
            lender = next(other for other in cases if other.id == source.case)
            precedent = lender.frames([source.second], generator.size)[0]
            pictures = [picture.image, scene.frame, precedent, case.frames([second + 1], generator.size)[0]]
            maps, weight = judge.look(pictures), max(len(seconds) / CHANGES_TO_A_NAME, 1)
            found, by_stranger = (judge.verdicts(maps, unseen) for unseen in ([case.id], [case.id, lender.id]))
            yield Trial(case.recording.name, state, weight, pictures, found, by_stranger, took)


def _any_source(
    case: CaseVideo, name: int, tree: Tree, cases: Sequence[CaseVideo], random: np.random.Generator
) -> Source:
    """For the baseline, where a preview borrowed nothing."""
    sources = [
        Source(other.id, second)
        for other in cases
        if other is not case
        for second in np.flatnonzero(other.usable & (names_of(tree)[other.recording.labels] == name)).tolist()
    ]
    return sources[random.integers(len(sources))]


def _recognition(trials: list[Trial], tree: Tree) -> Iterator[Figure]:
    names = np.array([tree.paths[trial.state][-1] for trial in trials])
    wanted = names_of(tree)[[trial.state for trial in trials]][:, None]
    weights, brings_one = np.array([trial.weight for trial in trials]), names != NO_INSTRUMENT
    groups = {
        "changes to an instrument": brings_one,
        "the same, in cases not used for the design": brings_one & [each.case not in DESIGNED_ON for each in trials],
        **{f"changes to {name}": names == name for name in np.unique(names)},
    }
    judges = {
        "found": np.array([trial.found for trial in trials]) == wanted,
        "found without the precedent's case": np.array([trial.found_by_stranger for trial in trials]) == wanted,
    }
    for group, chosen in groups.items():
        for judge, hits in judges.items():
            for kind, share in zip(KINDS, np.average(hits[chosen], 0, weights[chosen]), strict=True):
                target = TARGET if kind == KINDS[0] and chosen is brings_one else None
                yield Figure(f"{group} ({chosen.sum()}): {judge}, {kind}", share, target, higher_is_better=True)


def _likeness(trials: list[Trial], tree: Tree) -> Iterator[Figure]:
    wording, states = Wording(tree), np.array([trial.state for trial in trials])
    for column, kind in enumerate(KINDS):
        pairs = [(trial.pictures[column], trial.pictures[1]) for trial in trials]
        kept = [(np.abs(new.astype(int) - now).max(axis=-1) <= UNCHANGED)[view_of(now)].mean() for new, now in pairs]
        yield Figure(f"share of the view that is still the present frame, {kind}", float(np.mean(kept)))
        for name, value in wording.scores([new for new, _ in pairs], states).items():
            yield Figure(f"{name}, {kind}", value)
