import csv
import io

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotations import detection, events, exports, packing, review, timelines
from annotations.models import PackedTimeline
from annotations.segments import SECOND, Event, EventCheck, union
from annotations.taxonomy import event_types
from annotations.taxonomy.lookup import Taxonomy
from tests.factories import api_client, make_case, make_member, make_project, segments_of, spans_of

SETUP, CLOSURE = "Setup.Scope.No Action", "Closure.Suturing.Stitching"


class Bench:
    """A case of two one-minute parts. Events are (start, end, name) and perhaps a confidence, in case seconds."""

    def __init__(self):
        self.project = make_project()
        self.case = make_case(self.project, "One")
        self.parts = list(self.case.parts.all())
        self.surgeon = make_member(self.project, "surgeon")
        self.client = api_client(self.surgeon)
        for name, kind in [("Bleeding", "range"), ("Smoke", "range"), ("Clip", "point")]:
            event_types.add(self.taxonomy, name, kind)
        self.ids = dict(self.project.event_types.values_list("name", "pk"))

    @property
    def taxonomy(self):
        return Taxonomy(self.project)

    def made(self, struct, rows):
        return [
            struct(
                self.parts[start // 60].pk,
                start % 60 * SECOND,
                (start % 60 + end - start) * SECOND,
                self.ids[name],
                *rest,
            )
            for start, end, name, *rest in rows
        ]

    def told(self, spans):
        layout, names = self.case.layout(), {pk: name for name, pk in self.ids.items()}
        return [(layout.start(each) / SECOND, layout.end(each) / SECOND, names[each.type]) for each in spans]

    def shown(self):
        self.case.refresh_from_db()
        return self.told(timelines.current_events(self.case, self.taxonomy))

    def taught(self):
        self.case.refresh_from_db()
        return tuple(map(self.told, review.trusted_events(self.case, self.taxonomy)))

    def save(self, marked=None, checks=None, spans=((0, 120, SETUP),), **fields):
        self.case.refresh_from_db()
        body = {"base": self.case.current_revision_id, "segments": segments_of(self.case, spans)}
        body |= {} if marked is None else {"events": self.made(Event, marked)}
        body |= {} if checks is None else {"event_checks": self.made(EventCheck, checks)}
        return self.client.post(f"/api/cases/{self.case.pk}/revisions/", msgspec.to_builtins(body | fields))

    def prelabel(self, marked, label=SETUP):
        segments = segments_of(self.case, [(0, 120, label)])
        return timelines.save_prelabel(self.case, "Model 1", segments, self.made(Event, marked))

    def imported(self, marked=(), checks=(), spans=()):
        segments = segments_of(self.case, spans)
        by_part = {each.part: [other for other in segments if other.part == each.part] for each in segments}
        lanes = {"events": self.made(Event, marked), "event_checks": self.made(EventCheck, checks)}
        return timelines.save_import(
            self.case, timelines.IMPORTED, by_part, self.taxonomy, author=None, note="Jane Roe.json", **lanes
        )

    def decide(self, decision):
        self.case.refresh_from_db()
        decision(self.case, self.surgeon, self.case.current_revision)

    def searched(self):
        rows = packing.unpack([PackedTimeline.objects.get(case=self.case).events], packing.EVENT)
        return sorted(self.told(Event(*row[:4]) for row in rows.tolist()))


@pytest.fixture
def bench(db):
    return Bench()


def test_an_admin_manages_event_types(bench):
    admin, url = api_client(make_member(bench.project, "admin")), f"/api/projects/{bench.project.pk}/event-types/"
    listed = [(each["name"], each["key"], each["adverse_event"]) for each in bench.client.get(url).data]
    assert listed == [("Out of body", "X", False), ("Bleeding", "A", True), ("Smoke", "D", False), ("Clip", "E", False)]
    for wrong, cause in [
        ({"name": " out OF  body"}, "already means"),
        ({"name": "Fog", "key": "a"}, "taken by “Bleeding”"),
        ({"name": "Fog", "key": "J"}, "free keys are A, D"),
        ({"name": "Fog", "colour": "red"}, "colour"),
        ({"name": "Fog\x07"}, "needs a name"),
    ]:
        assert cause in admin.post(url, wrong).data["detail"]
    fog = admin.post(url, {"name": "Fog", "out_of_body": True}).data
    assert (fog["kind"], fog["key"], fog["out_of_body"]) == ("range", "F", False)

    smoke, built_in = (f"/api/event-types/{bench.ids[name]}/" for name in ("Smoke", "Out of body"))
    assert admin.patch(smoke, {"name": "Haze", "key": "shift + h"}).data["key"] == "Shift+H"
    assert event_types.find(bench.taxonomy, "SMOKE").name == "Haze"
    refused = [admin.patch(smoke, {"kind": "point"}), admin.patch(built_in, {"name": "Away"}), admin.delete(built_in)]
    assert [reply.status_code for reply in refused] == [400] * 3

    earlier = bench.save([(1, 2, "Smoke")]).data["id"]
    assert "marked in One" in admin.delete(smoke).data["detail"]
    bench.save([(1, 2, "Smoke", 0.5)], [(0, 9, "Smoke")])
    assert admin.delete(smoke).status_code == 204
    assert bench.client.get(f"/api/revisions/{earlier}/").data["events"] == bench.shown() == []
    assert bench.save([(1, 2, "Smoke", 0.5), (3, 3, "Clip")], [(0, 9, "Smoke")]).status_code == 201  # a stale page
    assert "reload the page" in bench.save([(1, 2, "Smoke")]).data["detail"]
    assert bench.project.log.filter(kind="deleted", text__contains="The event type Haze").exists()


def test_events_are_saved_with_the_revision_and_outlast_a_client_that_knows_none(bench):
    marked = [(70, 70, "Clip"), (5, 20, "Bleeding"), (10, 30, "Bleeding", 0.5), (30, 40, "Bleeding"), (5, 9, "Smoke")]
    first = bench.save(marked, [(0, 30, "Smoke"), (20, 60, "Smoke")])
    expected = [(5, 30, "Bleeding"), (5, 9, "Smoke"), (30, 40, "Bleeding"), (70, 70, "Clip")]
    assert bench.shown() == expected
    assert bench.searched() == sorted(expected)
    assert bench.save(marked, [(0, 60, "Smoke")]).status_code == 200

    relabelled = bench.save(spans=[(0, 120, CLOSURE)]).data
    assert (relabelled["events"], relabelled["event_checks"]) == (first.data["events"], first.data["event_checks"])
    stale = bench.save([], base=first.data["id"])
    assert (stale.status_code, stale.data["current"]["events"]) == (409, first.data["events"])
    for wrong, cause in [((1, 2, "Clip"), "is a point"), ((1, 1, "Smoke"), "is a range"), ((2, 1, "Clip"), "point")]:
        assert cause in bench.save([wrong]).data["detail"]
    assert bench.shown() == expected


def test_events_follow_their_parts_and_wait_past_the_end_of_a_short_video(bench):
    bench.save([(20, 50, "Bleeding"), (55, 55, "Clip"), (61, 62, "Smoke")], [(0, 60, "Smoke")])
    first = bench.case.parts.filter(pk=bench.parts[0].pk)
    first.update(duration_us=30 * SECOND)
    assert bench.shown() == [(20, 30, "Bleeding"), (31, 32, "Smoke")]
    assert bench.save(spans=[(0, 9, CLOSURE)]).status_code == 201
    first.update(duration_us=60 * SECOND, position=2)
    assert bench.shown() == [(1, 2, "Smoke"), (80, 110, "Bleeding"), (115, 115, "Clip")]
    assert [row[1:3] for row in bench.case.current_revision.event_check_rows] == [[0, 60 * SECOND]]


def test_absence_counts_only_where_someone_looked(bench):
    marked, checks = [(5, 9, "Bleeding"), (20, 30, "Out of body")], [(0, 10, "Clip")]
    bench.save(marked, checks)
    assert bench.taught() == ([], [])
    bench.decide(review.approve)
    looked = [(0, 60, "Bleeding"), (0, 10, "Clip"), (20, 30, "Out of body"), (60, 120, "Bleeding")]
    assert bench.taught() == (marked, looked)

    bench.save([*marked, (1, 2, "Smoke")], checks)
    assert (bench.taught(), bench.case.status) == ((marked, looked), "in_correction")
    assert bench.save(marked, checks).status_code == 200
    assert (bench.searched(), bench.shown(), bench.case.status) == (marked, marked, "approved")


def test_a_model_fills_in_around_people(bench):
    bench.save([(5, 9, "Bleeding")], spans=[])
    bench.prelabel([(1, 2, "Bleeding", 0.9), (61, 62, "Bleeding", 0.9), (3, 4, "Smoke", 0.8)])
    filled = [(3, 4, "Smoke"), (5, 9, "Bleeding"), (61, 62, "Bleeding")]
    assert (bench.shown(), len(spans_of(bench.case))) == (filled, 2)
    bench.prelabel([(7, 8, "Smoke", 0.8)], CLOSURE)
    assert (bench.shown(), spans_of(bench.case)[0][2]) == ([(5, 9, "Bleeding"), (7, 8, "Smoke")], CLOSURE)
    bench.imported(spans=[(0, 60, SETUP)])
    bench.prelabel([(9, 10, "Smoke", 0.8)], CLOSURE)
    assert bench.shown() == [(5, 9, "Bleeding"), (7, 8, "Smoke")]
    assert spans_of(bench.case) == [(0, 60, SETUP), (60, 120, CLOSURE)]


def test_a_model_leaves_labels_that_a_person_changed_without_saying_so(bench):
    bench.prelabel([(1, 2, "Smoke", 0.5)])
    bench.save(spans=[(0, 50, SETUP)])
    bench.prelabel([], CLOSURE)
    assert spans_of(bench.case) == [(0, 50, SETUP)]


def test_marking_an_event_does_not_push_out_a_prelabel_that_has_just_arrived(bench):
    bench.prelabel([])
    assert bench.save([(5, 9, "Bleeding")], spans=[], base=None).status_code == 409


def test_imports_replace_their_own_lanes_and_never_a_persons(bench):
    bench.imported(spans=[(0, 120, SETUP)])
    lanes = [(5, 9, "Bleeding"), (61, 62, "Smoke", 0.5)], [(0, 60, "Bleeding"), (0, 60, "Out of body")]
    assert bench.imported(*lanes)
    assert bench.imported(*lanes) is None
    bench.imported(spans=[(0, 120, CLOSURE)])
    assert bench.taught() == ([(5, 9, "Bleeding")], [(0, 60, "Bleeding")])

    bench.save([(1, 2, "Smoke")], [], spans=[(0, 120, CLOSURE)])
    bench.imported([(6, 7, "Bleeding"), (8, 9, "Smoke"), (3, 3, "Clip")])
    assert bench.shown() == [(1, 2, "Smoke"), (3, 3, "Clip")]
    history = bench.client.get(f"/api/cases/{bench.case.pk}/revisions/").data
    assert {each["note"] for each in history} == {"", "Events were imported."}
    bench.decide(review.submit)
    bench.decide(review.send_back)  # which was the person's edit, and not the import
    assert len(bench.taught()[0]) == 3


def test_importing_only_events_keeps_a_prelabel_and_does_not_revive_what_was_sent_back(bench):
    bench.prelabel([(1, 2, "Smoke", 0.5)])
    bench.imported([(5, 9, "Bleeding")])
    assert (bench.shown(), len(spans_of(bench.case))) == ([(1, 2, "Smoke"), (5, 9, "Bleeding")], 2)

    bench.case = make_case(bench.project)
    bench.parts = list(bench.case.parts.all())
    bench.imported(spans=[(0, 120, SETUP)])
    bench.decide(review.submit)
    bench.decide(review.send_back)
    bench.imported([(5, 9, "Bleeding")])
    assert bench.taught() == ([], [])


def test_people_overrule_the_detector_only_where_they_checked(bench):
    def table(client):
        text = client.get(f"/api/cases/{bench.case.pk}/export/events/").content.decode()
        return [",".join(row) for row in csv.reader(io.StringIO(text))]

    detection.store(bench.parts[1], [(10 * SECOND, 30 * SECOND, 0.9), (40 * SECOND, 50 * SECOND, 0.7)])
    assert bench.shown() == bench.searched() == [(70, 90, "Out of body"), (100, 110, "Out of body")]
    assert exports.export(bench.project, [], "events").count("One,VID002.mp4") == 2

    bench.save([(3, 3, "Clip"), (105, 115, "Out of body")], [(60, 80, "Out of body"), (60, 120, "Smoke")])
    assert table(bench.client) == [
        "case,part,start,end,part_start,part_end,event,confidence",
        "One,Part 1,3,3,3,3,Clip,",
        "One,Part 2,80,90,20,30,Out of body,0.9",
        "One,Part 2,100,115,40,55,Out of body,",
    ]
    assert len(bench.client.get(f"/api/cases/{bench.case.pk}/workspace/").data["detected_out_of_body"]) == 2
    assert len(bench.client.get(f"/api/cases/{bench.case.pk}/events/").data["events"]) == 3

    admin, url = api_client(make_member(bench.project, "admin")), f"/api/projects/{bench.project.pk}/"
    assert admin.put(url, {"name": "From an older client"}).data["detects_out_of_body"]
    admin.patch(url, {"detects_out_of_body": False})
    assert bench.shown() == bench.searched() == [(3, 3, "Clip"), (105, 115, "Out of body")]
    assert bench.project.log.filter(text__endswith="out-of-body detection to off").exists()
    admin.patch(url, {"detects_out_of_body": True})
    assert len(bench.searched()) == 3
    assert table(admin)[1].startswith("One,VID001.mp4,")


@given(st.lists(st.tuples(*[st.integers(0, 1)] * 2, *[st.integers(0, 12)] * 2, st.sampled_from([None, 0.5]))))
def test_tidying_keeps_what_each_lane_covers(rows):
    given = [Event(part, start, start + length + 1, type_id, sure) for part, type_id, start, length, sure in rows]
    tidied = events.tidy(given)
    assert events.tidy(tidied) == tidied
    for type_id in (0, 1):
        lane = events.of_type(tidied, type_id)
        assert union(lane) == union(events.of_type(given, type_id))
        assert sum(each.duration_us for each in lane) == sum(each.duration_us for each in union(lane))
