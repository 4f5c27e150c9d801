"""How good a model is, for someone who has never met a confusion matrix."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from annotations.taxonomy.lookup import Taxonomy
from indexer.models import HeldOutCase
from indexer.training import held_out

MOST_MISTAKES = 3
MOST_MISSED = 5
LEAST_SHARE = 0.01  # of a label's time; a smaller mistake would be shown as 0%


@dataclass(frozen=True)
class Mistake:
    labelled: str
    predicted: str
    share: float  # of the time that is labelled so


@dataclass(frozen=True)
class Guess:
    """The one name that scores best if it is always the answer."""

    name: str
    accuracy: float


@dataclass(frozen=True)
class Verdict:
    level: str
    accuracy: float
    guess: Guess | None
    mistakes: list[Mistake]
    missed: list[str]  # the names of which it finds less than half
    more_missed: int


def verdicts(levels: Sequence[dict[str, Any]], rows: Iterable[HeldOutCase], taxonomy: Taxonomy) -> list[Verdict]:
    """For each of `model_report.levels`."""
    cases = [times for row in rows if (times := _labelled_times(row, taxonomy))]
    return [_verdict(level, _best_guess(cases, depth, taxonomy)) for depth, level in enumerate(levels)]


def _verdict(level: dict[str, Any], guess: Guess | None) -> Verdict:
    noun, classes = level["name"].lower(), level["classes"]

    def said(name: str) -> str:
        return f"no {noun}" if name in ("", "(none)") else f"“{name}”"

    wrong = [
        (time_us, Mistake(said(labelled["name"]), said(predicted["name"]), share))
        for labelled, cells in level["confusion"]
        for predicted, (time_us, share) in zip(classes, cells, strict=True)
        if predicted is not labelled and share >= LEAST_SHARE
    ]
    longest = [mistake for _, mistake in sorted(wrong, key=lambda each: -each[0])[:MOST_MISTAKES]]
    commonest = sorted(classes, key=lambda each: -each["cases"])
    missed = [said(each["name"]) for each in commonest if (recall := each["scores"][0]) and recall[0] < 0.5]
    guess = guess and Guess(said(guess.name), guess.accuracy)
    return Verdict(noun, level["scores"][0][0], guess, longest, missed[:MOST_MISSED], len(missed[MOST_MISSED:]))


def _labelled_times(row: HeldOutCase, taxonomy: Taxonomy) -> Counter[int]:
    times = Counter[int]()
    for stretch in held_out.read(row.stretch_rows, taxonomy):
        if stretch.truth is not None:
            times[stretch.truth] += stretch.duration_us
    return times


def _best_guess(cases: Sequence[Counter[int]], depth: int, taxonomy: Taxonomy) -> Guess | None:
    """A mean over cases, as the model's accuracy is."""
    shares: dict[str, float] = {}
    for times in cases:
        for label, time_us in times.items():
            name = "".join(taxonomy.labels[label].path[depth : depth + 1])
            shares[name] = shares.get(name, 0) + time_us / times.total() / len(cases)
    return Guess(*max(shares.items(), key=lambda each: each[1])) if shares else None
