from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from annotations.segments import SECOND, timecode
from indexer.library.filters import Moment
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


def test_a_move_after_a_clip_that_has_gone_changes_nothing(api, collection):
    a, b, c = (clip["id"] for clip in collection["clips"])
    api.delete(f"/api/clips/{b}/")
    assert [api.patch(f"/api/clips/{a}/", {"after": other, "title": "x"}).status_code for other in (a, b)] == [409, 409]
    assert titles() == "ac"
    assert api.patch(f"/api/clips/{a}/", {"after": c}).data["position"] == 1


def test_a_wrong_trim_is_refused_whole(api, collection):
    url = f"/api/clips/{collection['clips'][1]['id']}/"
    for wrong in ({"end": "0:01"}, {"end": "soon"}, {"start": "-1"}, {"lead_in": "10:01"}, {"start": "9:00:00"}):
        assert api.patch(url, {"title": "x", "after": None} | wrong).status_code == 400
    assert titles() == "abc"
    clip = api.patch(url, {"start": " 2,5 ", "end": "1 min 2 s", "lead_in": ""}).data
    assert (clip["start_us"], clip["duration_us"], clip["lead_in_us"]) == (2_500_000, 59_500_000, 0)


@given(st.integers(0, 40 * 3600 * SECOND))
def test_a_time_that_a_page_shows_is_read_back_to_the_hundredth(time_us):
    assert Moment().to_internal_value(timecode(time_us)) == time_us - time_us % 10_000
