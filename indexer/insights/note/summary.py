"""The first paragraph: how long the operation took, and what it consisted of."""

from collections.abc import Iterator

import numpy as np

from annotations.segments import SECOND, clock
from indexer.insights.note import words
from indexer.insights.note.drafts import Drafted
from indexer.insights.note.facts import Facts, longest
from indexer.insights.note.happenings import adverse_summary
from indexer.insights.note.procedure import in_telling_order

MOST_LISTED = 12
NOTABLE_GAP_US = 60 * SECOND
NOTABLE_UNLABELLED = 0.05  # of the recording


def summary(facts: Facts) -> Iterator[Drafted]:
    yield from _phases(facts)
    yield from adverse_summary(facts)
    yield from _interruptions(facts)
    yield from _unlabelled(facts)


def _phases(facts: Facts) -> Iterator[Drafted]:
    steps, recurring = in_telling_order(facts)
    text = f"The recording lasts {words.length(facts.length_us)}"
    if len(steps) > MOST_LISTED:
        text += f" and covers {words.counted(len(steps), 'phase')}"
    elif steps:
        text += f" and covers {words.counted(len(steps), 'phase')}: {words.listed(each.name for each in steps)}"
    if recurring:
        text += f", with {words.listed(each.name for each in recurring)} in between"
    yield Drafted("length", f"{text}.", 0)
    if len(steps) > 1:
        most = max(steps, key=lambda each: each.total_us)
        share = words.percent(most.total_us / facts.length_us)
        apart = f"Apart from {words.listed(each.name for each in recurring)}, " * bool(recurring)
        text = f"{apart}{most.name} took longest, at {words.length(most.total_us)} ({share} of the recording)."
        yield Drafted("longest", text, most.start_us)


def _interruptions(facts: Facts) -> Iterator[Drafted]:
    if pauses := facts.flagged("idle").united(0):
        start_us, length_us = longest(pauses)
        text = f"There was a pause of {words.length(length_us)} at {clock(start_us)}."
        if len(pauses) > 1:
            total = words.length(pauses.duration.sum())
            text = f"Pauses came to {total}; the longest, at {clock(start_us)}, lasted {words.length(length_us)}."
        yield Drafted("pauses", text, start_us)
    if outside := facts.flagged("out_of_body").united(0):
        total = words.length(outside.duration.sum()) + " in all" * (len(outside) > 1)
        text = f"The scope was recorded as out of the body {words.times(len(outside))}, for {total}."
        yield Drafted("outside", text, int(outside.start[0]))


def _unlabelled(facts: Facts) -> Iterator[Drafted]:
    """So that silence about a stretch is not taken for an uneventful stretch."""
    starts = np.append(0, facts.segments.end)
    gaps = np.append(facts.segments.start, facts.length_us) - starts
    if gaps.max() >= NOTABLE_GAP_US or gaps.sum() >= NOTABLE_UNLABELLED * facts.length_us:
        start_us, share = int(starts[gaps.argmax()]), words.percent(gaps.sum() / facts.length_us)
        text = f"No phase is labelled for {words.length(gaps.sum())} ({share} of the recording)"
        if words.length(gaps.max()) != words.length(gaps.sum()):
            text += f"; the longest gap is {words.length(gaps.max())}"
        yield Drafted("unlabelled", f"{text}, from {clock(start_us)}.", start_us)
