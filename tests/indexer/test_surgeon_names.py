"""Only admins and a surgeon themselves may learn who operated. Whoever knew that could add up the cases' figures."""

from datetime import date

import pytest

from annotations.models import Case
from indexer.cases import details
from indexer.models import LogEntry
from tests.factories import api_client, make_member, make_project
from tests.indexer.library.helpers import CUT, LABELS, chart, imported_case
from tests.indexer.test_blindness import TOKEN
from tests.indexer.test_file_names import QUERY, everything_shown

MINE, COLLEAGUES = "Dr Özil", ["Zorblatt", "Abbadabba"]
BY_SURGEON = QUERY | {"chart": "trends", "sort": "surgeon", "details": "true", "q": "a"}


@pytest.fixture
def project(db):
    project = make_project(paths=[label.split(".") for label in LABELS])
    for number, name in enumerate([MINE, *COLLEAGUES], 1):
        case = imported_case(project, [(0, 10 * number, CUT)], durations=[10 * number])
        project.cases.filter(pk=case.pk).update(surgeon=name, operated_on=date(2024, number, 1))
    return project


@pytest.fixture
def admin(project):
    return api_client(make_member(project, "admin"))


@pytest.fixture
def surgeon(project, admin):
    user = make_member(project, "surgeon")
    assert tie(admin, project, user, MINE.upper()).data == {"operates_as": MINE}
    return user


def tie(admin, project, user, name):
    return admin.patch(f"/api/projects/{project.pk}/members/{user.pk}/surgeon/", {"operates_as": name})


def names_in(text):
    return {name for name in (MINE, *COLLEAGUES) if name in text}


def test_no_route_answers_differently_if_other_surgeons_had_operated(project, surgeon):
    def sights(**query):
        return {url: TOKEN.sub("", text) for url, text in everything_shown(surgeon, BY_SURGEON | query)}

    before, asked_for = sights(), sights(surgeon=COLLEAGUES[0])
    assert len(before) > 80
    assert names_in("".join(before.values())) == {MINE}
    for case, name in zip(project.cases.exclude(surgeon=MINE).order_by("pk"), ["Aaron", "Zeno"], strict=True):
        Case.objects.filter(pk=case.pk).update(surgeon=name)
    for then, now in ((before, sights()), (asked_for, sights(surgeon=COLLEAGUES[0]))):
        assert [url for url in then if then[url] != now[url]] == []


def test_an_admin_chooses_who_sees_everyone_and_the_log_says_so(project, admin, surgeon):
    home, everyone = f"/api/projects/{project.pk}/", {MINE, *COLLEAGUES}
    clients = api_client(make_member(project)), api_client(surgeon), admin

    def seen(api):
        exported = api.post(f"{home}cases/export/", {"format": "csv", "details": True, "cases": ids}).text
        listed, trends = api.get(project.get_absolute_url()).text, str(chart(api, project, "trends"))
        allowed = {name for name in everyone if api.get(f"{home}search/", {"surgeon": name}).status_code == 200}
        assert names_in(exported) == names_in(listed) == names_in(trends) == allowed
        return allowed

    ids = list(project.cases.values_list("pk", flat=True))
    assert list(map(seen, clients)) == [set(), {MINE}, everyone]
    assert chart(clients[0], project, "trends")[0][0] == "All surgeons"
    admin.patch(home, {"surgeons_seen_by": "surgeons"})
    assert list(map(seen, clients[:2])) == [set(), everyone]
    admin.patch(home, {"surgeons_seen_by": "members"})
    assert seen(clients[0]) == everyone
    log = "\n".join(LogEntry.objects.values_list("text", flat=True))
    assert "who sees figures by surgeon to every member" in log
    assert f"{surgeon} operates as {MINE}" in log


def test_a_hidden_surgeon_cannot_be_guessed_replaced_or_lost(project, surgeon):
    case, api = project.cases.get(surgeon=COLLEAGUES[0]), api_client(surgeon)
    url, many = f"/api/cases/{case.pk}/details/", f"/api/projects/{project.pk}/cases/details/"

    def answers(guess):
        return [
            (reply.status_code, reply.text)
            for reply in (
                api.patch(url, {"surgeon": guess}),
                api.patch(url, {"surgeon": "", "was": {"surgeon": guess}}),
                api.patch(url, {"operated_on": "2020-01-01", "was": {"surgeon": guess, "operated_on": "2019-01-01"}}),
                api.patch(many, {"surgeon": guess, "cases": [{"id": case.pk}]}),
            )
        ]

    right = answers(COLLEAGUES[0])
    assert right == answers(MINE)
    assert ([status for status, _ in right], names_in(str(right))) == ([403, 200, 409, 200], set())
    assert api.put(url, api.get(url).data | {"tags": "redo"}).data["tags"] == "redo"
    assert project.cases.get(pk=case.pk).surgeon == COLLEAGUES[0]

    project.cases.filter(pk=case.pk).update(surgeon="")
    assert api.patch(url, {"surgeon": COLLEAGUES[1].lower()}).data["surgeon"] == ""
    assert project.cases.get(pk=case.pk).surgeon == COLLEAGUES[1]


def test_a_name_is_tied_to_one_account_and_only_if_some_case_has_it(project, admin, surgeon):
    other, own = make_member(project), f"/api/cases/{project.cases.get(surgeon=MINE).pk}/details/"
    assert "No case has the surgeon" in tie(admin, project, other, "Dr Ozil").data["detail"]
    assert "already operates as" in tie(admin, project, other, MINE).data["detail"]
    admin.patch(own, {"surgeon": MINE.lower()})
    assert project.memberships.get(user=surgeon).operates_as == MINE.lower()
    assert [tie(admin, project, *each).status_code for each in ((surgeon, ""), (other, MINE))] == [200, 200]
    assert [api_client(user).get(own).data["surgeon"] for user in (surgeon, other)] == ["", MINE.lower()]


def test_an_account_follows_a_spreadsheets_spelling_of_its_name(project, surgeon):
    details.save(project, {project.cases.get(surgeon=MINE): details.Details(MINE.upper(), date(2024, 5, 1), ())})
    assert project.memberships.get(user=surgeon).operates_as == MINE.upper()
