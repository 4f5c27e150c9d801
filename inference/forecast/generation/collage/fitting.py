"""Learning from a few hundred frames what instruments look like, and keeping the best of each label's."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from inference.features.spec import FeatureSpec
from inference.forecast.case_video import CaseVideo
from inference.forecast.examples import Examples, all_examples
from inference.forecast.generation.collage.finder import Finder, encode
from inference.forecast.generation.collage.generator import CollageGenerator, names_of
from inference.forecast.generation.collage.instruments import RIM, Instrument, Sight
from inference.forecast.generation.collage.masks import SIZE
from inference.forecast.generation.collage.precedents import Precedent
from inference.forecast.generation.protocol import Source
from inference.forecast.tree import Tree
from inference.progress import Progress, silent, within
from inference.recording import Labels

FRAMES, MIN_FRAMES_OF_A_NAME, SECONDS_APART = 320, 12, 4
PRECEDENTS, PRECEDENTS_OF_A_CASE = 9, 3  # of each name
CASES_OF_A_NAME = 10
FOLDS = 3
GLARE = 0.02  # what covers less of the picture may be no more than that
BARE = 0.4  # a name with an instrument in fewer of its frames stands for having none
BATCH = 4


def enough_of(cases: Sequence[CaseVideo], tree: Tree) -> list[CaseVideo]:
    """The last few cases that show each name. More would add little, and each has to be watched for what it hides."""
    names, counts, chosen = names_of(tree), Counter[int](), []
    for case in reversed(cases):
        shown = np.unique(names[case.recording.labels[case.usable]]).tolist()
        if any(counts[name] < CASES_OF_A_NAME for name in shown):
            counts.update(shown)
            chosen.append(case)
    return chosen[::-1]


def fit_collage(
    cases: Sequence[CaseVideo],
    tree: Tree,
    *,
    encoder: str = FeatureSpec.encoder,
    seed: int = 0,
    progress: Progress = silent,
) -> CollageGenerator:
    names = names_of(tree)
    examples = _spread_over_names(all_examples(cases, [1]), names, np.random.default_rng(seed))
    images = list(examples.frames(cases, SIZE, within(progress, 0, 0.2)))
    batches = []
    for first in range(0, len(images), BATCH):
        progress(0.2 + 0.7 * first / len(images), "Learning what the instruments look like")
        batches.append(encode(encoder, images[first : first + BATCH]))
    progress(0.9, "Choosing precedents")
    tokens, of_frame, count = np.concatenate(batches), names[examples.before], int(names.max()) + 1
    finder = Finder.fit(images, tokens)
    patches = finder.patches(tokens)
    finder = finder.naming(patches, of_frame, count)
    # What is typical of a label is what the other cases would recognise as such.
    folds = np.unique(examples.case, return_inverse=True)[1] % FOLDS
    strangers = [finder.naming(patches[folds != fold], of_frame[folds != fold], count) for fold in range(FOLDS)]

    candidates, balance = [], np.zeros(count)
    for number, name in enumerate(of_frame):
        sight = Sight(images[number], patches[number], finder.instrument_chances(patches[number]))
        balance[name] += any(each.enters and each.mask.mean() > GLARE for each in sight.instruments) - BARE
        if evidence := {
            each: (sight.evidence(each, finder) + 2 * sight.evidence(each, strangers[folds[number]]))[name] / 3
            for each in sight.instruments
        }:
            main = max(evidence, key=lambda each: evidence[each] * np.sqrt(each.mask.mean()))
            # Beside another instrument, it is less sure which one the label means.
            quality = float(evidence[main]) * _clarity(sight, main) * (1 if len(evidence) == 1 else 0.8)
            source = Source(cases[examples.case[number]].id, int(examples.second[number]))
            candidates.append(Precedent.of(source, int(examples.before[number]), sight, main, quality))
    precedents = _best_of_each([each for each in candidates if balance[names[each.state]] >= 0], names)
    return CollageGenerator(tree, encoder, finder, precedents, is_bare=balance < 0)


def _best_of_each(candidates: list[Precedent], names: Labels) -> list[Precedent]:
    """The best of each name, from several cases."""
    kept: dict[int, list[Precedent]] = {}
    for each in sorted(candidates, key=lambda each: -each.quality):
        peers = kept.setdefault(names[each.state], [])
        if len(peers) < PRECEDENTS and sum(peer.case == each.case for peer in peers) < PRECEDENTS_OF_A_CASE:
            peers.append(each)
    return [each for peers in kept.values() for each in peers]


def _spread_over_names(examples: Examples, names: Labels, random: np.random.Generator) -> Examples:
    """As many of each name, taken from the cases in turn."""
    is_apart = (examples.before == examples.after) & (examples.second % SECONDS_APART == 1)
    is_rare = ~np.isin(names[examples.before], names[examples.before[is_apart]])
    examples = examples[random.permutation(np.flatnonzero(is_apart | is_rare))]
    of_example, turn = names[examples.before], np.zeros(len(examples), int)
    group = of_example * (examples.case.max() + 1) + examples.case
    for each in np.unique(group):
        turn[group == each] = np.arange((group == each).sum())
    order, present = np.argsort(turn, kind="stable"), np.unique(of_example)
    count = max(FRAMES // len(present), MIN_FRAMES_OF_A_NAME)
    return examples[np.concatenate([order[of_example[order] == name][:count] for name in present])]


def _clarity(sight: Sight, instrument: Instrument) -> float:
    """High if it is of a fair size and well lit, comes in from the border, and lies well inside the view."""
    area, (x, y) = float(instrument.mask.mean()), instrument.tip.astype(int)
    size = min(area / 0.08, 1, 0.14 / area)
    palest = sight.image[instrument.mask].min(axis=-1)
    lighting = min(float(np.quantile(palest, 0.95)) / 150, 1) * (palest < 235).mean()
    off_the_rim = float((instrument.depth[instrument.mask] > RIM).mean())
    inside = min(float(instrument.depth[y, x]) / 110, 1) * min(off_the_rim / 0.75, 1) ** 2
    shape = min(instrument.solidity / 0.75, 1) * (1 if instrument.enters else 0.5)
    return float(size * lighting * inside * shape)
