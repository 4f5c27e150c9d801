"""Requests and jobs on threads of their own, each with its own connection. On PostgreSQL they truly overlap."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection

from indexer.jobs import runner
from tests.factories import api_client, make_member
from tests.indexer.library.helpers import CUT, frames, imported_case

pytestmark = pytest.mark.django_db(transaction=True)


def at_once(action, arguments):
    barrier = Barrier(len(arguments))

    def act(argument):
        barrier.wait()
        try:
            return action(argument)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(arguments)) as threads:
        return list(threads.map(act, arguments))


def test_two_people_who_each_click_three_times_get_one_whole_file_each(project):
    case = imported_case(project, [(0, 2, CUT)], durations=[2], video=True)
    clients = [api_client(user) for user in (make_member(project), make_member(project)) for _ in range(3)]

    asked = at_once(lambda client: client.post(f"/api/cases/{case.pk}/cut/", {"start": 1, "end": 2}), clients)
    assert [reply.status_code for reply in asked] == [202] * 6
    first, second = project.downloads.order_by("owner")
    assert [reply.data["id"] for reply in asked] == [first.pk] * 3 + [second.pk] * 3

    at_once(runner.run, [reply.data["job"] for reply in asked])
    assert list(project.jobs.values_list("state", "attempt")) == [("succeeded", 1)] * 2

    links = {client: f"/api/downloads/{reply.data['id']}/file/" for client, reply in zip(clients, asked, strict=True)}
    for content in at_once(lambda client: client.get(links[client]).getvalue(), clients):
        assert frames(content) == [(0, index) for index in range(25, 50)]
    assert project.log.filter(kind="downloaded").count() == 6
