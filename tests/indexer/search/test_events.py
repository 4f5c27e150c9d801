"""Events in search, the report and the dashboard."""

from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotations import detection, review, timelines
from annotations.segments import SECOND, Event, EventCheck
from annotations.taxonomy import event_types
from annotations.taxonomy.lookup import Taxonomy
from indexer.library import index
from tests.factories import api_client, make_case, make_member, make_project, segments_of
from tests.indexer.library.helpers import BLEED, CONTROL, CUT, INSERT, chart, figures, search

SPANS = [(0, 30, INSERT), (30, 70, CUT), (70, 80, CONTROL), (80, 120, CUT)]


def add_types(project, **kinds):
    taxonomy = Taxonomy(project)
    return {name: event_types.add(taxonomy, name, kind).pk for name, kind in kinds.items()}


def events_of(case, marks, confidence=None):
    """From (start, end, type), in seconds of case time."""
    layout, found = case.layout(), []
    for start, end, kind in marks:
        spans = layout.between(start * SECOND, max(end * SECOND, start * SECOND + 1))
        found += [Event(s.part, s.start_us, s.end_us if end > start else s.start_us, kind, confidence) for s in spans]
    return found


def case_with(project, name, marks, spans=SPANS, looked_for=()):
    case, by_part = make_case(project, name), {}
    for segment in segments_of(case, spans):
        by_part.setdefault(segment.part, []).append(segment)
    checks = [EventCheck(part.pk, 0, part.duration_us, kind) for part in case.parts.all() for kind in looked_for]
    options = {"author": None, "note": "", "events": events_of(case, marks), "event_checks": checks}
    timelines.save_import(case, timelines.IMPORTED, by_part, Taxonomy(project), **options)
    return case


def test_events_are_found_alone_during_labels_and_in_sequences(project, api):
    bleeding, smoke, view = add_types(project, Bleeding="range", Smoke="range", View="point").values()
    a = case_with(project, "a", [(50, 75, bleeding), (10, 20, smoke), (40, 55, smoke), (2, 2, view), (90, 90, view)])
    case_with(project, "b", [(5, 8, bleeding)], [(0, 30, INSERT), (100, 110, BLEED)])
    detection.store(a.parts.first(), [(0, 4 * SECOND, 0.9)])

    assert search(api, project, event="bleeding") == [("a", 50, 75), ("b", 5, 8)]  # the first crosses a join
    assert search(api, project, q="bleed") == [("a", 50, 75), ("b", 5, 8), ("b", 100, 110)]  # labels too
    assert search(api, project, q="bleeding event in dissection") == [("a", 50, 75)]
    assert search(api, project, q="smoke then view") == search(api, project, event="Smoke", then_event="View")
    assert search(api, project, q="adverse events") == search(api, project, flag="adverse_event")
    assert search(api, project, event="Bleeding", phase="Dissection") == [("a", 50, 75)]
    assert search(api, project, event="Smoke", during_event="Bleeding") == [("a", 40, 55)]
    assert search(api, project, action="Cutting", during_event="Smoke") == [("a", 30, 70)]
    assert search(api, project, event="Smoke", shortest=11) == [("a", 40, 55)]
    assert search(api, project, event="View") == [("a", 0, 7), ("a", 85, 95)]
    assert search(api, project, flag="adverse_event") == [("a", 50, 75), ("b", 5, 8), ("b", 100, 110)]
    assert search(api, project, flag="adverse_event", phase="Setup") == [("b", 5, 8)]
    assert search(api, project, flag="out_of_body", checked="no") == [("a", 0, 4)]
    assert search(api, project, event="Bleeding", then_action="Haemostasis") == [("a", 50, 80)]
    assert search(api, project, action="Haemostasis", then_event="View", within=10) == [("a", 70, 95)]
    assert search(api, project, action="Haemostasis", then_event="View") == []
    assert search(api, project, event="Smoke", then_event="Smoke", within=20) == [("a", 10, 55)]

    page = api.get(f"/projects/{project.pk}/search/", {"event": "View", "action": "Cutting"}).content.decode()
    assert "a at 1:30</span>" in page
    assert "no event named “Fire”" in api.get(f"/api/projects/{project.pk}/search/", {"event": "Fire"}).data["detail"]
    event_types.change(project.event_types.get(pk=smoke), name="Fog", adverse_event=True)
    assert search(api, project, flag="adverse_event", longest=10, case=a.pk) == [("a", 10, 20)]


