"""Schemathesis sends what the OpenAPI schema allows, and what it does not, to real rows as a site admin."""

from contextlib import suppress

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from drf_spectacular.generators import SchemaGenerator
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from knox.models import AuthToken
from schemathesis.core.control import SkipTest
from schemathesis.generation import GenerationMode

from annotations.models import User
from indexer.label_studio_sync.connecting import connect
from tests.factories import make_one_of_everything, make_project
from tests.indexer.label_studio_sync.hosts import Host

schemathesis.serializer.alias("application/offset+octet-stream", "application/octet-stream")

EXAMPLES = 4


@pytest.fixture
def label_studio():
    with Host() as host:
        host.pages["/api/projects/1"] = {"id": 1, "title": "T", "label_config": "<View/>"}
        yield host


def confine(case, label_studio, folder):
    """The server would contact a made-up address, and look at a made-up path. What is made up becomes their tail."""

    def inside(path):
        return f"{folder}/x{str(path).replace('/', '_')}" if path else str(folder)

    if not isinstance(body := case.body, dict):
        return
    if "project_url" in body:
        body["project_url"] = f"{label_studio.url}/projects/1/{body['project_url']}"
    if "url" in body and "webhook" in case.path:
        body["url"] = f"{label_studio.url}/webhook/{body['url']}"
    if "email" in body:
        body["email"] = "someone@example.invalid"
    if "path" in body and "folder" in case.path:
        body["path"] = inside(body["path"])
    if isinstance(body.get("paths"), list):
        body["paths"] = list(map(inside, body["paths"]))


@pytest.mark.django_db(transaction=True)
def test_no_request_makes_a_server_error(label_studio, tmp_path):
    rows = make_one_of_everything(project := make_project())
    connect(project, f"{label_studio.url}/projects/1", "token")
    headers = {"Authorization": f"Token {AuthToken.objects.create(User.objects.create_superuser('fuzzer'))[1]}"}
    schema = schemathesis.openapi.from_dict(SchemaGenerator().get_schema(public=True))
    schema.app, schema.location = WSGIHandler(), "/api/schema/"
    operations = [each.ok() for each in schema.get_all_operations()]
    # What deletes goes last, so that the rest meet real rows.
    operations.sort(key=lambda operation: ("delete" in operation.path, operation.method == "delete"))
    crashes = {}

    for operation in operations:
        for mode in GenerationMode:

            @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
            @given(operation.as_strategy(generation_mode=mode))
            def send(case):
                if "id" in (case.path_parameters or {}):
                    case.path_parameters["id"] = rows.get(case.path.split("/")[2], 1)
                confine(case, label_studio, tmp_path)
                if case.call(headers=headers).status_code >= 500:
                    crashes[case.operation.label] = (case.path_parameters, case.query, case.body)

            with suppress(SkipTest, Unsatisfiable):
                send()
    assert len(operations) > 50
    assert crashes == {}
