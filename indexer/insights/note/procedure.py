"""A paragraph for each phase: when it was, and what it consisted of."""

from collections.abc import Iterator

from annotations.segments import SECOND, clock
from indexer.insights.note import words
from indexer.insights.note.drafts import Drafted
from indexer.insights.note.facts import Facts, Named, longest

MOST_STAYS_LISTED = 3
MOST_NAMED = 4  # of the things that a phase consisted of
MOST_TASKS = 6
TOLD_BY_TASK_US = 300 * SECOND  # a shorter phase gets one sentence for all its tasks
MINOR_SHARE = 0.02


def in_telling_order(facts: Facts) -> tuple[list[Named], list[Named]]:
    """The steps of the operation, and the phases that keep coming back between them, as dead time does."""
    middles = [each.reached_us(0.5) for each in facts.phases]

    def recurs(phase: Named) -> bool:
        first, last = phase.reached_us(0.25), phase.reached_us(0.75)
        return len(phase.stays) >= len(middles) and sum(first <= each <= last for each in middles) > 3

    steps, recurring = [each for each in facts.phases if not recurs(each)], list(filter(recurs, facts.phases))
    return (steps, recurring) if len(steps) > len(recurring) else (facts.phases, [])


def account(facts: Facts, phase: Named, place: int) -> Iterator[Drafted]:
    yield from _timing(phase, place)
    work = facts.work(phase.runs)
    tasks, actions = facts.named(work, 1), facts.named(work)
    has_tasks = any(facts.name_of(label, 1) != facts.name_of(label) for label in work.label.tolist())
    if has_tasks and phase.total_us >= TOLD_BY_TASK_US:
        yield from _by_task(facts, phase, tasks)
    elif any(each.name != phase.name for each in actions):
        yield from _make_up(phase, actions)


def _timing(phase: Named, place: int) -> Iterator[Drafted]:
    stays, name, start, total = phase.stays, phase.name, clock(phase.start_us), words.length(phase.total_us)
    if len(stays) > MOST_STAYS_LISTED:
        between = f"between {start} and {clock(int(stays.end[-1]))}"
        longest_stay = words.length(longest(stays)[1])
        text = (
            f"{name} took {total} in all, in {words.number(len(stays))} stretches {between}; "
            f"the longest lasted {longest_stay}."
        )
    elif len(stays) > 1:
        later = words.listed(f"at {clock(at)} (for {words.length(end - at)})" for at, end, *_ in stays[1:].as_tuples())
        text = f"{name} began at {start}, was resumed {later}, and took {total} in all."
    elif phase.start_us < SECOND:
        text = f"The recording opens with {name}, which lasted {total}."
    elif place % 2:
        text = f"{name} began at {start} and lasted {total}."
    else:
        text = f"From {start}, {total} was spent on {name}."
    # The wording varies with the paragraph's place, and that is no reason to doubt an edit of it.
    yield Drafted("timing", text, phase.start_us, claim=text if len(stays) > 1 else f"{name} {start} {total}")


def _make_up(phase: Named, parts: list[Named]) -> Iterator[Drafted]:
    parts = [each for each in parts if not words.is_nothing(each.name) and each.name != phase.name]
    if not parts:
        return
    main = max(parts, key=lambda each: each.total_us)
    if all(words.is_instrument(each.name) for each in parts):
        yield Drafted(
            "main", f"The main instrument was the {main.name} ({words.length(main.total_us)}).", main.start_us
        )
        if others := _longest([each for each in parts if each is not main], MOST_NAMED + 2):
            first, *rest = (f"the {each.name}" for each in others)
            phrases = [f"{name} at {_first_and_total(each)}" for name, each in zip(rest, others[1:], strict=True)]
            text = words.listed([f"{first} first appeared at {_first_and_total(others[0])}", *phrases])
            yield Drafted("others", f"{text}.", others[0].start_us)
    else:
        yield Drafted("main", f"It {_consisted(parts, phase.total_us)}.", main.start_us)


def _by_task(facts: Facts, phase: Named, tasks: list[Named]) -> Iterator[Drafted]:
    told = _longest([each for each in tasks if each.total_us >= MINOR_SHARE * phase.total_us], MOST_TASKS)
    names = {each.name for each in told}
    # With their pauses and adverse events, so that the times are those of the report's charts.
    whole = {each.name: each for each in facts.named(phase.runs, 1)}
    for task in (each for name, each in whole.items() if name in names):
        actions = [each for each in facts.named(facts.work(task.runs)) if not words.is_nothing(each.name)]
        step, total = words.as_step(task.name), words.length(task.total_us)
        text = (
            f"All of it was {step}" if len(whole) == 1 else f"{step} began at {clock(task.start_us)} and took {total}"
        )
        text += " in all" * (len(whole) > 1 and len(task.stays) > 1)
        if any(each.name != task.name for each in actions):
            text += f"{', which' if len(whole) == 1 else '; it'} {_consisted(actions, task.total_us, most=3)}"
        yield Drafted(f"task-{task.key}", f"{text}.", task.start_us)
    if rest := _longest([whole[each.name] for each in tasks if each.name not in names], MOST_NAMED):
        phrases = (f"{words.as_step(each.name)} ({words.length(each.total_us)})" for each in rest)
        yield Drafted("rest", f"It also included {words.listed(phrases)}.", rest[0].start_us)


def _consisted(parts: list[Named], total_us: int, most: int = MOST_NAMED) -> str:
    """Says "mostly" only of more than half, and "included" wherever something is left unsaid."""
    named = _longest(parts, most)
    main = max(named, key=lambda each: each.total_us)
    if main.total_us == total_us:
        return f"consisted of {main.name}"
    if main.total_us > total_us / 2:
        rest = words.listed(_with_length(each) for each in named if each is not main)
        return f"was mostly {_with_length(main)}" + f", with {rest}" * bool(rest)
    verb = "consisted of" if sum(each.total_us for each in named) == total_us else "included"
    return f"{verb} {words.listed(map(_with_length, named))}"


def _longest(parts: list[Named], most: int) -> list[Named]:
    """Still in the order in which they first occur."""
    return sorted(sorted(parts, key=lambda each: -each.total_us)[:most], key=lambda each: each.start_us)


def _with_length(part: Named) -> str:
    return f"{part.name} ({words.length(part.total_us)})"


def _first_and_total(part: Named) -> str:
    return f"{clock(part.start_us)} ({words.length(part.total_us)}{' in all' * (len(part.stays) > 1)})"
