"""A model's held-out results, as its page shows them: the scores that it had, under today's names."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from operator import attrgetter
from typing import Any

from annotations.models import Case, Label
from annotations.segments import SECOND, Layout, Segment
from annotations.taxonomy.lookup import Taxonomy
from annotations.taxonomy.paths import LEVEL_NAMES
from indexer.library.ribbons import Stripe, stripes
from indexer.models import HeldOutCase, ModelVersion
from indexer.prelabelling import versions
from indexer.training import held_out
from indexer.training.held_out import Stretch
from indexer.web import charts

SHOWN_CLIPS = 8
SCORES = ("accuracy", "macro_f1", "jaccard", "edit", "f1_at_10", "f1_at_25", "f1_at_50")
SHARED_HEADINGS = ("Jaccard", "Edit score", "F1@10", "F1@25", "F1@50")
LEVEL_HEADINGS = ("Accuracy", "Macro F1", *SHARED_HEADINGS)
CLASS_HEADINGS = ("Recall", "F1", *SHARED_HEADINGS)

_by_duration = attrgetter("duration_us")


@dataclass(frozen=True)
class Example:
    case: Case
    start_us: int
    duration_us: int
    truth: Label
    predicted: Label
    confidence: float

    @property
    def url(self) -> str:
        return f"{self.case.get_absolute_url()}?t={self.start_us / SECOND:.3f}"

    @property
    def middle_seconds(self) -> float:
        return (self.start_us + self.duration_us // 2) / SECOND

    def goes_on_in(self, later: "Example") -> bool:
        ending = self.start_us + self.duration_us, self.truth, self.predicted
        return ending == (later.start_us, later.truth, later.predicted)

    def joined(self, later: "Example") -> "Example":
        duration_us = self.duration_us + later.duration_us
        confidence = (self.confidence * self.duration_us + later.confidence * later.duration_us) / duration_us
        return replace(self, duration_us=duration_us, confidence=confidence)


def in_order(scores: dict[str, list[float]]) -> list[list[float] | None]:
    return [scores.get(name) for name in SCORES]


def levels(version: ModelVersion, taxonomy: Taxonomy) -> list[dict[str, Any]]:
    description = versions.description_of(version) or {}
    interval_us = description.get("preprocessing", {}).get("interval_us", version.project.sampling_interval_us)
    renames = [
        (path, taxonomy.labels[taxonomy.resolve(label_id)].path)
        for path, label_id in zip(description.get("taxonomy", []), version.label_ids, strict=False)
    ]
    return [
        _level(LEVEL_NAMES[depth], level, _present_names(renames, depth), interval_us)
        for depth, level in enumerate(version.report.get("levels", []))
    ]


def has_merged_labels(version: ModelVersion, taxonomy: Taxonomy) -> bool:
    return len(set(map(taxonomy.resolve, version.label_ids))) < len(version.label_ids)


def _present_names(renames: Sequence[tuple[list[str], list[str]]], depth: int) -> dict[str, str]:
    """What each class of a level is called now. An action that was renamed under one task only has both names."""
    names = defaultdict(set)
    for former, present in renames:
        names["".join(former[depth : depth + 1])].add("".join(present[depth : depth + 1]))
    return {former: " or ".join(sorted(name or "(none)" for name in present)) for former, present in names.items()}


def _level(name: str, level: dict[str, Any], present_names: dict[str, str], interval_us: int) -> dict[str, Any]:
    classes = []
    for each in level["classes"]:
        former = each["name"] or "(none)"
        present = present_names.get(each["name"], former)
        shown = present if present == former else f"{present} (formerly {former})"
        classes.append({**each, "name": shown, "scores": in_order(each["scores"])})
    curves = {f"{each['name']} ({each['auc']:.2f})": each["roc"] for each in classes if "roc" in each}
    # In time, since a share of all the time would pass for the recall, which is a mean over cases.
    cells = [[(count * interval_us, count / max(sum(row), 1)) for count in row] for row in level["confusion"]]
    return {
        "name": name,
        "scores": in_order(level["scores"]),
        "classes": classes,
        "roc": charts.line_chart("False positive rate", "True positive rate", curves),
        "confusion": list(zip(classes, cells, strict=True)),
    }


def case_row(row: HeldOutCase, version: ModelVersion, taxonomy: Taxonomy) -> dict[str, Any]:
    case = row.revision.timeline.case
    layout = case.layout()
    stretches = layout.fit(held_out.read(row.stretch_rows, taxonomy))
    labelled = [segment for each in stretches if (segment := each.as_labelled())]
    return {
        "case": case,
        "truth": _ribbon(labelled, layout, taxonomy),
        "predicted": _ribbon(stretches, layout, taxonomy),
        "scores": next((each for each in version.scores["cases"] if each["name"] in (case.name, str(case))), None),
    }


def deleted_case_scores(version: ModelVersion) -> list[dict[str, Any]]:
    """They still count in every mean."""
    cases = Case.objects.filter(timelines__revisions__trained_models=version)
    kept = {name for case in cases for name in (case.name, str(case))}
    return [each for each in version.scores.get("cases", []) if each["name"] not in kept]


def _ribbon(segments: Iterable[Segment], layout: Layout, taxonomy: Taxonomy) -> list[Stripe]:
    """Of the finest labels."""
    labels, colours = taxonomy.labels, taxonomy.colours
    drawn = (
        (labels[each.label].path[-1], colours[each.label][-1], layout.start(each), layout.end(each))
        for each in segments
    )
    return stripes(drawn, layout.duration_us)


def clips(case: Case, stretches: Iterable[Stretch], taxonomy: Taxonomy) -> list[Example]:
    """A stretch is stored in pieces where it crosses a join, but is one clip."""
    layout, labels = case.layout(), taxonomy.labels
    found: list[Example] = []
    for each in layout.fit(stretches):
        if each.truth is not None:
            truth, predicted = labels[each.truth], labels[each.label]
            clip = Example(case, layout.start(each), each.duration_us, truth, predicted, each.confidence or 0)
            found.append(found.pop().joined(clip) if found and found[-1].goes_on_in(clip) else clip)
    return found


def galleries(rows: Iterable[HeldOutCase], taxonomy: Taxonomy) -> dict[str, list[Example]]:
    """The longest errors of all, and the longest right stretch of each label."""
    wrong: list[Example] = []
    right: dict[Label, Example] = {}
    for clip in _all_clips(rows, taxonomy):
        if clip.truth == clip.predicted:
            right[clip.truth] = max(right.get(clip.truth, clip), clip, key=_by_duration)
        else:
            wrong.append(clip)
    return {
        "wrong": nlargest(SHOWN_CLIPS, wrong, _by_duration),
        "right": nlargest(SHOWN_CLIPS, right.values(), _by_duration),
    }


def _all_clips(rows: Iterable[HeldOutCase], taxonomy: Taxonomy) -> Iterator[Example]:
    for row in rows:
        yield from clips(row.revision.timeline.case, held_out.read(row.stretch_rows, taxonomy), taxonomy)
