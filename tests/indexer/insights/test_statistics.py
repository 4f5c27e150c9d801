import html
import re
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotations import review
from annotations.segments import union
from annotations.timelines import Content, save_edit
from indexer.insights.annotation_charts import ANNOTATION_CHARTS
from indexer.insights.dashboard import CHARTS
from indexer.insights.trends import trends
from tests.factories import api_client, edit, make_case, make_member, make_project, segments_of, store_prelabel
from tests.indexer.library.helpers import (
    BLEED,
    CONTROL,
    CUT,
    DEEP_BLEED,
    DEEP_CUT,
    IDLE,
    INSERT,
    chart,
    figures,
    import_labels,
    imported_case,
)

OPERATION = [
    (0, 10, INSERT),
    (10, 20, CUT),
    (20, 25, BLEED),
    (25, 30, CONTROL),
    (30, 34, DEEP_BLEED),
    (34, 60, DEEP_CUT),
    (60, 70, IDLE),
    (70, 72, BLEED),
    (72, 100, CUT),
]


def test_a_report_measures_fluency(project, api):
    case = imported_case(project, OPERATION)
    fluency, phases, _, actions = figures(api, case)
    assert {name: row["value"] for name, row in fluency.items()} == {
        "Length": 120,
        "Adverse events": 2,
        "Mean time to control one": 8,
        "Idle time": 10,
        "Idle share of labelled time": 0.1,
        "Phase switches": 3,
        "Returns to an earlier phase": 2,
        "Task switches": 4,
        "Returns to an earlier task": 2,
    }
    assert (phases["Dissection"]["value"], actions["Bleeding"]["value"]) == (80, 11)
    assert [moment["title"] for moment in api.get(f"/api/cases/{case.pk}/report/").data["moments"]] == [
        "Setup begins",
        "Dissection begins",
        "Bleeding, controlled in 0:14",
        "Longest pause, 0:10",
        "Bleeding, controlled in 0:02",
    ]


def test_a_taxonomy_without_flags_reports_no_count_of_events(db):
    project = make_project(paths=[("Preparation",), ("Clipping", "Artery")])
    case, api = (
        imported_case(project, [(0, 9, "Preparation"), (9, 20, "Clipping.Artery")]),
        api_client(make_member(project)),
    )
    fluency, phases, tasks = figures(api, case)
    assert "Adverse events" not in fluency
    assert (list(phases), list(tasks)) == (["Preparation", "Clipping"], ["Artery"])
    assert api.get(f"/projects/{project.pk}/dashboard/?level=action").status_code == 200


def test_unreviewed_prelabels_stay_out_unless_asked_for(project, api, surgeon):
    case, other = imported_case(project, OPERATION), make_case(project)
    make_case(project, "no labels")
    revision = store_prelabel(other, [(0, 120, CUT)])
    assert figures(api, case)[0]["Length"]["others"] == 0
    assert figures(api, case, unreviewed=True)[0]["Length"]["others"] == 1
    assert chart(api, project, "durations")[1][:3] == ["Dissection", "seconds", "1"]
    assert "1 more is left out as unreviewed" in api.get(f"/projects/{project.pk}/dashboard/").text
    assert "its figures may be wrong" in api.get(f"/cases/{other.pk}/report/").text
    review.approve(other, surgeon, revision)
    assert chart(api, project, "durations")[1] == [
        "Dissection",
        "seconds",
        "2",
        "82.0",
        "90.0",
        "100.0",
        "110.0",
        "118.0",
    ]


def test_a_case_that_is_being_labelled_by_hand_counts_once_it_is_submitted(project, api, surgeon):
    case = make_case(project)
    segments = segments_of(case, [(0, 9, CUT)])
    revision, _ = save_edit(case, surgeon, Content(segments, union(segments)), base=None)
    assert chart(api, project, "durations") == []
    review.submit(case, surgeon, revision)
    assert len(chart(api, project, "durations")) == 1


def test_a_small_sample_is_drawn_as_dots_without_a_box(project, api):
    def durations():
        return api.get(f"/projects/{project.pk}/dashboard/").text.split('id="durations"')[1].split("</section>")[0]

    for length in range(1, 5):
        imported_case(project, [(0, length, CUT)])
    assert (durations().count("<circle"), "<rect" in durations(), "too few" in durations()) == (4, False, True)
    imported_case(project, [(0, 5, CUT)])
    assert (durations().count("<circle"), "<rect" in durations(), "too few" in durations()) == (5, True, False)


def test_agreement_is_over_the_time_that_both_labelled(project, api):
    case = make_case(project, "a")
    import_labels(case, [(0, 50, CUT), (50, 100, BLEED), (100, 120, IDLE)], "Annotator 1")
    import_labels(case, [(0, 70, CUT), (70, 100, BLEED)], "Annotator 2")
    assert chart(api, project, "agreement", level="action") == [
        ["a", "Annotator 1", "Annotator 2", "100.0", "0.8", "0.6"]
    ]
    assert chart(api, project, "agreement")[0][4:] == ["1.0", ""]


def test_agreement_leaves_out_a_removed_part(project, api):
    case = make_case(project, "a", durations=[10, 10])
    import_labels(case, [(0, 20, CUT)], "Annotator 1")
    import_labels(case, [(0, 10, CUT), (10, 20, BLEED)], "Annotator 2")
    assert chart(api, project, "agreement", level="action")[0][3:5] == ["20.0", "0.5"]
    case.parts.last().delete()
    assert chart(api, project, "agreement", level="action")[0][3:5] == ["10.0", "1.0"]