marks = st.lists(st.integers(1, 14), max_size=8).map(lambda steps: [sum(steps[: at + 1]) for at in range(len(steps))])


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(marks, marks), max_size=3), st.integers(0, 20))
def test_event_search_agrees_with_a_plain_loop(project, api, monkeypatch, cases, within):
    monkeypatch.setattr(index, "CASES_PER_TABLE", 2)
    during, followed = [], []
    with transaction.atomic():
        smoke, view = add_types(project, Smoke="range", View="point").values()
        for name, (edges, points) in zip("abc", cases, strict=False):
            ranges = list(zip(edges[::2], edges[1::2], strict=False))
            case_with(project, name, [*((*each, smoke) for each in ranges), *((at, at, view) for at in points)])
            during += [(name, max(at - 5, 0), at + 5) for at in points if any(a <= at < b for a, b in ranges)]
            for start, end in ranges:
                later = [at for at in points if start < at <= end + within][:1]
                followed += [(name, min(start, max(at - 5, 0)), max(end, at + 5)) for at in later]
        assert search(api, project, event="View", during_event="Smoke") == during
        assert search(api, project, event="Smoke", then_event="View", within=within) == followed
        transaction.set_rollback(True)


def test_events_are_counted_where_someone_looked(project, surgeon, api):
    bleeding, leak, view = add_types(project, Bleeding="range", Leak="point", View="point").values()
    event_types.change(project.event_types.get(pk=leak), adverse_event=True)
    marked = [(5, 12, bleeding), (55, 65, bleeding), (8, 8, leak), (100, 100, view)]
    a = case_with(project, "a", marked, [(0, 10, CUT), (10, 15, BLEED), (15, 120, CUT)])
    case_with(project, "none found", [], looked_for=[bleeding])
    case_with(project, "nobody looked", [])
    case_with(project, "only events", [(0, 3, bleeding)], [])
    guessed = make_case(project, "a model's guess")
    segments = segments_of(guessed, SPANS)
    content = timelines.Content(segments, segments, events_of(guessed, [(0, 50, bleeding)], confidence=0.6))
    review.submit(guessed, surgeon, timelines.save_edit(guessed, surgeon, content, base=None)[0])

    report = api.get(f"/api/cases/{a.pk}/report/").data
    assert [(row["name"], row["value"], row["others"]) for row in report["events"]] == [
        *[("Bleeding: count", 2, 2), ("Bleeding: total time", 17, 2), ("Leak: count", 1, 0), ("Leak: first at", 8, 0)],
        *[("View: count", 1, 0), ("View: first at", 100, 0)],
    ]
    fluency = figures(api, a)[0]
    assert fluency["Adverse events"]["value"] == 3  # the label and the event at 10 s are one bleed
    assert fluency["Mean time to control one"]["value"] == 10
    assert [card["title"] for card in report["moments"]][1:] == [
        *("Leak", "Bleeding, controlled in 0:10", "Bleeding, controlled in 0:10", "View")
    ]
    assert chart(api, project, "events")[0][:3] == ["Bleeding: count", "count", "3"]
    assert chart(api, project, "events", unreviewed=True)[0][2] == "4"
    assert b"Leak: first at" in api.get(f"/cases/{a.pk}/report/").content


def test_a_project_may_have_events_and_no_labels(db):
    project = make_project(paths=[])
    api = api_client(make_member(project))
    case = case_with(project, "a", [(1, 2, add_types(project, Bleeding="range")["Bleeding"])], [])
    assert search(api, project, flag="adverse_event") == [("a", 1, 2)]
    assert figures(api, case)[0]["Adverse events"]["value"] == 1
    for url in (f"/cases/{case.pk}/report/", f"/projects/{project.pk}/dashboard/"):
        assert b"Bleeding: count" in api.get(url).content
