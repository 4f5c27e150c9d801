"""The charts about annotating, as opposed to operating."""

from collections import Counter, defaultdict
from functools import cached_property
from statistics import median

from django.db.models import Count, Sum

from annotations.models import EditingTime, Part, Project, Status
from annotations.segments import SECOND, clock
from annotations.taxonomy.lookup import Taxonomy
from indexer.insights import agreement
from indexer.insights.cohort import Cohort
from indexer.insights.dashboard import MOST_CASES, Chart
from indexer.insights.drawing import SMALL_SAMPLE, Bar, count_cases
from indexer.insights.measures import SECONDS, measures
from indexer.library.filters import CaseFilter, SearchLinks
from indexer.library.index import Library
from indexer.library.label_table import LEVEL_KEYS, LabelTable
from indexer.library.ribbons import percent

ANNOTATION_CHARTS = ("review", "editing", "agreement", "coverage")


class AnnotationCharts:
    def __init__(self, project: Project, cases: CaseFilter, level: str, unreviewed: bool = False) -> None:
        self._filter, self._unreviewed = cases, unreviewed
        self.project, self.cases = project, cases.apply(project).order_by()
        self.labels, self._links = LabelTable(Taxonomy(project)), SearchLinks.among(project, cases)
        self._listed = SearchLinks(project.get_absolute_url(), cases.parameters)  # search finds no unlabelled case
        self.level = self.labels.level(level)
        # One that is half corrected would look quick.
        finished = self.cases.filter(status__in=[Status.SUBMITTED, Status.APPROVED])
        self._times = EditingTime.objects.filter(case__in=finished)

    def chart(self, name: str) -> Chart:
        chart: Chart = getattr(self, name)
        return chart

    @cached_property
    def review(self) -> Chart:
        counts = dict(self.cases.values_list("status").annotate(count=Count("pk")))
        table, total = [(status, counts.get(status, 0)) for status in Status], sum(counts.values())
        bars = [
            Bar(status.label, percent(count, total), count_cases(count), self._listed(status=status.value))
            for status, count in table
        ]
        return Chart(bars, ["status", "cases"], table)

    @cached_property
    def editing(self) -> Chart:
        times = sorted(self._seconds[None].items(), reverse=True)
        table = [(pk, seconds, seconds / 60 / self._hours[pk]) for pk, seconds in times]
        stand_ins = self.project.stand_ins()
        names = {pk: stand_ins.get(name, name) for pk, name in self.cases.values_list("pk", "name")}
        slowest = max((rate for _, _, rate in table[:MOST_CASES]), default=0)
        bars = [
            Bar(names[pk], percent(rate, slowest), f"{rate:.1f} ({clock(seconds * SECOND)})", self._links(case=pk))
            for pk, seconds, rate in table[:MOST_CASES]
        ]
        note = f"The median over {count_cases(len(table))} is {median(row[2] for row in table):.1f}." if table else ""
        rows = ((names[pk], *rest) for pk, *rest in table)
        return Chart(bars, ["case", "editing_seconds", "minutes_per_hour_of_video"], rows, note)

    @cached_property
    def agreement(self) -> Chart:
        found = agreement.agreements(self.cases, self.labels, self.level)
        bars = [
            Bar(
                f"{each.case_name}: {' and '.join(each.annotators)}",
                percent(each.share, 1),
                f"{each.share:.0%} of {SECONDS.show(each.seconds)}"
                + ("" if each.kappa is None else f", κ {each.kappa:.2f}"),
                self._links(case=each.case_id),
            )
            for each in found
        ]
        rows = ((each.case_name, *each.annotators, each.seconds, each.share, each.kappa) for each in found)
        capped = len({each.case_id for each in found}) == agreement.MOST_CASES
        note = f"The newest {agreement.MOST_CASES} such cases." if capped else ""
        return Chart(bars, ["case", "annotator", "other_annotator", "seconds", "agreement", "kappa"], rows, note)

    @cached_property
    def coverage(self) -> Chart:
        cohort = Cohort(Library(self.project), self._filter, self._unreviewed)
        labels, seconds = cohort.labels, cohort.seconds
        table = list(zip(labels.labels, (seconds > 0).sum(axis=0).tolist(), seconds.sum(axis=0).tolist(), strict=True))
        bars = [
            Bar(
                labels.title(number, len(label.path)),
                percent(cases, len(cohort)),
                f"{count_cases(cases)}, {SECONDS.show(total)}",
                cohort.links(**dict(zip(LEVEL_KEYS, label.path, strict=False))),
                cases < SMALL_SAMPLE,
            )
            for number, (label, cases, total) in sorted(enumerate(table), key=lambda each: -each[1][1])
        ]
        length = cohort.values(measures(labels)["length"].of).sum()
        used = sum(cases > 0 for _, cases, _ in table)
        note = (
            f"{seconds.sum() / length:.1%} of the video is labelled, with {used} of {len(table)} labels."
            if length
            else ""
        )
        return Chart(bars, ["label", "cases", "seconds"], table, note)

    def minutes_per_hour(self, user_id: int | None = None) -> float | None:
        """Of everyone together, or of one person over the cases that they worked on."""
        seconds = self._seconds[user_id]
        return seconds.total() / 60 / sum(self._hours[case] for case in seconds) if seconds else None

    @cached_property
    def _seconds(self) -> dict[int | None, Counter[int]]:
        """By person, with everyone under None, and then by case."""
        found: dict[int | None, Counter[int]] = defaultdict(Counter)
        for case, user, seconds in self._times.values_list("case", "user", "seconds"):
            if case in self._hours:
                found[user][case] += seconds
                found[None][case] += seconds
        return found

    @cached_property
    def _hours(self) -> dict[int, float]:
        parts = Part.objects.filter(case__in=self._times.values("case")).order_by()
        return {pk: int(total) / SECOND / 3600 for pk, total in parts.values_list("case").annotate(Sum("duration_us"))}
