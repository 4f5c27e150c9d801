"""What was unusual, against all the project's other reviewed cases.

The peers are the same for every reader and are never chosen by surgeon, so a note holds no figure by a surgeon's name.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from annotations.segments import SECOND
from indexer.insights.cohort import Cohort
from indexer.insights.drawing import SMALL_SAMPLE as MIN_PEERS
from indexer.insights.measures import event_measures, measures
from indexer.insights.note import words
from indexer.insights.note.drafts import Drafted
from indexer.insights.note.facts import Facts, Named
from indexer.library.event_table import LOOKED_THROUGH
from indexer.library.label_table import Floats
from indexer.library.runs import Runs

RARE = 0.05  # the share of peers that may be as far out
MIN_RATIO = 1.5  # to the median, either way
MIN_SECONDS = 60  # from the median
MIN_RARE_SECONDS = 10
MOST_FINDINGS = 6


@dataclass(frozen=True)
class Scale:
    show: Callable[[float], str]
    more: str
    less: str
    least_difference: float
    among: str  # the peers that have a figure, where not all do


TIME = Scale(lambda seconds: words.length(seconds * SECOND), "longer", "shorter", MIN_SECONDS, " that have it")
COUNT = Scale(lambda count: f"{count:g}", "more", "fewer", 1, " in which it is known")
Finding = tuple[float, Drafted]  # with how far out it is


def comparison(facts: Facts, peers: Cohort) -> Iterator[Drafted]:
    others = words.counted(len(peers), "other reviewed case")
    if len(peers) < MIN_PEERS:
        text = f"It is too early to say what was unusual: the project has {others}"
        yield Drafted("peers", f"{text}, and {words.number(MIN_PEERS)} are needed.", 0, claim="too few")
        return
    times = _Times(facts, peers)
    found = sorted(
        [*_totals(facts, peers), *_phases(facts, times), *_tasks(facts, times)], key=lambda finding: -finding[0]
    )
    text = f"This operation was compared with the project's {others}"
    if not found:
        text += ", and neither its length nor that of any phase stood out"
    elif RARE * len(peers) < 1:
        text += ", which are so few that a difference may well be chance"
    if len(found) > MOST_FINDINGS:
        text += f"; these are the {words.number(MOST_FINDINGS)} largest of {words.number(len(found))} differences"
    yield Drafted("peers", f"{text}.", 0, claim="some" if found else "none")
    yield from sorted((drafted for _, drafted in found[:MOST_FINDINGS]), key=lambda drafted: drafted.time_us)


def _totals(facts: Facts, peers: Cohort) -> Iterator[Finding]:
    """A low count may only mean that nobody looked, so only a high one is told."""
    known, labels = measures(facts.labels) | event_measures(facts.labels), facts.labels
    lengths = peers.values(known["length"].of)
    yield from _outlying("length", "The recording lasts", facts.length_us / SECOND, lengths, TIME, 0)
    counted = [
        ("adverse_events", "The count of adverse events was", COUNT, facts.adverse_events),
        ("idle_time", "Pauses came to", TIME, facts.flagged("idle")),
    ]
    for number, each in enumerate(labels.event_types):
        if not each.out_of_body:
            name, runs = words.readable(each.name), facts.events.of(np.arange(len(labels.event_types)) == number)
            counted.append((f"event_{each.pk}_counts", f"The count of {name} was", COUNT, runs))
    for key, opening, scale, runs in counted:
        if len(runs):
            own, theirs = float(known[key].of(facts)[0]), peers.values(known[key].of)
            yield from _outlying(key, opening, own, theirs, scale, int(runs.start[0]), high_only=True)


class _Times:
    """The seconds that each peer spent on a phase or a task."""

    def __init__(self, facts: Facts, peers: Cohort) -> None:
        self.all: Floats = peers.seconds[peers.seconds.any(axis=1)]
        numbers = range(len(facts.labels.labels))
        self.phases, self.tasks = (
            np.array([facts.name_of(each, level) for each in numbers], object) for level in (0, 1)
        )

    def of(self, phase: str | None = None, task: str | None = None) -> Floats:
        columns = ((self.phases == phase) | (phase is None)) & ((self.tasks == task) | (task is None))
        return np.asarray(self.all[:, columns].sum(axis=1))


def _phases(facts: Facts, times: _Times) -> Iterator[Finding]:
    # A phase that seems short or missing may lie in a stretch that nobody labelled.
    is_whole = facts.labelled_us >= LOOKED_THROUGH * facts.length_us
    for phase in facts.phases:
        own, theirs = phase.total_us / SECOND, times.of(phase.name)
        opening, having = f"{phase.name} took", np.where(theirs > 0, theirs, np.nan)
        yield from _outlying(phase.key, opening, own, having, TIME, phase.start_us, high_only=not is_whole)
        yield from _rare(phase.key, phase, theirs, "")
        for task in _tasks_among(facts, phase.runs):
            within = np.where(theirs > 0, times.of(phase.name, task.name), np.nan)
            yield from _rare(f"{phase.key}-{task.key}", task, within, f" during {phase.name}")
    if is_whole and len(times.all) >= MIN_PEERS:
        present = {each.name for each in facts.named(facts.segments, 0)}
        absent = [name for name in dict.fromkeys(times.phases[facts.work_labels]) if name not in present]
        if missing := [name for name in absent if (times.of(name) == 0).mean() <= RARE]:
            names, count = words.listed(missing, "or"), int(np.all(list(map(times.of, missing)), axis=0).sum())
            text = f"No stretch is labelled as {names}, which {_of(count, len(times.all), 'all')} have."
            yield np.inf, Drafted("missing", text, 0, claim=names)


def _tasks(facts: Facts, times: _Times) -> Iterator[Finding]:
    """Only those that also took an unusual share, since in a long operation everything is long."""
    for task in _tasks_among(facts, facts.segments):
        own, theirs = task.total_us / SECOND, times.of(task=task.name)
        if (theirs / times.of() >= task.total_us / facts.labelled_us).sum() <= RARE * len(theirs):
            opening = f"{words.as_task(task.name)} {words.was(task.name)} recorded for"
            having = np.where(theirs > 0, theirs, np.nan)
            yield from _outlying(f"task-{task.key}", opening, own, having, TIME, task.start_us, high_only=True)


def _tasks_among(facts: Facts, segments: Runs) -> list[Named]:
    """With their pauses and adverse events, as the peers' times are."""
    phases = {each.name for each in facts.phases}
    tasks = (each for each in facts.named(segments, 1) if facts.work(each.runs))
    return [each for each in tasks if each.name not in phases and not words.is_nothing(each.name)]


