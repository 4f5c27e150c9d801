"""How long functions say how far they are."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

# Called with the fraction done (0 to 1) and a short text. It may raise, which cancels the work.
Progress = Callable[[float, str], None]
# Called with a curve's name and its next value.
Plot = Callable[[str, float], None]


def silent(fraction: float, text: str) -> None:
    """Report to nobody."""


def within(progress: Progress, start: float, end: float) -> Progress:
    """Map the 0 to 1 of one step onto `start` to `end` of the whole."""
    return lambda fraction, text: progress(start + (end - start) * fraction, text)


def shares(progress: Progress, sizes: Sequence[float]) -> list[Progress]:
    """One for each of several steps in a row, in proportion to their sizes."""
    total = sum(sizes)
    return [within(progress, start / total, end / total) for start, end in pairwise(accumulate(sizes, initial=0.0))]


def no_plot(series: str, value: float) -> None:
    """Draw nothing."""
