from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import render

from annotations import readings, review
from annotations.models import Audience, Project, Role, Status
from annotations.models.events import KEYS
from annotations.pages.base import SignedInRequest, project_page, visible_project
from annotations.projects import may_invite
from annotations.segments import SECOND
from annotations.taxonomy import definitions
from annotations.taxonomy.built_in import BUILT_IN
from annotations.taxonomy.lookup import Taxonomy
from annotations.taxonomy.paths import prefixes

QUEUE_LENGTH = 20
USUAL_INTERVALS = [SECOND // 4, SECOND // 2, SECOND, 2 * SECOND, 5 * SECOND]


def home(request: SignedInRequest) -> HttpResponse:
    """The user's own queue, above their projects."""
    user = request.user
    queues = {
        "To approve": review.to_approve(user),
        "To settle": readings.to_settle(user),
        "To read blind": readings.to_read(user),
        "In need of another reader": readings.short_of_a_reader(user),
        "Assigned to you": review.to_correct(user),
        "Not assigned yet": review.unassigned(user),
    }
    projects = Project.objects.visible_to(user).annotate(
        case_count=Count("cases"), approved_count=Count("cases", filter=Q(cases__status=Status.APPROVED))
    )
    context = {
        "queues": [
            (
                title,
                count,
                review.in_queue_order(cases).select_related("project").prefetch_related("parts")[:QUEUE_LENGTH],
            )
            for title, cases in queues.items()
            if (count := cases.count())
        ],
        "projects": projects.order_by("name"),
        "built_in": BUILT_IN,
    }
    return render(request, "annotations/home.html", context)


def taxonomy(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk)
    found = Taxonomy(project)
    defined = definitions.shown(found)
    colours = {
        path: colour
        for label in reversed(found.labels.values())
        for path, colour in zip(prefixes(label.path), found.colours[label.pk], strict=True)
    }
    rows = [
        {
            "name": ".".join(path),
            "parent": ".".join(path[:-1]),
            "path": path,
            "label": label,
            "colour": found.colours[label.pk][-1] if label else colours[path],
            "definition": defined.get(path),
        }
        for path, label in found.tree.items()
    ]
    context = {
        "rows": rows,
        "built_in": BUILT_IN,
        "other_projects": Project.objects.visible_to(request.user).exclude(pk=project.pk),
        "event_types": found.event_types.values(),
        "keys": KEYS,
    }
    return project_page(request, project, "annotations/taxonomy.html", **context)


def settings(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk, Role.ADMIN)
    intervals = sorted({*USUAL_INTERVALS, project.sampling_interval_us})
    context = {
        "intervals": [(interval, f"{interval / SECOND:g} s") for interval in intervals],
        "memberships": [
            (membership, may_invite(request.user, membership.user))
            for membership in project.memberships.select_related("user")
        ],
        "roles": Role.choices,
        "audiences": Audience.choices,
        "surgeons": project.surgeons(),
        "exports": project.source_exports.defer("content")[:100],
    }
    return project_page(request, project, "annotations/settings.html", **context)
