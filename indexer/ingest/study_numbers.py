"""Names for the cases that nobody names: those from DICOM studies, and from a watched folder."""

from itertools import count

from django.db import transaction
from django.db.models import Max

from annotations.models import Project
from indexer.models import Operation


@transaction.atomic
def reserve(project: Project, study: str = "") -> Operation:
    """No number is given twice, even after its case is deleted, and none that a person has used as a name."""
    project.lock()
    last = project.operations.aggregate(last=Max("number", default=0))["last"]
    candidates = (Operation(project=project, number=number, study=study) for number in count(last + 1))
    operation = next(each for each in candidates if not project.cases.filter(name=each.study_number).exists())
    operation.save()
    return operation


@transaction.atomic
def of_study(project: Project, study: str) -> Operation:
    """A DICOM study keeps its number from its first preview on, so that files which come later find their case."""
    project.lock()
    known = project.operations.filter(study=study).first()
    if known and not known.case and project.cases.filter(name=known.study_number).exists():
        project.operations.filter(pk=known.pk).update(study="")  # a person has given that name to another case since
        known = None
    return known or reserve(project, study)
