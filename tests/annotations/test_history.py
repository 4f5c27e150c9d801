import random
from datetime import timedelta

from django.db.models import F

from annotations import review
from annotations.models import Revision, Rows
from tests.factories import api_client, edit, make_case, make_member, make_project, store_prelabel

IDLE = "Setup.Scope.No Action"


def test_every_save_comes_back_exactly_and_together_they_take_little_room(db):
    timeline, chance = make_case(make_project()).timelines.create(kind="edited"), random.Random(0)
    rows, saved = [[1, at, at + 9, chance.randrange(50), chance.random(), False] for at in range(0, 2000, 10)], []
    for number in range(120):
        rows = [*rows]
        rows[chance.randrange(len(rows))] = [1, number, number + 1, 50 + number, None, True]
        saved.append(Rows(rows, [[1, 0, number]], [[1, 2, 3, 4, None]] * (number % 2), []))
        timeline.append(saved[-1], number=number)

    stored = list(Revision.objects.reverse())
    assert [revision.rows for revision in stored] == saved
    assert all(not each.reference or not each.reference.reference for each in stored)
    assert 1 < sum(not each.reference for each in stored) < 20
    assert sum(len(each.compressed) for each in stored) < sum(len(each.text()) for each in stored) / 15
    assert set(timeline.label_ids) >= set(range(50, 170))


def test_history_groups_each_sitting_and_is_paged(db):
    project = make_project()
    case, ann, bob = make_case(project), make_member(project), make_member(project)
    store_prelabel(case, [(0, 1, IDLE)])
    ends = iter(range(2, 60))

    def saves(user, count, **options):
        return [edit(case, user, [(0, next(ends), IDLE)], **options).pk for _ in range(count)]

    morning = saves(ann, 3)
    Revision.objects.update(created_at=F("created_at") - timedelta(hours=1))
    saves(ann, 2)
    review.submit(case, ann, case.current_revision)
    saves(ann, 4), saves(bob, 2), saves(bob, 1, note="Restored revision 2"), saves(bob, 1)

    api, url = api_client(ann), f"/api/cases/{case.pk}/history/"
    assert [each["saves"] for each in api.get(url).data["results"]] == [1, 1, 2, 4, 2, 3, 1]
    page = api.get(url, {"limit": 1, "offset": 5}).data
    (sitting,) = page["results"]
    assert (page["count"], sitting["first"], sitting["revision"]["id"]) == (7, morning[0], morning[-1])
    assert sitting["base"] == Revision.objects.get(number=1).pk
    one_by_one = api.get(url, {"sitting": morning[1]}).data["results"]
    assert [each["revision"]["id"] for each in one_by_one] == morning[::-1]
    assert len(api.get(f"/api/cases/{case.pk}/revisions/").data) == 14
