"""One sitting of the scripted corrector: from a pre-label, or from nothing, to the finish line."""

from dataclasses import dataclass

import numpy as np

from benchmarks.corrector import DIGITS, Corrector
from inference.guidance.basis import Basis, Known
from inference.guidance.belief import Belief
from inference.guidance.finish import next_screen
from inference.guidance.grid import Page
from inference.guidance.look_alikes import look_alikes
from inference.guidance.tour import Strip
from inference.hierarchy import relabelled
from inference.recording import UNLABELLED, Floats, Labels, runs

MOST_SCREENS = 200
SHORTEST_FIX = 3  # samples


@dataclass(frozen=True)
class Stage:
    """How things stand before a screen, or at the finish line."""

    actions: int
    stills: int
    accuracy: float
    right_sequence: bool
    wrong: int  # samples
    estimate: float  # of the finish line


def with_model(basis: Basis, truth: Labels, person: Corrector) -> list[Stage]:
    known, stages = Known.nothing(len(truth)), []
    for _ in range(MOST_SCREENS):
        belief = Belief.of(basis, known)
        stages.append(_stage(belief, belief.labels, truth, person))
        screen = next_screen(belief)
        if not (screen and screen.worthwhile):
            break
        if isinstance(screen, Strip):
            _tour(belief, screen, truth, person)
        else:
            _grid(belief, screen, truth, person)
    return stages


def without_model(looks: Floats, truth: Labels, person: Corrector) -> list[Stage]:
    """For a project whose labels all fit on the digit keys. It stays on the tour."""
    answers, stages, everything = np.full(len(truth), UNLABELLED), [], np.arange(truth.max() + 1)
    for _ in range(MOST_SCREENS):
        given = np.unique(answers[answers != UNLABELLED])
        known = Known(np.where(answers == UNLABELLED, UNLABELLED, np.searchsorted(given, answers)), 1 * (answers >= 0))
        belief = Belief.of(Basis.without_model(known, len(given), looks), known)
        labels = relabelled(belief.labels, np.append(given, UNLABELLED))
        stages.append(_stage(belief, labels, truth, person))
        screen = next_screen(belief)
        if not (isinstance(screen, Strip) and screen.worthwhile):
            break
        samples = _labelled(screen.samples, truth)
        answers[samples] = person.strip(labels[samples], truth[samples], [everything] * len(samples))
    return stages


def single_fixes(basis: Basis, truth: Labels) -> list[tuple[int, int]]:
    """Each stretch with a wrong last name is fixed alone: the samples that its look-alikes then mend, and spoil."""
    shown, names, results = basis.unaided.labels, basis.names[-1], []
    before, wanted = names[shown], relabelled(truth, names)
    mistakes, starts, ends = runs(
        np.where((before == wanted) | (wanted == UNLABELLED), -1, wanted * len(names) + before)
    )
    worth_fixing = (mistakes >= 0) & (ends - starts >= SHORTEST_FIX)
    for fixed in map(np.arange, starts[worth_fixing], ends[worth_fixing]):
        known = Known.nothing(len(truth))
        known.labels[fixed], known.depth[fixed] = truth[fixed], len(basis.names)
        changed = look_alikes(Belief.of(basis, known), shown, fixed)
        results.append((int((wanted[changed] == wanted[fixed[0]]).sum()), int((wanted == before)[changed].sum())))
    return results


def from_scratch(truth: Labels) -> int:
    """The fewest actions by hand: a key to begin each segment and one to name it, with no slip or pause."""
    return 2 * len(runs(truth[truth != UNLABELLED])[0])


def _tour(belief: Belief, strip: Strip, truth: Labels, person: Corrector) -> None:
    nodes, samples = belief.basis.nodes[strip.level], _labelled(strip.samples, truth)
    offered = [nodes[belief.guesses(np.array([sample]), nodes)] for sample in samples]
    answers = person.strip(nodes[belief.labels[samples]], nodes[truth[samples]], offered)
    belief.known.labels[samples] = (nodes == answers[:, None]).argmax(axis=1)
    belief.known.depth[samples] = strip.level + 1


def _grid(belief: Belief, page: Page, truth: Labels, person: Corrector) -> None:
    """It looks only at the last name. A digit gives a tile the likeliest label that ends in that name."""
    names, samples = belief.basis.names[-1], _labelled(page.samples, truth)
    shown = names[belief.labels[samples]]
    answers = person.page(shown, names[truth[samples]], names[belief.guesses(samples, names)][:DIGITS])
    likeliest = np.where(names == answers[:, None], belief.posterior[samples], -1).argmax(axis=1)
    belief.known.labels[samples] = np.where(answers == shown, belief.labels[samples], likeliest)
    belief.known.depth[samples] = len(belief.basis.names)


def _labelled(samples: Labels, truth: Labels) -> Labels:
    return np.asarray(samples[truth[samples] != UNLABELLED])


def _stage(belief: Belief, labels: Labels, truth: Labels, person: Corrector) -> Stage:
    scored = truth != UNLABELLED
    wrong, sequence = (
        int((labels != truth)[scored].sum()),
        np.array_equal(runs(labels[scored])[0], runs(truth[scored])[0]),
    )
    return Stage(person.actions, person.stills, 1 - wrong / scored.sum(), sequence, wrong, belief.doubt[-1].sum())
