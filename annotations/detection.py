"""Keeping what the out-of-body detector found, where search sees it too."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from annotations import packing
from annotations.models import Case, Detection, Part, Project


@transaction.atomic
def store(part: Part, stretches: Iterable[tuple[int, int, float]]) -> None:
    """Replaces a part's findings. Each is a start, an end and a confidence."""
    rows = [[int(start), int(end), round(float(confidence), 3)] for start, end, confidence in stretches if start < end]
    case = _locked(part.case_id)
    Detection.objects.update_or_create(part=part, defaults={"stretch_rows": sorted(rows)})
    packing.store(case)


@transaction.atomic
def forget(part: Part) -> None:
    """For a part that has another video now."""
    case = _locked(part.case_id)
    if Detection.objects.filter(part=part).delete()[0]:
        packing.store(case)


@transaction.atomic
def follow_switch(project: Project) -> None:
    """After detection was turned on or off. The findings are kept, so that turning it on again restores them."""
    cases = list(project.cases.select_for_update().order_by("pk"))  # all, since one may be screened meanwhile
    screened = set(Detection.objects.filter(part__case__project=project).values_list("part__case", flat=True))
    for case in cases:
        if case.pk in screened:
            packing.store(case)


def awaiting(project: Project) -> QuerySet[Case]:
    """The cases with a video that the detector has yet to see."""
    parts = Part.objects.filter(case__project=project, video__isnull=False, detection=None)
    return project.cases.filter(pk__in=parts.values("case")) if project.detects_out_of_body else Case.objects.none()


def _locked(case_id: int) -> Case:
    return Case.objects.select_for_update().get(pk=case_id)
