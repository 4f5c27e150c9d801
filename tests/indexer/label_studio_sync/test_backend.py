import json
from base64 import b64encode

import pytest

from indexer.label_studio_sync.connecting import issue_backend_password
from indexer.models import Connection, Job
from tests.factories import make_project


@pytest.fixture
def connection(db):
    return Connection.objects.create(project=make_project(), url="https://studio.example", remote_id=8)


def login(password):
    return {"Authorization": f"Basic {b64encode(f'any:{password}'.encode()).decode()}"}


def test_only_the_latest_password_is_let_in(client, connection):
    assert client.get("/ml-backend/health", headers=login("")).status_code == 401
    old, new = (issue_backend_password(connection) for _ in range(2))
    assert client.get("/ml-backend/health", headers=login(old)).status_code == 401
    assert client.get("/ml-backend/health", headers=login(new)).json() == {"status": "UP"}


@pytest.mark.parametrize(("body", "cause"), [('{"project": "9.1"}', "project 8"), ("{", "truncated"), ("[]", "object")])
def test_another_project_or_a_broken_request_is_refused(client, connection, body, cause):
    reply = client.post(
        "/ml-backend/setup", body, "application/json", headers=login(issue_backend_password(connection))
    )
    assert (reply.status_code, cause in reply.json()["detail"]) == (400, True)


def test_the_requests_of_a_real_server_are_answered_and_their_work_queued(client, connection, sample_data):
    headers = login(issue_backend_password(connection))
    connection.project.model_versions.create(number=1, active=True, encoder="none", label_ids=[], scores={})
    for request in json.loads((sample_data / "label-studio" / "ml-backend-requests.json").read_text()):
        path, body = request["path"].replace("/ml/", "/ml-backend/"), request["body"]
        reply = client.generic(request["method"], path, json.dumps(body), "application/json", headers=headers)
        assert reply.status_code == 200
        if path.endswith("predict"):
            assert reply.json() == {"results": [[]] * len(body["tasks"])}
    assert sorted(map(str, Job.objects.filter(kind="pull").values_list("options", flat=True))) == [
        "{'train': True}",
        "{}",
    ]
