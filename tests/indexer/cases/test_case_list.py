"""The case list: its filters, what it does to many cases, and dealing them out."""

import csv
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection, transaction
from playwright.sync_api import expect

from annotations import dealing, review
from annotations.models import Project
from indexer.exports.feature_set import FeatureSet
from tests.factories import edit, make_case, make_member, store_prelabel
from tests.indexer.library.helpers import CUT, imported_case


def names(client, project, **query):
    return [each["name"] for each in client.get(f"/api/projects/{project.pk}/cases/", query).data["results"]]


def act(client, project, action, cases, **options):
    """Each case's note, or True if it was done without one."""
    send = client.patch if action == "details" else client.post
    reply = send(f"/api/projects/{project.pk}/cases/{action}/", {"cases": cases, **options})
    return [each["note"] or each["done"] for each in reply.data] if reply.status_code == 200 else reply.data["detail"]


def test_the_list_filters_and_sorts_and_gives_no_private_name_away(project, api, admin, surgeon):
    project.cases.create(name="Abel", private_name=True, surgeon="b", operated_on="2024-01-02")
    make_case(project, "B", durations=[9]).tags.create(name="Redo")
    project.cases.create(name="Z", surgeon="A", operated_on="2024-03-01", assignee=surgeon)
    hidden = project.cases.get(name="Abel").stand_in
    assert names(admin, project) == ["Abel", "B", "Z"]
    for query, found in [
        ({}, ["B", hidden, "Z"]),
        ({"q": "abel"}, []),
        ({"q": "#"}, [hidden]),
        ({"sort": "surgeon"}, ["Z", hidden, "B"]),
        ({"sort": "-operated", "assignee": ""}, ["Z", hidden, "B"]),
        ({"sort": "-arrived", "assignee": "nobody"}, ["B", hidden]),
        ({"sort": "-length", "until": "2024-02-01"}, [hidden]),
        ({"sort": "assignee", "since": "2024-01-02"}, ["Z", hidden]),
        ({"sort": "status", "tag": "redo"}, ["B"]),
        ({"surgeon": "a", "assignee": surgeon.pk}, ["Z"]),
    ]:
        assert names(api, project, **query) == found, query
    assert api.get(project.get_absolute_url(), {"since": "soon"}).status_code == 400


def test_no_order_follows_private_names_but_the_log_holds_them(project, api, admin, surgeon):
    for pk, name in {9_999: "Young", 10_000: "Abel"}.items():
        project.cases.create(pk=pk, name=name, private_name=True).parts.create(name="a", position=0, duration_us=10**7)
        edit(project.cases.get(pk=pk), surgeon, [(0, 5, CUT)])
    assert names(api, project) == ["Case #9999", "Case #10000"]
    address = f"/api/projects/{project.pk}"
    assert [case.pk for case in FeatureSet(project, []).anonymous_cases()] == [9_999, 10_000]
    exported = api.post(f"{address}/cases/export/", {"format": "csv", "cases": [9_999, 10_000]}).text
    assert exported == api.get(f"{address}/export/csv/").text
    project.cases.filter(name="Abel").update(name="Zulu")
    assert exported == api.get(f"{address}/export/csv/").text

    act(api, project, "tag", [{"id": 9_999}], add="redo")
    project.cases.filter(pk=9_999).delete()
    assert len(admin.get(f"{address}/log/", {"case": "young", "kind": "changed"}).data["results"]) == 1


