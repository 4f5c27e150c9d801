"""Walks every route as every kind of person, and holds the outcome against `access_rules`."""

import re
import subprocess
import sys

import pytest
from django.core.management import call_command
from django.db import transaction
from django.urls import URLResolver, get_resolver
from rest_framework.test import APIClient

from annotations.models import User
from indexer.audit.events import EVENTS
from indexer.audit.middleware import shape
from indexer.forecasting.generated_frames import change_file, frame_file
from indexer.models import Collection, Connection, Job, Webhook
from indexer.storage import files
from tests.factories import PASSWORD, api_client, make_member, make_one_of_everything, make_project
from tests.indexer.access_rules import ANYONE, RULES

METHODS = ("get", "post", "put", "patch", "delete")
PAGE_METHODS = ("get", "post")


def routes(patterns=None, prefix="/"):
    """Each with the methods that it answers. A plain function is tried with the two that a page can have."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern).strip("^$")
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, route)
        elif view := getattr(pattern.callback, "view_class", None):
            yield route, [name for name in METHODS if hasattr(view, name) and name in view.http_method_names]
        else:
            yield route, PAGE_METHODS


@pytest.fixture
def project(db):
    return make_project()


@pytest.fixture
def rows(project):
    """Enough that nothing is missing for someone who is let in, so a 404 is a refusal."""
    rows = make_one_of_everything(project)
    owner = Collection.objects.get().owner
    Job.objects.update(kind="dataset", options={"format": "frames", "frame_rate": None}, created_by=owner)
    for file_of in (frame_file, change_file):
        with files.writing(file_of(Job.objects.get(), 1)) as frame:
            frame.write_bytes(b"JPEG")
    Connection.objects.create(project=project, url="http://127.0.0.1", remote_id=1)
    Webhook.objects.create(project=project, service="slack")
    field = project.case_fields.create(name="Blood loss", kind="number")
    return rows | {"owner": owner, "user_id": make_member(project).pk, "field_id": field.pk}


@pytest.fixture
def clients(project, rows):
    people = {role: make_member(project, role) for role in ("annotator", "surgeon", "admin")} | {
        "owner": rows["owner"],
        "outsider": make_member(make_project(), "admin"),
        "site admin": User.objects.create_superuser("root", password=PASSWORD),
    }
    return {"anonymous": APIClient()} | {name: api_client(user) for name, user in people.items()}


def ask(client, method, route, rows):
    """Whatever the request changes is undone, so each meets the same site."""
    url = re.sub(r"([\w-]+)/<int:pk>", lambda match: f"{match[1]}/{rows[match[1]]}", route)
    url = re.sub(r"<(?:\w+:)?([^>]+)>", lambda match: str(({"kind": "csv"} | rows).get(match[1], 1)), url)
    # Review checks what it is sent before it checks the role.
    body = (
        {"revision": rows["revisions"], "user": rows["user_id"]}
        if method != "get" and url.startswith("/api/cases/")
        else None
    )
    with transaction.atomic():
        reply = getattr(client, method)(url, body)
        transaction.set_rollback(True)
    return reply


def is_refusal(reply, route):
    if reply.status_code == 404:
        return not route.startswith("/accounts/")  # where it means "you have no such token, or second factor"
    return reply.status_code in (401, 403) or reply.get("Location", "").startswith("/accounts/login/?next=")


def test_every_route_has_a_rule_and_every_rule_a_route():
    assert {shape(route) for route, _ in routes()} == set(RULES)


def test_every_route_says_what_the_log_makes_of_it():
    """But for the account pages, whose forms answer 200 when they fail. Signals log what happens there."""
    asked = {f"{method.upper()} {shape(route)}" for route, methods in routes() for method in methods}
    plain_functions = {f"POST {shape(route)}" for route, methods in routes() if methods is PAGE_METHODS}
    assert {each for each in asked - plain_functions if " /accounts/" not in each} - set(EVENTS) == set()
    assert set(EVENTS) - asked == set()


def test_each_route_lets_in_exactly_those_whom_its_rule_names(clients, rows):
    wrong = []
    for route, methods in routes():
        rule = RULES[shape(route)]
        if rule == ANYONE:
            continue
        for method in methods:
            replies = {name: ask(client, method, route, rows) for name, client in clients.items()}
            statuses = {name: reply.status_code for name, reply in replies.items()}
            let_in = {name for name, reply in replies.items() if not is_refusal(reply, route)}
            # An outsider must not even learn that a row exists.
            is_revealing = "<int:pk>" in route and statuses["outsider"] != 404
            allowed = rule[method] if isinstance(rule, dict) else rule
            if let_in != allowed or is_revealing or max(statuses.values()) >= 500:
                wrong.append(f"{method} {route} let in {sorted(let_in)}: {statuses}")
    assert not wrong, "\n".join(wrong)


def test_the_list_of_projects_holds_only_ones_own(clients, rows):
    assert rows["projects"] not in [each["id"] for each in clients["outsider"].get("/api/projects/").data["results"]]


def test_an_oversized_request_is_refused_unread(client):
    assert client.post("/accounts/login/", CONTENT_LENGTH=str(2**30)).status_code == 413


def test_the_openapi_schema_is_valid_and_complete(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", f"--file={tmp_path / 'schema.yml'}")
    assert "/api/cases/{id}/revisions/" in (tmp_path / "schema.yml").read_text()


def test_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")


def test_the_web_process_imports_neither_torch_nor_without_a_bucket_boto3():
    script = "import sys, indexer.wsgi, indexer.urls, indexer.celery; print({'torch', 'boto3'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
