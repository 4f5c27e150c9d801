"""Events and adverse labels: those that occurred, and those that someone looked for and did not find."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annotations.segments import SECOND, clock
from indexer.insights.note import words
from indexer.insights.note.drafts import Drafted
from indexer.insights.note.facts import Facts, Named, longest
from indexer.library.event_table import LOOKED_THROUGH
from indexer.library.runs import Runs
from indexer.library.timeline_table import CONTROLLED_AFTER_US

MOST_TIMES_LISTED = 4
WHOLE = 0.995  # of a recording, which rounds to all of it


@dataclass(frozen=True)
class Happening:
    kind: Named
    is_adverse: bool
    episodes: Runs

    def starting_in(self, phase: Runs, *, inside: bool = True) -> "Happening":
        starts = Runs(self.episodes.start, self.episodes.start, self.episodes.label, self.episodes.checked)
        return Happening(self.kind, self.is_adverse, self.episodes[starts.overlap(phase.start, phase.end) == inside])


def happenings(facts: Facts) -> list[Happening]:
    """A label and an event type of the same name tell of the same thing. Episodes are counted as in a report."""
    ordinary = facts.events.of(~(facts.labels.event_flags["adverse_event"] | facts.labels.event_flags["out_of_body"]))
    found = []
    for kind in facts.named(facts.flagged("adverse_event")):
        ranges, points = kind.runs[kind.runs.duration > 0], kind.runs[kind.runs.duration == 0]
        found.append(Happening(kind, True, ranges.united(CONTROLLED_AFTER_US).plus(points)))
    return found + [Happening(kind, False, kind.runs) for kind in facts.named(ordinary)]


def sentence(facts: Facts, happening: Happening) -> Drafted:
    kind, episodes = happening.kind, happening.episodes
    starts, (start_us, length_us) = [clock(each) for each in episodes.start.tolist()], longest(episodes)
    if len(starts) == 1:
        when = f"at {starts[0]}"
    elif len(starts) <= MOST_TIMES_LISTED:
        when = f"at {words.listed(starts)}"
    else:
        when = f"{words.times(len(starts))} between {starts[0]} and {starts[-1]}"
    text = f"{kind.name} was recorded {when}"
    if length_us:
        within = kind.runs[(kind.runs.start >= start_us) & (kind.runs.start < start_us + length_us)]
        lasted = f"lasted {words.length(length_us)}" + " on and off" * (len(within.united(SECOND)) > 1)
        which = "longer" if len(starts) == 2 else "longest"
        text += f" and {lasted}" if len(starts) == 1 else f"; the {which} episode, at {clock(start_us)}, {lasted}"
        text += _sequel(facts, start_us + length_us) * happening.is_adverse
    return Drafted(_key(happening), f"{text}.", start_us)


def _sequel(facts: Facts, end_us: int) -> str:
    """What was done next, such as haemostasis, if a new label begins as an episode ends."""
    after = facts.work(facts.segments[facts.segments.start >= end_us][:1])
    if not after or after.start[0] > end_us + SECOND or words.is_nothing(name := facts.name_of(after.label[0])):
        return ""
    return f", and was followed by {words.subject(name)}"


def adverse_summary(facts: Facts) -> Iterator[Drafted]:
    adverse = [each for each in happenings(facts) if each.is_adverse]
    for each in adverse:
        count, total_us = len(each.episodes), each.kind.total_us
        text = f"There {'was' if count == 1 else 'were'} {words.counted(count, 'recorded episode')} of {each.kind.name}"
        text += f", for {words.length(total_us)}{' in all' * (count > 1)}" * bool(total_us)
        yield Drafted(_key(each), f"{text}.", each.kind.start_us)
    yield from _absences(facts)


def _absences(facts: Facts) -> Iterator[Drafted]:
    """Nothing is denied that has the name of something in the timeline, even if that is not flagged as adverse."""
    numbers = {*facts.segments.label.tolist(), *facts.events.all.label.tolist()}
    occurred = {facts.name_of(number, level) for number in numbers for level in range(len(facts.labels.levels))}
    absent = {name: share for name, share in _shares_checked(facts).items() if name not in occurred}
    if whole := [name for name, share in absent.items() if share >= WHOLE]:
        names = words.listed(whole, "or")
        yield Drafted("absent", f"The whole recording was reviewed, and no {names} was recorded.", 0)
    if most := {name: share for name, share in absent.items() if LOOKED_THROUGH <= share < WHOLE}:
        found = (
            f"no {name} was recorded in the {share:.0%} of the video reviewed for it" for name, share in most.items()
        )
        yield Drafted("mostly-absent", f"{', and '.join(found)}.", 0)
    if unknown := [name for name, share in absent.items() if share < LOOKED_THROUGH]:
        names = words.listed(unknown, "or")
        yield Drafted("unchecked", f"The labels do not say whether there was any {names}.", 0)


def _shares_checked(facts: Facts) -> dict[str, float]:
    """For each kind of adverse event, the share of the recording in which someone would have marked it."""
    labels, shares = facts.labels, dict[str, float]()
    flagged = np.flatnonzero(labels.flags["adverse_event"]).tolist()
    for name in dict.fromkeys(map(facts.name_of, flagged)):
        # A label can be chosen only under its own parent, and an import does not say which labels its makers had.
        offered = [labels.labels[each] for each in flagged if facts.name_of(each) == name]
        parents = {tuple(each.path[:-1]) for each in offered if facts.approvers and facts.could_choose(each)}
        under = np.array([any(tuple(each.path[: len(up)]) == up for up in parents) for each in labels.labels])
        shares[name] = facts.segments.duration[under[facts.segments.label]].sum() / facts.length_us
    for each in labels.event_types:
        if each.adverse_event:
            name = words.readable(each.name)
            shares[name] = max(shares.get(name, 0), facts.checked_share(each.pk))
    return shares


def _key(happening: Happening) -> str:
    return f"{'adverse' if happening.is_adverse else 'event'}-{happening.kind.key}"
