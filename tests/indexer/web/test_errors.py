"""Whatever goes wrong, a program gets a `detail` and a person gets a page."""

import errno
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection, connections
from django.test import Client
from django.utils.html import escape

from annotations.api.base import ScopedView
from annotations.models import Case, Project, User
from tests.factories import api_client, edit, make_case, make_member, make_project

pytestmark = pytest.mark.django_db

BROWSER = {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}


@pytest.fixture
def project():
    return make_project()


@pytest.fixture
def admin(project):
    client = api_client(make_member(project, "admin"))
    client.raise_request_exception = False
    return client


def test_a_link_into_the_api_that_fails_shows_a_page(project, admin):
    url = f"/api/cases/{make_case(project, '<b>').pk}/export/csv/"
    for address in (url, "/api/downloads/9/file/", "/api/nothing/"):
        program, person = admin.get(address), admin.get(address, headers=BROWSER)
        assert program.status_code == person.status_code >= 400
        assert escape(program.json()["detail"]) in person.text
        assert "Sign out" in person.text
    assert Client().get(url, headers=BROWSER).url == f"/accounts/login/?next={url}"


def test_what_is_missing_is_named_in_a_plain_sentence(admin):
    sentence = "This case does not exist, or is not yours to see. It may have been deleted."
    assert admin.get("/api/cases/9999/").json() == {"detail": sentence}
    assert sentence in admin.get("/cases/9999/").text


def test_a_form_with_an_old_token_is_refused_in_plain_words():
    reply = Client(enforce_csrf_checks=True).post("/accounts/logout/")
    assert (reply.status_code, "That page was out of date" in reply.text) == (403, True)


@pytest.mark.django_db(transaction=True)
def test_a_write_that_loses_to_a_deletion_answers_404(project, monkeypatch):
    user = make_member(project, "surgeon")
    client, find = api_client(user), ScopedView.case

    def find_and_lose(view):
        case = find(view)
        Case.objects.get(pk=case.pk).delete()
        return case

    monkeypatch.setattr(ScopedView, "case", find_and_lose)
    for method, action, body in [
        ("post", "revisions", {"base": None, "segments": []}),
        ("post", "assign", {"user": user.pk}),
        ("post", "editing-time", {"seconds": 5}),
        ("put", "details", {"surgeon": "Ada", "operated_on": None, "tags": "redo"}),
    ]:
        case = make_case(project)
        edit(case, user, [(0, 5, "Setup.Scope.No Action")])
        reply = getattr(client, method)(f"/api/cases/{case.pk}/{action}/", body)
        assert (reply.status_code, "deleted" in reply.data["detail"]) == (404, True), action


@pytest.mark.django_db(transaction=True)
def test_creating_twice_at_once_makes_one(project):
    root, start = User.objects.create_superuser("root"), Barrier(4)

    def post(client, url, body):
        start.wait()
        try:
            return client.post(url, body).status_code
        finally:
            connections.close_all()

    for url, body, rows in [
        ("/api/projects/", {"name": "New"}, Project.objects.filter(name="New")),
        (f"/api/projects/{project.pk}/labels/", {"path": "A.B.C"}, project.labels.filter(path=["A", "B", "C"])),
        (
            f"/api/projects/{project.pk}/members/",
            {"username": "new", "role": "surgeon", "new_account": True},
            project.memberships,
        ),
    ]:
        with ThreadPoolExecutor(4) as pool:
            replies = [pool.submit(post, api_client(root), url, body) for _ in range(4)]
        assert {reply.result() for reply in replies} <= {200, 201, 400, 409}
        assert rows.count() == 1


@pytest.mark.django_db(transaction=True)
def test_a_database_that_is_down_answers_503(project, admin, monkeypatch):
    connection.close()
    monkeypatch.setitem(connection.settings_dict, "NAME", "missing/database")
    program, person = admin.get("/api/projects/"), admin.get(project.get_absolute_url())
    monkeypatch.undo()
    assert (program.status_code, person.status_code) == (503, 503)
    assert program.json()["detail"] in person.text


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite can be told that its disk is full.")
@pytest.mark.django_db(transaction=True)
def test_a_database_without_room_answers_503(project, admin):
    case = make_case(project)
    connection.cursor().execute("VACUUM")
    connection.cursor().execute("PRAGMA max_page_count = 1")
    reply = admin.post(
        f"/api/cases/{case.pk}/comments/", {"part": case.parts.first().pk, "start_us": 0, "text": "é" * 5000}
    )
    connection.close()
    assert (reply.status_code, "disk is full" in reply.json()["detail"]) == (503, True)


@pytest.mark.parametrize(("failure", "status", "words"), [(errno.ENOSPC, 503, "disk is full"), (errno.EIO, 500, "log")])
def test_a_failing_disk_is_explained(project, admin, monkeypatch, failure, status, words):
    def fail(*args, **options):
        raise OSError(failure, "private detail")

    monkeypatch.setattr(Project, "grants", fail)
    program, person = admin.get(f"/api/projects/{project.pk}/log/"), admin.get(f"/projects/{project.pk}/log/")
    assert (program.status_code, person.status_code) == (status, status)
    assert words in program.json()["detail"]
    assert escape(program.json()["detail"]) in person.text
