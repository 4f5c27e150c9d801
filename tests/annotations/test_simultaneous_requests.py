"""Requests that reach a live server at the same moment. CI runs these on SQLite and on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import httpx
import msgspec
import pytest
from knox.models import AuthToken

from annotations import review, timelines
from tests.factories import edit, make_case, make_member, make_project, segments_of, spans_of

SETUP, CLOSURE = "Setup.Scope.No Action", "Closure.Suturing.Stitching"
PEOPLE = 4


@pytest.fixture
def case(live_server):
    case = make_case(make_project())
    edit(case, make_member(case.project), [(100, 120, SETUP)])
    return case


@pytest.fixture
def at_once(live_server, case):
    """Runs each task with a surgeon's client of its own, all starting together."""

    def at_once(*tasks):
        tokens = [AuthToken.objects.create(make_member(case.project, "surgeon"))[1] for _ in tasks]
        start, url = Barrier(len(tasks)), f"{live_server.url}/api/cases/{case.pk}/"

        def run(task, token):
            with httpx.Client(base_url=url, headers={"Authorization": f"Token {token}"}, timeout=120) as client:
                start.wait()
                return task(client)

        with ThreadPoolExecutor(len(tasks)) as pool:
            results = list(pool.map(run, tasks, tokens))
        case.refresh_from_db()
        return results

    return at_once


def wire(case, spans):
    return msgspec.to_builtins(segments_of(case, spans))


def test_saves_that_merge_and_retry_lose_nothing_and_make_one_line_of_history(case, at_once):
    first = case.current_revision_id
    shared = wire(case, [(100, 120, SETUP)])
    additions = [(second, second + 1, CLOSURE) for second in range(3 * PEOPLE)]

    def adding(segments):
        def add(client):
            current = {"id": first, "segments": shared}
            for segment in segments:
                while True:
                    reply = client.post(
                        "revisions/", json={"base": current["id"], "segments": [*current["segments"], segment]}
                    )
                    if reply.status_code != 409:
                        break
                    current = reply.json()["current"]
                assert reply.status_code == 201
                current = reply.json()

        return add

    at_once(*(adding(wire(case, additions[person::PEOPLE])) for person in range(PEOPLE)))
    assert spans_of(case) == [*additions, (100, 120, SETUP)]
    revisions = list(timelines.history(case).reverse())
    assert [revision.number for revision in revisions] == list(range(1, len(additions) + 2))
    assert [revision.parent for revision in revisions[1:]] == revisions[:-1]


def test_the_same_save_sent_many_times_is_stored_once(case, at_once):
    save = {"base": case.current_revision_id, "segments": wire(case, [(0, 5, CLOSURE)])}
    statuses = at_once(*[lambda client: client.post("revisions/", json=save).status_code] * PEOPLE)
    assert sorted(statuses) == [*[200] * (PEOPLE - 1), 201]
    assert timelines.history(case).count() == 2


def test_an_approval_that_races_a_save_never_covers_it(case, at_once):
    seen = case.current_revision_id
    save = {"base": seen, "segments": wire(case, [(0, 5, CLOSURE)])}
    statuses = at_once(
        lambda client: client.post("revisions/", json=save).status_code,
        lambda client: client.post("approve/", json={"revision": seen}).status_code,
    )
    assert (statuses, case.trusted_revision_id) in [([201, 200], seen), ([201, 409], None)]
    assert case.status == "in_correction"


def test_of_an_approval_and_a_send_back_one_is_refused(case, at_once):
    review.submit(case, make_member(case.project), case.current_revision)
    decision = {"revision": case.current_revision_id, "events_seen": 1}
    statuses = at_once(
        lambda client: client.post("approve/", json=decision).status_code,
        lambda client: client.post("send-back/", json=decision).status_code,
    )
    assert (statuses, case.status) in [([200, 409], "approved"), ([409, 200], "in_correction")]
