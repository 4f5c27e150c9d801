import random
from datetime import timedelta
from importlib import import_module

from django.db import connection
from django.db.migrations.loader import MigrationLoader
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


def test_the_migration_keeps_every_revision_and_no_timeline_needs_another(db):
    migration = import_module("annotations.migrations.0010_compress_existing_revisions")
    with connection.cursor() as cursor:  # much quicker than migrating back, and rolled back with the test
        for name in migration.LISTS:
            cursor.execute(f"ALTER TABLE annotations_revision ADD COLUMN {name} {connection.data_types['JSONField']}")
    apps = MigrationLoader(None).project_state(("annotations", "0009_compressed_revisions")).apps
    case, chance, saved = make_case(make_project()), random.Random(0), {}
    edited, dropped = (case.timelines.create(kind=kind) for kind in ("edited", "prelabel"))
    rows = [[1, at, at + 9, 7, chance.random()] for at in range(0, 500, 10)]  # the first release stored five fields
    for number in range(60):
        rows = [*rows]
        rows[chance.randrange(len(rows))] = [1, number, number + 1, 100 + number, None]
        saved[number] = Rows(rows, [[1, 0, number]], [], [])
        fields = dict(zip(migration.LISTS, saved[number], strict=True))
        owner = edited if number % 4 else dropped
        apps.get_model("annotations", "Revision").objects.create(timeline_id=owner.pk, number=number, **fields)

    migration.compress_revisions(apps, None)
    assert {each.number: each.rows for each in Revision.objects.all()} == saved
    assert 1 < edited.revisions.filter(reference=None).count() < 15
    edited.refresh_from_db()
    assert set(edited.label_ids) == {row[3] for each in edited.revisions.all() for row in each.segment_rows}
    dropped.delete()
    saved[61] = saved[1]
    edited.append(saved[61], number=61)
    assert {each.number: each.rows for each in Revision.objects.all()} == {n: saved[n] for n in saved if n % 4}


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
