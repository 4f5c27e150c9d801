"""What the library's pages share."""

from typing import Any

from django.http import HttpResponse

from annotations import viewer
from annotations.errors import Refusal
from annotations.models import Project, Status, Tag
from annotations.pages.base import SignedInRequest, project_page


def case_choices(project: Project) -> dict[str, Any]:
    """For library/case_filters.html."""
    return {
        "surgeons": project.surgeons(),
        "sees_every_surgeon": viewer.sees_every_surgeon(project.pk),
        "tags": tags(project),
        "statuses": Status.choices,
        "case_fields": list(project.case_fields.all()),
    }


def refused(
    request: SignedInRequest, project: Project, template: str, refusal: Refusal, **context: Any
) -> HttpResponse:
    """The page with its form, and the reason in place of its results."""
    response = project_page(request, project, template, refusal=str(refusal), **context)
    response.status_code = 400
    return response


def tags(project: Project) -> list[str]:
    return list(Tag.objects.filter(case__project=project).values_list("name", flat=True).distinct())