def test_a_new_colour_shows_at_once(db):
    project = make_project(paths=[CUT.split(".")])
    api = api_client(make_member(project))
    case = imported_case(project, [(0, 10, CUT)])
    assert "#123456" not in api.get(f"/cases/{case.pk}/report/").text
    project.labels.update(colour="#123456")
    assert "#123456" in api.get(f"/cases/{case.pk}/report/").text


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from("AB"), st.dates(date(2019, 1, 1), date(2024, 1, 1)), st.integers(0, 9))))
def test_each_case_lies_in_one_period_of_its_surgeons_trend(cases):
    for surgeon, periods in trends(cases).items():
        days = [day for name, day, _ in cases if name == surgeon]
        assert [each.cases for each in periods] == [
            sum(each.since <= day <= each.until for day in days) for each in periods
        ]
        assert sum(each.cases for each in periods) == len(days)


@pytest.mark.parametrize("level", ["phase", "action"])
def test_every_chart_leads_to_its_clips_and_downloads_as_csv(project, api, surgeon, level):
    case = imported_case(project, OPERATION, name="=<i>")
    for annotator in "12":
        import_labels(case, OPERATION, f"Annotator {annotator}")
    review.approve(case, surgeon, edit(case, surgeon, OPERATION[:-1]))
    review.record_editing_time(case, surgeon, 30)
    project.cases.update(surgeon="@<i>", operated_on=date(2024, 2, 1))

    page = "".join(
        api.get(f"/projects/{project.pk}/{tab}/", {"level": level}).text for tab in ("dashboard", "progress")
    )
    assert "<i>" not in page
    for name in {*CHARTS, *ANNOTATION_CHARTS} - {"events"}:  # which search/test_events.py covers
        section = page.split(f'id="{name}"')[1].split("</section>")[0]
        table, *links = map(html.unescape, re.findall(r'href="([^"]+)"', section))
        assert len(api.get(table).text.splitlines()) > 1
        result = "data-matching" if name == "review" else "<article"  # the case list, or a clip
        assert any(result in api.get(link).text for link in links), name
    assert chart(api, project, "trends") == [["'@<i>", "2024-02-01", "2024-02-29", "1", "120.0"]]
    assert chart(api, project, "editing") == [["'=<i>", "30", "15.0"]]


def test_an_empty_project_and_an_empty_case_have_pages(project, api):
    for tab in ("search", "dashboard", "progress", "collections"):
        assert api.get(f"/projects/{project.pk}/{tab}/").status_code == 200
    case = make_case(project, "a", durations=[])
    assert "no labels yet" in api.get(f"/cases/{case.pk}/report/").text
    assert "no labels yet" in api.get(f"/cases/{case.pk}/side-by-side/?other=a").text
    assert api.get(f"/projects/{project.pk}/dashboard/").status_code == 200


def test_side_by_side_lines_up_the_steps(project, api):
    one = imported_case(project, OPERATION)
    imported_case(project, [(0, 30, INSERT), (30, 50, DEEP_CUT)], name="b")
    steps = api.get(f"/cases/{one.pk}/side-by-side/?other=b&level=task").context["pair"].steps
    assert [(step.name, [each // 10**6 for each in step.durations_us]) for step in steps] == [
        ("Scope", [20, 30]),
        ("Mucosal", [50, 0]),
        ("Submucosal", [30, 20]),
    ]


def test_side_by_side_gives_the_times_of_the_reports(project, api):
    other = imported_case(project, [(0, 7, CUT), (8, 9, CUT)], name="b")
    one = imported_case(project, [(0, 10, CUT), (14, 20, BLEED)])
    [step] = api.get(f"/cases/{one.pk}/side-by-side/?other=b").context["pair"].steps
    reported = [figures(api, case)[1]["Dissection"]["value"] for case in (one, other)]
    assert [each / 10**6 for each in step.durations_us] == reported == [16, 8]


def test_side_by_side_offers_and_takes_only_other_cases_with_labels(project, api, surgeon):
    one, _, emptied = (imported_case(project, OPERATION, name=name) for name in ("a", "b", "emptied"))
    edit(emptied, surgeon, [])
    make_case(project, "new")
    url = f"/cases/{one.pk}/side-by-side/"
    assert list(api.get(url).context["others"]) == ["b"]
    for other, reason in [("new", "new has no labels"), ("emptied", "emptied has no labels"), ("a", "other than a")]:
        assert reason in api.get(url, {"other": other}).text


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("/projects/{project}/dashboard/?since=May", "“May” cannot be used for “since”. Write a date as 2024-12-31."),
        ("/projects/{project}/search/?shortest=-1", "“-1” cannot be used for “shortest”. Give a number of seconds"),
        ("/cases/{case}/report/?status=done", "“done” cannot be used for “status”."),
        ("/cases/{case}/clip/?start=1", "The address does not give “end”."),
    ],
)
def test_a_page_says_plainly_what_is_wrong_with_its_address(project, api, address, message):
    reply = api.get(address.format(project=project.pk, case=imported_case(project, OPERATION).pk))
    assert (reply.status_code, message in reply.text) == (400, True)
