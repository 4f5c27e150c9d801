from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection

from indexer.models import Clip
from tests.factories import api_client, make_case


@pytest.fixture
def collection(project, api):
    case = make_case(project)
    for start, title in enumerate("abc"):
        reply = api.post(f"/api/cases/{case.pk}/collect/", {"start": start, "end": 9, "title": title, "name": "Old"})
    return reply.data


def titles():
    return "".join(Clip.objects.values_list("title", flat=True))


@pytest.mark.django_db(transaction=True)
def test_a_clip_that_is_sent_twice_at_once_is_added_once(project, surgeon):
    url, together = f"/api/cases/{make_case(project).pk}/collect/", Barrier(2)

    def collect(client):
        together.wait()
        try:
            return client.post(url, {"start": 1, "end": 2, "title": "a", "name": "Teaching"}).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(collect, [api_client(surgeon), api_client(surgeon)])) == [201, 201]
    assert (project.collections.count(), titles()) == (1, "a")


def test_a_move_from_a_stale_order_is_refused(api, collection):
    a, _, c = (f"/api/clips/{clip['id']}/" for clip in collection["clips"])
    for _ in range(2):
        assert api.patch(c, {"position": 1, "was": {"position": 2}}).status_code == 200
    assert api.patch(c, {"position": 0}).data["position"] == 0
    assert api.patch(a, {"position": 2, "title": "x", "was": {"position": 0}}).status_code == 409
    assert titles() == "cab"
    assert api.patch(a, {"position": 99, "title": "x"}).data["position"] == 2
    assert titles() == "cbx"


def test_a_rename_from_a_stale_page_is_refused(project, api, admin, collection):
    url = f"/api/collections/{collection['id']}/"
    assert admin.patch(url, {"name": "Theirs", "was": {"name": "Old"}}).data["name"] == "Theirs"
    assert api.patch(url, {"name": "Mine", "was": {"name": "Old"}}).status_code == 409
    assert project.collections.get().name == "Theirs"
