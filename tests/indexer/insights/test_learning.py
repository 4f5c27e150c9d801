from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.insights.curves import WIDTH, Curve
from indexer.insights.drawing import Spread
from indexer.insights.learning import is_pooled
from indexer.insights.measures import COUNT
from tests.factories import api_client, make_case, make_member
from tests.indexer.insights.note.helpers import approve
from tests.indexer.library.helpers import BLEED, CUT, INSERT, chart, imported_case


def operate(project, surgeon, day, seconds, label=CUT):
    case = imported_case(project, [(0, seconds, label)], durations=[seconds])
    project.cases.filter(pk=case.pk).update(surgeon=surgeon, operated_on=day and date(2024, 1, 1) + timedelta(day))
    return case


@pytest.fixture
def own(project):
    """An annotator who also operates, as A, and so sees no other name."""
    user = make_member(project)
    user.memberships.update(operates_as="A")
    return api_client(user)


def curves(api, project, **query):
    page = api.get(f"/projects/{project.pk}/surgeon/", query)
    return page.text, {each.name: each for section in page.context["curves"].sections.values() for each in section}


def test_cases_keep_their_numbers_and_peers_are_narrowed_with_them(project, own, admin):
    field = project.case_fields.create(name="Difficulty", kind="choice", choices=["Easy", "Hard"])
    mine = [operate(project, "A", day, 130 - 10 * day, BLEED if day == 1 else CUT) for day in range(10, 0, -1)]
    operate(project, "A", None, 500)
    operate(project, "", 1, 500)
    theirs = [operate(project, name, 1, seconds) for name, seconds in zip("BBBCC", range(20, 70, 10), strict=True)]
    for case in (mine[0], mine[4], *theirs[:3]):
        case.field_values.create(field=field, text="Hard")

    text, found = curves(own, project)
    length = found["Length"]
    assert length.values.tolist() == list(range(120, 20, -10))
    assert (length.first, length.latest, length.peers_typical, length.peers.count) == ("1:40", "0:50", "0:40", 5)
    assert (found["Adverse events"].first, found["Adverse events"].latest) == ("0.2", "0")
    assert "1 more has no date" in text
    assert f'href="/cases/{mine[0].pk}/report/"' in text

    hard = {field.key: "Hard", "surgeon": "a"}
    text, found = curves(own, project, **hard)
    assert (found["Length"].numbers.tolist(), found["Length"].peers) == ([6, 10], None)
    assert "Peers are not shown" in text
    first = ["Length", "seconds", "6", mine[4].name, "2024-01-07", "70.0"]
    assert chart(own, project, "learning", **hard)[0] == first + [""] * 6
    assert chart(admin, project, "learning", **hard)[0] == [*first, "3", "21.0", "25.0", "30.0", "35.0", "39.0"]


def test_a_step_that_only_one_colleague_does_has_no_peers(project, own):
    for name, label in [("A", CUT), ("A", INSERT), *[("B", INSERT)] * 5, *[("C", CUT), ("D", CUT)] * 3]:
        operate(project, name, 1, 10, label)
    shown = {name: bool(curve.peers) for name, curve in curves(own, project)[1].items()}
    assert (shown["Length"], shown["Dissection"], shown["Setup"]) == (True, True, False)


def test_the_axis_reaches_the_peers_mean_of_a_rare_event():
    peers = Spread("Bleeding", COUNT, np.array([0.0] * 39 + [8]), "")
    curve = Curve("Bleeding", COUNT, "", "", np.array([1]), np.array([0.0]), 1, peers, {})
    assert (curve.top, curve.band["line"]) == ("0.2", f"M0 0.0H{WIDTH}")


def test_an_event_is_counted_in_every_checked_case_but_timed_only_where_it_occurs(project, own):
    smoke, reviewer = project.event_types.create(name="Smoke"), make_member(project, "surgeon")
    for events in ([(5, 35, smoke)], [], []):
        approve(make_case(project, durations=[60]), reviewer, [(0, 60, CUT)], events, checks=[(0, 60, smoke)])
    project.cases.update(surgeon="A", operated_on=date(2024, 1, 1))
    found = curves(own, project)[1]
    assert (found["Smoke: count"].latest, found["Smoke: total time"].latest) == ("0.33", "0:30")


def test_a_rare_event_does_not_read_as_never():
    assert [COUNT.show(each) for each in (0, 0.004, 0.05, 0.999, 12.34)] == ["0", "0.004", "0.05", "1", "12.3"]


@given(st.lists(st.integers(0, 3), max_size=30))
def test_a_pooled_spread_always_mixes_colleagues(colleagues):
    if is_pooled(np.array(colleagues, dtype=np.int64)):
        assert all(4 * colleagues.count(each) < 3 * len(colleagues) >= 15 for each in colleagues)


def test_the_page_says_what_it_lacks(project, own, admin, monkeypatch):
    url = f"/projects/{project.pk}/surgeon/"
    assert "No case has a surgeon yet" in admin.get(url).text
    assert "not tied to a surgeon" in api_client(make_member(project)).get(url).text
    assert "There is no case to show" in own.get(url).text
    assert "Write a date as" in own.get(url, {"since": "May"}).text
    assert own.get(url, {"surgeon": "B"}).status_code == 403
    assert own.get(f"/api/projects/{project.pk}/dashboard/", {"chart": "learning"}).status_code == 400

    operate(project, "A", 1, 10)
    assert "<option selected>Gone</option><option>A</option>" in admin.get(url, {"surgeon": "Gone"}).text
    monkeypatch.setattr("indexer.insights.learning.MOST_LINKED", 0)
    assert '<path class="cloud" d="M130 0h0"/>' in admin.get(url).text
