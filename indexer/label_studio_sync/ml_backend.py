"""Label Studio's ML backend protocol. Every answer comes from the database; the work is queued."""

from base64 import b64decode
from collections.abc import Callable
from functools import wraps
from typing import Any

import msgspec
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from annotations.errors import Refusal
from annotations.timelines import withholds_prelabel
from indexer.jobs.kinds import Options
from indexer.jobs.queue import enqueue
from indexer.label_studio_sync.connecting import connection_for
from indexer.label_studio_sync.jobs import PULL, PullOptions
from indexer.label_studio_sync.pushing import TimelineResults, model_version
from indexer.models import Connection, Job
from indexer.prelabelling.jobs import PRELABEL
from indexer.prelabelling.versions import active_model, fresh_prelabel

Answer = Callable[[Connection, bytes], dict[str, Any]]


class Setup(msgspec.Struct):
    """The request also holds a token, which is never read."""

    project: str


class AskedTask(msgspec.Struct):
    id: int
    data: dict[str, Any]


class Predict(Setup):
    tasks: list[AskedTask]
    label_config: str


class WebhookEvent(msgspec.Struct):
    action: str


def endpoint(method: str) -> Callable[[Answer], Callable[[HttpRequest], JsonResponse]]:
    """HTTP Basic is all that Label Studio offers. The password alone says which project is meant."""

    def decorate(answer: Answer) -> Callable[[HttpRequest], JsonResponse]:
        @wraps(answer)
        def view(request: HttpRequest) -> JsonResponse:
            if not (connection := connection_for(_password(request))):
                challenge = {"WWW-Authenticate": 'Basic realm="Scopeline"'}
                return JsonResponse({"detail": "Wrong or missing password."}, status=401, headers=challenge)
            if request.method != method:
                return JsonResponse({"detail": f"Use {method}."}, status=405, headers={"Allow": method})
            try:
                return JsonResponse(answer(connection, request.body))
            except (Refusal, msgspec.DecodeError) as error:
                return JsonResponse({"detail": str(error)}, status=400)

        return login_not_required(csrf_exempt(view))

    return decorate


@endpoint("GET")
def health(connection: Connection, body: bytes) -> dict[str, Any]:
    return {"status": "UP"}


@endpoint("POST")
def setup(connection: Connection, body: bytes) -> dict[str, Any]:
    _require_same_project(connection, msgspec.json.decode(body, type=Setup))
    return {"model_version": model_version(active_model(connection.project))}


@endpoint("POST")
def predict(connection: Connection, body: bytes) -> dict[str, Any]:
    """An empty list stands for "not yet": Label Studio stores nothing, and gets the prediction when it is made."""
    asked, project = msgspec.json.decode(body, type=Predict), connection.project
    _require_same_project(connection, asked)
    model, results = active_model(project), TimelineResults(connection, asked.label_config)
    links = {link.remote_id: link for link in connection.tasks.select_related("part__case", "part__video")}

    def predictions(task: AskedTask) -> list[dict[str, Any]]:
        link = links.get(task.id)
        if model and not (link and (link.version or link.removed)):
            enqueue(PULL, project, PullOptions())
        if not (model and link and (part := link.part) and hasattr(part, "video")) or withholds_prelabel(part.case):
            return []
        if not (prelabel := fresh_prelabel(part.case, model)):
            if not part.case.jobs.filter(kind=PRELABEL.name, state__in=Job.UNFINISHED).exists():
                enqueue(PRELABEL, project, Options(), case=part.case)
            return []
        return [prediction] if (prediction := results.prediction(prelabel, part, task.data)) else []

    return {"results": [predictions(task) for task in asked.tasks]}


@endpoint("POST")
def webhook(connection: Connection, body: bytes) -> dict[str, Any]:
    """An event is only a hint. What it tells of is read from the server."""
    options = PullOptions(train=msgspec.json.decode(body, type=WebhookEvent).action == "START_TRAINING")
    return {"job": enqueue(PULL, connection.project, options).pk}


def _require_same_project(connection: Connection, request: Setup) -> None:
    if request.project.partition(".")[0] != str(connection.remote_id):
        raise Refusal(f"This password is for Label Studio's project {connection.remote_id}.")


def _password(request: HttpRequest) -> str:
    scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
    try:
        return b64decode(credentials).decode().partition(":")[2] if scheme.lower() == "basic" else ""
    except ValueError:
        return ""
