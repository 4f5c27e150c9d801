"""Which moment pictures a phase or an adverse event."""

from collections.abc import Iterator

import numpy as np

from annotations.segments import clock
from indexer.insights.note import words
from indexer.insights.note.drafts import Drafted
from indexer.insights.note.facts import Facts, Named
from indexer.insights.note.happenings import Happening
from indexer.library.runs import Runs
from indexer.privacy.checked_stills import CheckedStills

RUNS_TRIED = 4
PLACES = 0.5, 0.25, 0.75  # within a run, in the order in which they are tried


def of_phase(facts: Facts, stills: CheckedStills, phase: Named) -> Iterator[Drafted]:
    """What is most its own: the clipper when clipping, and not the grasper that is in view throughout."""
    work, overall = facts.work(phase.runs), {each.name: each.total_us for each in facts.named(facts.segments)}
    parts = [each for each in facts.named(work) if not words.is_nothing(each.name)] or facts.named(phase.runs)
    for part in sorted(parts, key=lambda each: -(each.total_us**2) / overall[each.name]):
        if (time_us := _moment(stills, part.runs)) is not None:
            subject = ": ".join(dict.fromkeys([phase.name, part.name]))
            yield Drafted("picture", f"{subject}, at {clock(time_us)}.", time_us, is_picture=True)
            return


def of_happening(stills: CheckedStills, happening: Happening) -> Iterator[Drafted]:
    kind, episodes = happening.kind, happening.episodes
    if (time_us := _moment(stills, kind.runs[kind.runs.overlap(episodes.start, episodes.end)])) is not None:
        yield Drafted(f"picture-{kind.key}", f"{kind.name}, at {clock(time_us)}.", time_us, is_picture=True)


def _moment(stills: CheckedStills, runs: Runs) -> int | None:
    """Well inside one of the longest runs, since a boundary is often a second or so out."""
    longest = list(runs[np.argsort(-runs.duration, kind="stable")[:RUNS_TRIED]].as_tuples())
    moments = (start + round(place * (end - start)) for place in PLACES for start, end, *_ in longest)
    return next((each for each in moments if stills.may_show(each)), None)
