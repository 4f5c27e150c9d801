"""A paragraph for each phase: when it was, and what it consisted of."""

from collections.abc import Iterator

from annotations.segments import SECOND, clock
from indexer.insights.note import words
from indexer.insights.note.drafts import Drafted
from indexer.insights.note.facts import Facts, Named, longest
from indexer.library.timeline_table import BRIDGED_GAP_US

MOST_STAYS_LISTED = 3
MOST_NAMED = 4  # of the things that a phase consisted of
MOST_TASKS = 6
MOST_ACTIONS = 3  # of each task
MOST_INSTRUMENTS = 6
TOLD_BY_TASK_US = 300 * SECOND  # a shorter phase gets one sentence for all its tasks
MINOR_SHARE = 0.02


def in_telling_order(facts: Facts) -> tuple[list[Named], list[Named]]:
    """The steps of the operation, and the phases that keep coming back between them, as dead time does."""
    middles = [each.reached_us(0.5) for each in facts.phases]

    def recurs(phase: Named) -> bool:
        first, last = phase.reached_us(0.25), phase.reached_us(0.75)
        return len(facts.stays(phase)) >= len(middles) and sum(first <= each <= last for each in middles) > 3

    steps, recurring = [each for each in facts.phases if not recurs(each)], list(filter(recurs, facts.phases))
    return (steps, recurring) if len(steps) > len(recurring) else (facts.phases, [])


def account(facts: Facts, phase: Named, place: int) -> Iterator[Drafted]:
    yield _timing(facts, phase, place)
    parts = _parts(facts, phase)
    has_tasks = any(facts.name_of(each, 1) != facts.name_of(each) for each in phase.runs.label.tolist())
    if has_tasks and phase.total_us >= TOLD_BY_TASK_US:
        yield from _by_task(facts, phase)
    elif parts and all(words.is_instrument(each.name) for each in parts):
        yield from _instruments(facts, phase, parts)
    elif any(each.name != phase.name for each in parts):
        named = _longest(parts, MOST_NAMED)
        yield _about(phase, "parts", f"It {_consisted(named, phase.total_us)}.", named[0].start_us)


def _timing(facts: Facts, phase: Named, place: int) -> Drafted:
    stays, name, start, total = facts.stays(phase), phase.name, clock(phase.start_us), words.length(phase.total_us)
    if len(stays) > MOST_STAYS_LISTED:
        between = f"between {start} and {clock(int(stays.end[-1]))}"
        stretches = (
            f"{words.number(len(stays))} stretches {between}; the longest lasted {words.length(longest(stays)[1])}"
        )
        return Drafted("timing", f"{name} took {total}, in {stretches}.", phase.start_us)
    if len(stays) > 1:
        returns = words.listed(f"{clock(at)} ({words.length(end - at)})" for at, end, *_ in stays[1:].as_tuples())
        including = f"including {'a return' if len(stays) == 2 else 'returns'} to it at {returns}"
        return Drafted("timing", f"{name} began at {start} and took {total}, {including}.", phase.start_us)
    if stays.duration[0] - phase.total_us > max(BRIDGED_GAP_US, MINOR_SHARE * phase.total_us):
        text = f"{name} began at {start} and took {total}, not counting gaps in the labels."
    elif phase.start_us < SECOND:
        text = f"The recording opens with {name}, which lasted {total}."
    elif place % 2 or not place:
        text = f"{name} began at {start} and lasted {total}."
    else:
        text = f"At {start} the operation moved on to {name}, which took {total}."
    # The wording varies with the paragraph's place, and that is no reason to doubt an edit of it.
    return Drafted("timing", text, phase.start_us, claim=f"{name} {start} {total}")


def _instruments(facts: Facts, phase: Named, parts: list[Named]) -> Iterator[Drafted]:
    main, *others = _longest(parts, MOST_INSTRUMENTS)
    first, *rest = (f"the {_with_length(each)}" for each in (main, *others))
    if main.total_us > sum(each.total_us for each in others):
        text = f"The main instrument was {first}" + f", with {words.listed(rest)}" * bool(rest)
    else:
        text = f"The instruments included {words.listed([first, *rest])}"
    yield _about(phase, "parts", f"{text}.", main.start_us)
    firsts = {each.name: each.start_us for each in facts.named(facts.segments)}
    if new := [each for each in _in_order(others) if firsts[each.name] == each.start_us]:
        verb = words.was(new[0].name)
        phrases = (
            f"the {each.name}{f' {verb} first recorded' * (each is new[0])} at {clock(each.start_us)}" for each in new
        )
        yield Drafted("first-recorded", f"{words.listed(phrases)}.", new[0].start_us)


def _by_task(facts: Facts, phase: Named) -> Iterator[Drafted]:
    tasks = [each for each in facts.named(phase.runs, 1) if facts.work(each.runs)]
    told = [each for each in _longest(tasks, MOST_TASKS) if each.total_us >= MINOR_SHARE * phase.total_us]
    for task in _in_order(told):
        step, is_all = words.as_step(task.name), task.total_us == phase.total_us
        text = f"{step} began at {clock(task.start_us)} and took {words.length(task.total_us)}"
        text = f"All of it was {step}" if is_all else text + " in all" * (len(facts.stays(task)) > 1)
        if any(each.name != task.name for each in _parts(facts, task)):
            actions = _longest(_parts(facts, task), MOST_ACTIONS)
            text += f"{', which' if is_all else '; it'} {_consisted(actions, task.total_us)}"
        yield Drafted(f"task-{task.key}", f"{text}.", task.start_us)
    if rest := _longest(tasks, len(told) + MOST_NAMED)[len(told) :]:
        phrases = (f"{words.as_step(each.name)} ({words.length(each.total_us)})" for each in rest)
        yield _about(phase, "rest", f"Less time went to {words.listed(phrases)}.", rest[0].start_us)


def _about(phase: Named, key: str, text: str, time_us: int) -> Drafted:
    """For words that give no time or phase, and so could be another paragraph's too."""
    return Drafted(key, text, time_us, claim=f"{phase.name}: {text}")


def _parts(facts: Facts, whole: Named) -> list[Named]:
    return [each for each in facts.named(facts.work(whole.runs)) if not words.is_nothing(each.name)]


def _consisted(parts: list[Named], total_us: int) -> str:
    """Says "mostly" only of more than half, and "consisted of" only if nothing is left unsaid."""
    named_us = sum(each.total_us for each in parts)
    if named_us == total_us and len(parts) == 1:
        return f"consisted of {parts[0].name}"
    if named_us == total_us:
        return f"consisted of {words.listed(map(_with_length, _in_order(parts)))}"
    verb = "was mostly" if named_us > total_us / 2 else "included"
    return f"{verb} {words.listed(map(_with_length, parts))}"


def _longest(parts: list[Named], most: int) -> list[Named]:
    return sorted(parts, key=lambda each: -each.total_us)[:most]


def _in_order(parts: list[Named]) -> list[Named]:
    return sorted(parts, key=lambda each: each.start_us)


def _with_length(part: Named) -> str:
    return f"{part.name} ({words.length(part.total_us, exact_below=90)})"
