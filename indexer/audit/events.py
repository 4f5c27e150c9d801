"""What the log says of each route when it succeeds. A test fails on a route or a method that is missing here."""

from dataclasses import dataclass

from indexer.models import LogEntry

Kind = LogEntry.Kind


@dataclass(frozen=True)
class Event:
    """`{}` in the text stands for the row in the address, as in "the case 12". A view can add to it with `noted`."""

    kind: LogEntry.Kind
    text: str = "{}"
    repeats: bool = False  # playing a video or autosaving makes hundreds of requests, which say the same thing


VIEWED = Event(Kind.VIEWED, repeats=True)


def _each(event: Event | None, method: str, routes: str) -> dict[str, Event | None]:
    return {f"{method} {route}": event for route in routes.split()}


# `{}` in a route stands for an id.
EVENTS: dict[str, Event | None] = {
    **_each(
        VIEWED,
        "GET",
        """/projects/{}/ /projects/{}/add/ /projects/{}/case-details/ /projects/{}/collections/ /projects/{}/dashboard/
        /projects/{}/exports/ /projects/{}/forecasts/ /projects/{}/jobs/ /projects/{}/label-studio/ /projects/{}/log/
        /projects/{}/models/ /projects/{}/search/ /projects/{}/settings/ /projects/{}/taxonomy/
        /projects/{}/definition/ /api/projects/{}/definitions/
        /cases/{}/ /cases/{}/clip/ /cases/{}/details/ /cases/{}/more-like-this/ /cases/{}/parts/ /cases/{}/report/
        /cases/{}/side-by-side/ /collections/{}/ /downloads/{}/ /jobs/{}/ /models/{}/

        /api/projects/{}/ /api/projects/{}/cases/ /api/projects/{}/collections/ /api/projects/{}/folders/
        /api/projects/{}/forecasters/ /api/projects/{}/jobs/ /api/projects/{}/label-studio/ /api/projects/{}/labels/
        /api/projects/{}/log/ /api/projects/{}/members/ /api/projects/{}/models/ /api/projects/{}/search/
        /api/projects/{}/training-advice/ /api/projects/{}/training-plan/ /api/projects/{}/uploads/
        /api/projects/{}/event-types/ /api/cases/{}/events/ /api/projects/{}/search/suggestions/

        /api/cases/{}/ /api/cases/{}/comments/ /api/cases/{}/details/ /api/cases/{}/forecast/ /api/cases/{}/forecasts/
        /api/cases/{}/guidance/ /api/cases/{}/more-like-this/ /api/cases/{}/playlist/ /api/cases/{}/report/
        /api/cases/{}/review/ /api/cases/{}/revisions/ /api/cases/{}/similar-clips/ /api/cases/{}/still/
        /api/cases/{}/suggestions/ /api/cases/{}/workspace/ /api/parts/{}/thumbnails/ /api/parts/{}/video/
        /cases/{}/teaching/ /api/cases/{}/question/
        /api/cases/{}/usual-order/
        /api/revisions/{}/ /api/collections/{}/ /api/jobs/{}/ /api/jobs/{}/frames/{}/ /api/models/{}/
        /api/jobs/{}/changes/{}/""",
    ),
    **_each(VIEWED, "POST", "/api/cases/{}/guidance/ /api/cases/{}/editing-time/ /api/cases/{}/watched/"),
    **_each(VIEWED, "POST", "/api/cases/{}/glances/"),
    **_each(VIEWED, "GET", "/api/cases/{}/screening/ /api/cases/{}/rectangles/ /api/cases/{}/watched/"),
    # Projects and people
    "POST /api/projects/": Event(Kind.ADDED, "a project"),
    "PUT /api/projects/{}/": Event(Kind.CHANGED, "the settings of {}"),
    "PATCH /api/projects/{}/": Event(Kind.CHANGED, "the settings of {}"),
    "POST /api/projects/{}/members/": Event(Kind.CHANGED, "the members of {}"),
    "PATCH /api/projects/{}/members/{}/": Event(Kind.CHANGED, "the members of {}"),
    "DELETE /api/projects/{}/members/{}/": Event(Kind.DELETED, "a member of {}"),
    "POST /api/projects/{}/members/{}/invitation/": Event(Kind.ADDED, "a new invitation to {}"),
    **_each(VIEWED, "GET", "/projects/{}/progress/ /projects/{}/surgeon/ /api/projects/{}/webhook/"),
    "PUT /api/projects/{}/webhook/": Event(Kind.CHANGED, "the webhook of {}"),
    "DELETE /api/projects/{}/webhook/": Event(Kind.DELETED, "the webhook of {}"),
    "PATCH /api/accounts/{}/": Event(Kind.CHANGED, "an account"),
    "POST /api/accounts/{}/reset/": Event(Kind.RESET, "an account"),
    "GET /accounts/2fa/recovery-codes/download/": Event(Kind.DOWNLOADED, "their recovery codes"),
    # Labels and review
    "POST /api/projects/{}/labels/": Event(Kind.ADDED, "a label"),
    "POST /api/projects/{}/labels/rename/": Event(Kind.CHANGED, "the name of a label"),
    "POST /api/projects/{}/labels/delete/": Event(Kind.DELETED, "labels"),
    "POST /api/projects/{}/labels/import/": Event(Kind.ADDED, "labels"),
    "POST /api/projects/{}/labels/move/": Event(Kind.CHANGED, "the order of the labels"),
    "PATCH /api/projects/{}/definitions/": Event(Kind.CHANGED, "the definition of a label"),
    "PUT /api/cases/{}/example/": Event(Kind.CHANGED, "the example of a label, to a clip of {}"),
    "PATCH /api/labels/{}/": Event(Kind.CHANGED),
    "POST /api/projects/{}/event-types/": Event(Kind.ADDED, "an event type"),
    "PATCH /api/event-types/{}/": Event(Kind.CHANGED),
    "DELETE /api/event-types/{}/": Event(Kind.DELETED),
    "POST /api/cases/{}/revisions/": Event(Kind.CHANGED, "the timeline of {}", repeats=True),
    "POST /api/cases/{}/assign/": Event(Kind.ASSIGNED),
    "GET /api/cases/{}/history/": VIEWED,
    **_each(Event(Kind.ASSIGNED, "{} to be read blind"), "POST", "/api/cases/{}/readers/"),
    **_each(Event(Kind.ASSIGNED, "{} to be read blind"), "PUT", "/api/cases/{}/readers/"),
    "DELETE /api/cases/{}/readers/": Event(Kind.CANCELLED, "the blind reading of {}"),
    "POST /api/cases/{}/submit/": Event(Kind.SUBMITTED),
    "POST /api/cases/{}/approve/": Event(Kind.APPROVED),
    "POST /api/cases/{}/send-back/": Event(Kind.SENT_BACK),
    "POST /api/cases/{}/comments/": Event(Kind.ADDED, "a comment on {}"),
    "PATCH /api/comments/{}/": Event(Kind.CHANGED, "whether {} is resolved"),
    # Bringing cases in, and taking them out
    "POST /api/projects/{}/uploads/": Event(Kind.STARTED, "an upload", repeats=True),
    "POST /api/projects/{}/imports/": Event(Kind.STARTED, "an import, or its preview"),
    "POST /api/projects/{}/folders/": Event(Kind.ADDED, "an allowed folder"),
    "GET /api/projects/{}/watched-folder/": VIEWED,
    "PATCH /api/projects/{}/watched-folder/": Event(Kind.CHANGED, "the watched folder of {}"),
    "DELETE /api/projects/{}/watched-folder/": Event(Kind.DELETED, "the watch on the folder of {}"),
    "DELETE /api/folders/{}/": Event(Kind.DELETED),
    "PUT /api/cases/{}/part-order/": Event(Kind.CHANGED, "the order of the parts of {}"),
    "POST /api/replaced-videos/{}/put-back/": Event(Kind.CHANGED, "a part of {}, back to its earlier video"),
    "PUT /api/projects/{}/label-studio/": Event(Kind.CHANGED, "the connection to Label Studio"),
    "DELETE /api/projects/{}/label-studio/": Event(Kind.DELETED, "the connection to Label Studio"),
    "POST /api/projects/{}/label-studio/pull/": Event(Kind.STARTED, "a pull from Label Studio"),
    "POST /api/projects/{}/label-studio/push/": Event(Kind.STARTED, "a push to Label Studio"),
    "POST /api/projects/{}/label-studio/backend/": Event(Kind.ADDED, "a password for Label Studio's ML backend"),
    "DELETE /api/projects/{}/label-studio/backend/": Event(Kind.DELETED, "the password of Label Studio's ML backend"),
    "GET /api/projects/{}/export/{}/": Event(Kind.DOWNLOADED, "the timelines of {}"),
    "GET /api/cases/{}/export/{}/": Event(Kind.DOWNLOADED, "the timeline of {}"),
    "GET /api/source-exports/{}/": Event(Kind.DOWNLOADED),
    "POST /api/projects/{}/datasets/": Event(Kind.STARTED, "the export of a data set"),
    "GET /api/jobs/{}/dataset/": Event(Kind.DOWNLOADED, "the data set of {}"),
    # Privacy
    "POST /api/cases/{}/screening/": Event(Kind.STARTED, "screening {}"),
    "POST /api/cases/{}/rectangles/": Event(Kind.ADDED, "a rectangle"),
    "DELETE /api/rectangles/{}/": Event(Kind.DELETED, "a rectangle"),
    # Many cases at once, and case fields
    **_each(VIEWED, "GET", "/api/projects/{}/cases/selection/ /api/projects/{}/case-fields/"),
    **_each(Event(Kind.ASSIGNED, "cases"), "POST", "/api/projects/{}/cases/assign/ /api/projects/{}/cases/deal/"),
    "POST /api/projects/{}/cases/read-blind/": Event(Kind.ASSIGNED, "cases"),
    "POST /api/projects/{}/cases/tag/": Event(Kind.CHANGED, "the tags of cases"),
    "PATCH /api/projects/{}/cases/details/": Event(Kind.CHANGED, "the details of cases"),
    "POST /api/projects/{}/cases/prelabel/": Event(Kind.STARTED, "pre-labelling cases"),
    "POST /api/projects/{}/cases/export/": Event(Kind.DOWNLOADED, "the timelines of cases"),
    "POST /api/projects/{}/cases/delete/": None,  # each deletion writes its own entry
    "PATCH /api/projects/{}/members/{}/turn/": Event(Kind.CHANGED, "who takes turns in {}"),
    "PATCH /api/projects/{}/members/{}/surgeon/": Event(Kind.CHANGED, "who sees a surgeon's figures in {}"),
    "POST /api/projects/{}/case-fields/": Event(Kind.ADDED, "a case field"),
    "PATCH /api/projects/{}/case-fields/{}/": Event(Kind.CHANGED, "a case field"),
    "DELETE /api/projects/{}/case-fields/{}/": Event(Kind.DELETED, "a case field"),
    "POST /api/projects/{}/case-fields/{}/rename/": Event(Kind.CHANGED, "a choice of a case field"),
    # The library
    "PUT /api/cases/{}/details/": Event(Kind.CHANGED, "the details of {}"),
    "PATCH /api/cases/{}/details/": Event(Kind.CHANGED, "the details of {}"),
    "PUT /api/cases/{}/name/": Event(Kind.CHANGED, "who sees the name of {}"),
    "POST /api/projects/{}/case-details/": Event(Kind.CHANGED, "details from a spreadsheet"),
    "GET /api/projects/{}/dashboard/": Event(Kind.DOWNLOADED, "a table from the dashboard"),
    "POST /api/cases/{}/collect/": Event(Kind.COLLECTED, "a clip of {}"),
    "PUT /api/collections/{}/": Event(Kind.CHANGED, "the name of {}"),
    "PATCH /api/collections/{}/": Event(Kind.CHANGED, "the name of {}"),
    "DELETE /api/collections/{}/": Event(Kind.DELETED),
    "PUT /api/clips/{}/": Event(Kind.CHANGED),
    "PATCH /api/clips/{}/": Event(Kind.CHANGED),
    "DELETE /api/clips/{}/": Event(Kind.DELETED),
    "POST /api/cases/{}/cut/": Event(Kind.STARTED, "cutting a clip of {}"),
    "POST /api/cases/{}/cut-highlights/": Event(Kind.STARTED, "cutting the highlights of {}"),
    "POST /api/collections/{}/cut/": Event(Kind.STARTED, "cutting {}"),
    "POST /api/downloads/{}/cut/": Event(Kind.STARTED, "cutting {} again"),
    # The operative note
    "GET /api/cases/{}/note/": VIEWED,
    "POST /api/cases/{}/note/": Event(Kind.CHANGED, "the note of {}"),
    "PUT /api/cases/{}/note/sentences/{}/": Event(Kind.CHANGED, "the note of {}"),
    "DELETE /api/cases/{}/note/sentences/{}/": Event(Kind.CHANGED, "the note of {}"),
    "POST /api/cases/{}/note/check-pictures/": Event(Kind.STARTED, "checking the note's pictures of {}", repeats=True),
    "GET /api/cases/{}/note/docx/": Event(Kind.DOWNLOADED, "the note of {}"),
    "GET /cases/{}/printed-note/": Event(Kind.DOWNLOADED, "the note of {}, to print"),
    # Models and jobs
    "POST /api/projects/{}/train/": Event(Kind.STARTED, "training a model"),
    "POST /api/projects/{}/train-vlm/": Event(Kind.STARTED, "training the VLM agents"),
    "POST /api/projects/{}/train-generator/": Event(Kind.STARTED, "training the preview generator"),
    "POST /api/projects/{}/evaluate/": Event(Kind.STARTED, "an evaluation"),
    "POST /api/projects/{}/evaluate-forecasts/": Event(Kind.STARTED, "an evaluation of forecasts"),
    "POST /api/projects/{}/prelabel/": Event(Kind.STARTED, "pre-labelling the untouched cases"),
    "POST /api/cases/{}/prelabel/": Event(Kind.STARTED, "pre-labelling {}"),
    "POST /api/cases/{}/causal-prelabel/": Event(Kind.STARTED, "labelling {} as it looked then"),
    "POST /api/cases/{}/preview/": Event(Kind.STARTED, "generating a preview for {}"),
    "POST /api/projects/{}/models/import/": Event(Kind.STARTED, "the import of a model"),
    "PUT /api/projects/{}/training-plan/": Event(Kind.CHANGED, "the training plan"),
    "PATCH /api/projects/{}/training-plan/": Event(Kind.CHANGED, "the training plan"),
    "POST /api/models/{}/activate/": Event(Kind.CHANGED, "the active model, to {}"),
    "DELETE /api/models/{}/": Event(Kind.DELETED),
    "GET /api/models/{}/file/": Event(Kind.DOWNLOADED),
    "POST /api/jobs/{}/cancel/": Event(Kind.CANCELLED),
    # These write fuller entries themselves.
    **_each(None, "GET", "/api/downloads/{}/preview/ /api/downloads/{}/file/"),
    **_each(None, "POST", "/api/downloads/{}/confirm/ /api/cases/{}/delete/"),
    **_each(None, "DELETE", "/api/parts/{}/ /api/replaced-videos/{}/"),
    # These show no case, and change nobody's work.
    **_each(None, "GET", "/ /site/ /api/accounts/ /api/projects/ /api/downloads/{}/ /api/docs/ /api/schema/"),
    **_each(None, "GET", "/health/live/ /health/ready/ /api/metrics/"),
    **_each(None, "GET", "/ml-backend/health /ml-backend/setup /ml-backend/predict /ml-backend/webhook"),
    **_each(None, "PATCH", "/api/uploads/{}/"),
    **_each(None, "DELETE", "/api/uploads/{}/"),
}
