from typing import Any

from django.http import HttpResponse

from annotations.api.base import describe_problems
from annotations.models import Role, User
from annotations.pages.base import SignedInRequest, paginate, project_page, visible_project
from indexer.audit.filters import LogOptions, find
from indexer.models import LogEntry


def log(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk, Role.ADMIN)
    return project_page(request, project, "audit/log.html", **entries(request, project.pk))


def entries(request: SignedInRequest, project_id: int | None) -> dict[str, Any]:
    """For audit/entries.html. The form offers only the people and actions that this log holds."""
    options = LogOptions(data=request.GET)
    seen = list(find(project_id).order_by().values_list("user", "kind").distinct())
    return {
        "refusal": "" if options.is_valid() else describe_problems(options.errors),
        "page": None if options.errors else paginate(request, find(project_id, **options.validated_data)),
        "logged_people": User.objects.filter(pk__in={user for user, _ in seen}).order_by("username"),
        "logged_kinds": sorted({LogEntry.Kind(kind) for _, kind in seen}, key=lambda kind: kind.label),
    }
