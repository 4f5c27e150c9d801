"""Two operations, lined up step by step."""

from dataclasses import dataclass, field

from django.db.models import QuerySet

from annotations.errors import Refusal
from annotations.models import Case, Project
from annotations.projects import find_case
from annotations.segments import SECOND, clock
from annotations.taxonomy.lookup import Taxonomy
from indexer.library.clips import Card
from indexer.library.index import table_of
from indexer.library.label_table import ABSENT, LabelTable
from indexer.library.ribbons import RIBBON_WIDTH, ribbon


@dataclass
class AlignedRow:
    """A phase or task, with each of the two cases' stays in it."""

    name: str
    colour: str
    scale_us: int
    durations_us: list[int]  # labelled time, as in a report: without the small gaps that a stay runs across
    cards: tuple[list[Card], list[Card]] = field(default_factory=lambda: ([], []))

    @property
    def difference(self) -> str:
        one, other = (each - each % SECOND for each in self.durations_us)  # as they are shown
        return ("+" if other >= one else "\N{MINUS SIGN}") + clock(abs(other - one))

    @property
    def link(self) -> str:
        """The corners of the band that joins its longest stays in the two ribbons."""
        if not all(self.cards):
            return ""
        upper, lower = (max(side, key=lambda card: card.duration_us) for side in self.cards)
        corners = [(upper.start_us, 0), (upper.end_us, 0), (lower.end_us, 1), (lower.start_us, 1)]
        return " ".join(f"{RIBBON_WIDTH * time_us / self.scale_us:.1f},{y}" for time_us, y in corners)


def comparable(project: Project) -> QuerySet[Case]:
    """The cases that have labels to align them by."""
    return project.cases.filter(packed__isnull=False).exclude(packed__segments=b"")


def shown_as(project: Project, name: str) -> Case:
    """The case that the viewer knows by this name."""
    stand_ins = project.stand_ins()
    if name in stand_ins:
        raise Refusal(f"{project} has no case named “{name}”.")
    return find_case(project, {shown: true for true, shown in stand_ins.items()}.get(name, name))


class SideBySide:
    def __init__(self, one: Case, other: Case, level_key: str) -> None:
        if one == other:
            raise Refusal(f"Choose a case other than {one}.")
        for case in (one, other):
            if not comparable(case.project).contains(case):
                raise Refusal(f"{case} has no labels yet, so it cannot be compared.")
        self.cases, self.labels = (one, other), LabelTable(Taxonomy(one.project))
        self.level = level = self.labels.level(level_key)
        table = table_of(self.cases, self.labels)
        scale_us = max(1, *table.duration_us.tolist())
        self.ribbons = [ribbon(table, table.row(case.pk), level, scale_us) for case in self.cases]
        seconds = self.labels.by_name(table.seconds[[table.row(case.pk) for case in self.cases]], level)
        steps = [
            AlignedRow(name, colour, scale_us, [round(each * SECOND) for each in both])
            for (name, colour), both in zip(self.labels.legend(level).items(), seconds.T.tolist(), strict=True)
        ]
        for side, case in enumerate(self.cases):
            for start, end, label, _ in table.runs(level).of_row(table.row(case.pk)).as_tuples():
                if (name := self.labels.name[level][label]) != ABSENT:
                    steps[name].cards[side].append(Card(case.pk, str(case), start, end, steps[name].name))

        def first_reached(step: AlignedRow) -> float:
            """How far through its operation the step comes, in the case where that is sooner."""
            firsts = [side[0] for side in step.cards if side]
            return min(float(card.start_us / table.duration_us[table.row(card.case_id)]) for card in firsts)

        self.steps = sorted((step for step in steps if any(step.cards)), key=first_reached)
