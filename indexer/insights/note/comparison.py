"""What was unusual, against all the project's other reviewed cases.

The peers are the same for every reader and are never chosen by surgeon, so a note holds no figure by a surgeon's name.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from annotations.segments import SECOND
from indexer.insights.cohort import Cohort
from indexer.insights.measures import event_measures, measures
from indexer.insights.note import words
from indexer.insights.note.drafts import Drafted
from indexer.insights.note.facts import Facts, Named
from indexer.library.event_table import LOOKED_THROUGH
from indexer.library.label_table import Floats

MIN_PEERS = 10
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


TIME = Scale(lambda seconds: words.length(seconds * SECOND), "longer", "shorter", MIN_SECONDS)
COUNT = Scale(lambda count: f"{count:g}", "more", "fewer", 1)
Finding = tuple[float, Drafted]  # with how far out it is


def comparison(facts: Facts, peers: Cohort) -> Iterator[Drafted]:
    others = words.counted(len(peers), "other reviewed case")
    if len(peers) < MIN_PEERS:
        text = f"It is too early to say what was unusual: the project has {others}, and {MIN_PEERS} are needed."
        yield Drafted("peers", text, 0, claim="too few")
        return
    found = sorted([*_totals(facts, peers), *_phases(facts, peers)], key=lambda finding: -finding[0])
    text = f"This operation was compared with the project's {others}"
    if not found:
        text += ", and neither its length nor that of any phase stood out"
    elif len(found) > MOST_FINDINGS:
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


def _phases(facts: Facts, peers: Cohort) -> Iterator[Finding]:
    # A phase that seems short or missing may lie in a stretch that nobody labelled.
    is_whole = facts.labelled_us >= LOOKED_THROUGH * facts.length_us
    numbers = range(len(facts.labels.labels))
    phase_of, step_of = (np.array([facts.name_of(each, level) for each in numbers], object) for level in (0, 1))
    seconds = peers.seconds[peers.seconds.any(axis=1)]
    if len(seconds) < MIN_PEERS:
        return
    for phase in facts.phases:
        theirs = seconds[:, phase_of == phase.name].sum(axis=1)
        own, opening = phase.total_us / SECOND, f"{phase.name} took"
        yield from _outlying(phase.key, opening, own, theirs[theirs > 0], TIME, phase.start_us, high_only=not is_whole)
        yield from _rare(phase.key, phase, phase.name, theirs, "")
        for step in facts.named(facts.work(phase.runs), 1):
            if step.name != phase.name and not words.is_nothing(step.name):
                own_columns = (phase_of == phase.name) & (step_of == step.name)
                name = f"the {step.name}" if words.is_instrument(step.name) else step.name
                within = seconds[theirs > 0][:, own_columns].sum(axis=1)
                yield from _rare(f"{phase.key}-{step.key}", step, name, within, f" during {phase.name}")
    present = {each.name for each in facts.named(facts.segments, 0)}
    missing = [
        name
        for name in dict.fromkeys(phase_of[facts.work_labels])
        if name not in present and (seconds[:, phase_of == name].sum(axis=1) == 0).mean() <= RARE
    ]
    if missing and is_whole:
        names = words.listed(missing, "or")
        having = int(np.all([seconds[:, phase_of == name].any(axis=1) for name in missing], axis=0).sum())
        text = f"No stretch is labelled as {names}, which {_of(having, len(seconds), 'all')} have."
        yield np.inf, Drafted("missing", text, 0, claim=names)


def _outlying(
    key: str, opening: str, own: float, theirs: Floats, scale: Scale, time_us: int, *, high_only: bool = False
) -> Iterator[Finding]:
    theirs = theirs[~np.isnan(theirs)]
    if len(theirs) < MIN_PEERS:
        return
    median = float(np.median(theirs))
    is_high = own > median
    passed = int((theirs < own if is_high else theirs > own).sum())
    ratio = max(own, median) / max(min(own, median), 0.5)
    is_far = ratio >= MIN_RATIO and abs(own - median) >= scale.least_difference
    if is_far and len(theirs) - passed <= RARE * len(theirs) and (is_high or not high_only):
        claim = f"{opening} {scale.show(own)}, {scale.more if is_high else scale.less}"
        text = f"{claim} than in {_of(passed, len(theirs), 'any of the')} (median {scale.show(median)})."
        yield ratio, Drafted(key, text, time_us, claim)


def _rare(key: str, part: Named, name: str, theirs: Floats, where: str) -> Iterator[Finding]:
    having = int(np.count_nonzero(theirs))
    if len(theirs) >= MIN_PEERS and having <= RARE * len(theirs) and part.total_us >= MIN_RARE_SECONDS * SECOND:
        claim = f"{name} {words.was(name)} recorded{where} ({words.length(part.total_us)})"
        few = f"only {words.number(having)}" if having else "none"
        text = f"{claim}, which was true of {few} of the {len(theirs):,} others."
        yield 2 * MIN_RATIO, Drafted(f"rare-{key}", text, part.start_us, claim)


def _of(count: int, total: int, every: str) -> str:
    return f"{every if count == total else f'{count:,} of the'} {total:,} others"