def test_each_of_many_cases_succeeds_or_fails_by_itself(project, api, admin, surgeon):
    fresh, taken, gone = (make_case(project, name) for name in "abc")
    seen, other = api.get(f"/api/projects/{project.pk}/cases/selection/").json(), make_member(project)
    review.assign(taken, surgeon, other)
    edit(taken, other, [(0, 5, CUT)])
    taken.tags.create(name="Theirs")
    gone.delete()
    assert act(api, project, "assign", seen, user=surgeon.pk) == [
        True,
        f"This case has been assigned to {other.name} since you looked at it.",
        "It has been deleted.",
    ]
    for _ in range(2):
        assert act(api, project, "tag", seen[:2], add="redo, old") == [True, True]
    act(api, project, "tag", seen[:2], remove="OLD")
    act(api, project, "details", seen[:2], surgeon="Dr A")
    details = api.get(f"/api/cases/{taken.pk}/details/").data
    assert (details["surgeon"], sorted(details["tags"].split(", "))) == ("Dr A", ["Theirs", "redo"])

    exported = api.post(f"/api/projects/{project.pk}/cases/export/", {"format": "csv", "cases": [fresh.pk, taken.pk]})
    assert [row["case"] for row in csv.DictReader(exported.content.decode().splitlines())] == ["b"]

    assert "no model" in act(api, project, "prelabel", seen)
    store_prelabel(make_case(project), [(0, 5, CUT)])
    project.model_versions.update(active=True)
    filmed = {"id": make_case(project, durations=[2], video=True).pk}
    assert act(api, project, "prelabel", [seen[0], filmed]) == ["It has no video.", True]
    assert project.jobs.get(kind="prelabel").case_id == filmed["id"]

    reader = make_member(project)
    assert act(api, project, "read-blind", [filmed]) == [True]
    assert "read blind without a pre-label" in act(api, project, "prelabel", [filmed])[0]
    assert names(api, project, assignee=reader.pk) == names(api, project, status="blind") != []
    assert f"<div>{reader.name}</div>" in api.get(project.get_absolute_url()).content.decode()

    assert "type the word" in act(admin, project, "delete", seen, confirm="yes")
    assert act(admin, project, "delete", seen[:2], confirm="Delete") == [
        True,
        "Its status has become “In correction” since you chose it.",
    ]
    assert list(project.cases.filter(name__in="abc")) == [taken]


def test_cases_that_arrive_at_once_are_dealt_evenly(transactional_db, project, api, admin):
    people = [make_member(project) for _ in range(3)]
    waiting = make_case(project)
    assert "Nobody takes turns" in act(api, project, "deal", [{"id": waiting.pk}])
    for person in people:
        admin.patch(f"/api/projects/{project.pk}/members/{person.pk}/turn/", {"takes_turns": True})
    people[2].is_active = False
    people[2].save()
    start = Barrier(4)

    def arrive(number):
        start.wait()
        with transaction.atomic():
            dealing.deal(Project.objects.get(pk=project.pk).cases.create(name=f"new {number}"))
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(arrive, range(4)))
    dealt = project.cases.exclude(pk=waiting.pk)
    assert sorted(case.assignee_id for case in dealt) == sorted([people[0].pk, people[1].pk] * 2)

    chosen = [{"id": case.pk} for case in (dealt[0], imported_case(project, [(0, 5, CUT)]), waiting)]
    assert act(api, project, "deal", chosen) == ["It is assigned already.", "It needs no annotator now.", True]
    assert project.cases.get(pk=waiting.pk).assignee == people[0]

    project.cases.filter(pk=waiting.pk).update(assignee=people[2])  # whose account is closed
    assert names(api, project, assignee="nobody", status="unlabelled") == [waiting.name]
    assert act(api, project, "deal", chosen[2:]) == [True]
    assert project.cases.get(pk=waiting.pk).assignee == people[1]


@pytest.mark.django_db(transaction=True)
def test_a_lead_assigns_more_than_a_page_of_cases_on_a_phone(project, surgeon, sign_in, monkeypatch):
    monkeypatch.setattr("annotations.pages.base.PAGE_SIZE", 2)
    first, *_ = (imported_case(project, [(0, 5, CUT)], name=name) for name in "abc")
    page = sign_in(surgeon, viewport={"width": 375, "height": 700})
    page.goto(project.get_absolute_url())
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.get_by_label("Select every case on this page").check()
    page.get_by_role("button", name="Select all 3 cases").click()
    expect(page.get_by_text("3 cases selected")).to_be_visible()
    review.assign(first, surgeon, make_member(project, username="zoe"))
    page.select_option("#bulk [name=user]", str(surgeon.pk))
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#outcome")).to_contain_text("Done for 2 of 3 cases. a: This case has been assigned to zoe")
    expect(page.get_by_label("Select a", exact=True)).to_be_checked()
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#outcome")).to_contain_text("Done for 1 case.")
    assert project.cases.filter(assignee=surgeon).count() == 3

    page.get_by_label("Select b").check()
    page.select_option("[data-action]", "export")
    with page.expect_download() as download:
        page.get_by_role("button", name="Apply").click()
    assert download.value.suggested_filename == f"{project} (selected cases).csv"
    assert [line[0] for line in download.value.path().read_text().splitlines()[1:]] == ["b"]