def _outlying(
    key: str, opening: str, own: float, theirs: Floats, scale: Scale, time_us: int, *, high_only: bool = False
) -> Iterator[Finding]:
    theirs, among = _known(theirs, scale.among)
    if len(theirs) < MIN_PEERS:
        return
    median = float(np.median(theirs))
    is_high = own > median
    passed = int((theirs < own if is_high else theirs > own).sum())
    ratio = max(own, median) / max(min(own, median), 0.5)
    is_far = ratio >= MIN_RATIO and abs(own - median) >= scale.least_difference
    if is_far and len(theirs) - passed <= RARE * len(theirs) and (is_high or not high_only):
        claim = f"{opening} {scale.show(own)}, {scale.more if is_high else scale.less}"
        text = f"{claim} than in {_of(passed, len(theirs), 'any of the')}{among} (median {scale.show(median)})."
        yield ratio, Drafted(key, text, time_us, claim)


def _rare(key: str, part: Named, theirs: Floats, where: str) -> Iterator[Finding]:
    theirs, among = _known(theirs, " with that phase")
    having = int(np.count_nonzero(theirs))
    if len(theirs) >= MIN_PEERS and having <= RARE * len(theirs) and part.total_us >= MIN_RARE_SECONDS * SECOND:
        name = words.as_task(part.name) if where else part.name
        claim = f"{name} {words.was(part.name)} recorded{where} ({words.length(part.total_us)})"
        few = f"only {words.number(having)}" if having else "none"
        text = f"{claim}, which happened in {few} of the {words.number(len(theirs))} others{among}."
        yield 2 * MIN_RATIO, Drafted(f"rare-{key}", text, part.start_us, claim)


def _known(theirs: Floats, among: str) -> tuple[Floats, str]:
    """Without the peers to which a figure does not apply, and with the words that say so if there are any."""
    is_known = ~np.isnan(theirs)
    return theirs[is_known], "" if is_known.all() else among


def _of(count: int, total: int, every: str) -> str:
    return f"{every if count == total else f'{words.number(count)} of the'} {words.number(total)} others"
