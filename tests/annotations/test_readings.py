from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import to_builtins

from annotations import consensus, dealing, readings, review, timelines
from annotations.content import Content, validated
from annotations.errors import Refusal
from annotations.models import Revision, Status
from annotations.segments import SECOND, Event, EventCheck, Segment, subtract
from annotations.taxonomy.lookup import Taxonomy
from indexer.cases.deletion import delete_case
from indexer.labels.deletion import delete_labels
from indexer.privacy.visibility import Visibility
from tests.factories import api_client, make_case, make_member, make_project, segments_of, spans_of, store_prelabel

IDLE, CUT = "Setup.Scope.No Action", "Dissection.Mucosal Dissection.Dissection"
BLEEDING, STITCHING = "Dissection.Mucosal Dissection.Bleeding", "Closure.Suturing.Stitching"
HERS = [(0, 20, IDLE), (20, 50, CUT), (50, 120, STITCHING)]
HIS = [(0, 21, IDLE), (21, 40, CUT), (40, 50, BLEEDING), (50, 120, STITCHING)]


class Bench:
    def __init__(self):
        self.project = project = make_project()
        self.ann, self.bob = make_member(project, username="ann"), make_member(project, username="bob")
        self.surgeon, self.case = make_member(project, "surgeon"), make_case(project)

    def ask(self, user, method, path, /, **data):
        return getattr(api_client(user), method)(f"/api/cases/{self.case.pk}/{path}/", data or None)

    def review(self, user):
        return self.ask(user, "get", "review").data

    def save(self, user, spans, **more):
        segments = to_builtins(segments_of(self.case, spans))
        return self.ask(user, "post", "revisions", **{"base": self.review(user)["revision"], **more}, segments=segments)

    def decide(self, user, deed):
        return self.ask(user, "post", deed, revision=self.review(user)["revision"])

    def hand_in(self, user, spans):
        assert self.save(user, spans).status_code == 201
        return self.decide(user, "submit").data


@pytest.fixture
def bench(db):
    return Bench()


def test_two_readings_become_what_they_agree_on_for_an_impartial_surgeon_to_settle(bench):
    case, ann, surgeon, reading_surgeon = bench.case, bench.ann, bench.surgeon, make_member(bench.project, "surgeon")
    started = bench.ask(surgeon, "post", "readers", readers=[ann.pk, reading_surgeon.pk])
    assert started.data["status"] == "blind"
    assert (list(readings.to_read(ann)), list(review.unassigned(ann))) == ([case], [])
    assert "only its two readers" in bench.save(surgeon, HERS).data["detail"]
    assert bench.ask(surgeon, "post", "assign", user=ann.pk).status_code == 400
    with pytest.raises(Refusal, match="read blind"):
        timelines.save_import(
            case, "Imported", {1: segments_of(case, HIS)}, Taxonomy(case.project), author=None, note=""
        )
    bench.hand_in(ann, HERS)
    with pytest.raises(Refusal, match="a blind reading refers"):
        delete_labels(bench.project, "Closure")

    timelines.reopen(case, "A part was added.")
    assert list(readings.to_read(ann)) == [case]
    hers = bench.decide(ann, "submit").data["revision"]
    assert bench.decide(reading_surgeon, "submit").status_code == 400
    assert bench.hand_in(reading_surgeon, HIS)["status"] == "to_settle"
    assert spans_of(case) == [(0, 20.5, IDLE), (20.5, 40, CUT), (50, 60, STITCHING), (60, 120, STITCHING)]
    assert (list(readings.to_settle(surgeon)), list(readings.to_settle(reading_surgeon))) == ([case], [])
    assert "is over" in bench.save(ann, HIS, base=hers).data["detail"]
    for refused in (bench.save(ann, HERS), bench.decide(ann, "submit"), bench.decide(reading_surgeon, "approve")):
        assert "who did not read it" in refused.data["detail"]

    for deed in ("submit", "approve"):
        assert "The first is at 0:40." in bench.decide(surgeon, deed).data["detail"]
    assert bench.save(surgeon, HIS).status_code == 201
    assert list(readings.to_settle(surgeon)) == [case]
    assert bench.decide(surgeon, "approve").data["status"] == "approved"
    case.refresh_from_db()
    assert spans_of(case, case.trusted_revision)[:3] == HIS[:3]
    progress = api_client(surgeon).get(f"/projects/{bench.project.pk}/progress/").text
    assert f"ann and {reading_surgeon}" in progress


def test_a_reader_who_leaves_is_replaced_and_a_reading_can_be_given_up(bench):
    case, ann, bob, surgeon = bench.case, bench.ann, bench.bob, bench.surgeon
    store_prelabel(case, HERS)
    readings.start(case, surgeon, with_prelabel=True)
    left = bench.save(bob, HIS).data["id"]
    bob.memberships.all().delete()
    assert (list(readings.short_of_a_reader(surgeon)), list(readings.short_of_a_reader(ann))) == ([case], [])
    assert "already" in bench.ask(surgeon, "put", "readers", leaving=bob.pk, reader=ann.pk).data["detail"]
    assert bench.ask(surgeon, "put", "readers", leaving=bob.pk, reader=surgeon.pk).data["can"]["edit"]
    assert bench.ask(surgeon, "put", "readers", leaving=bob.pk, reader=surgeon.pk).status_code == 409
    assert not readings.short_of_a_reader(surgeon)
    assert api_client(surgeon).get(f"/api/revisions/{left}/").status_code == 404

    assert bench.decide(ann, "submit").status_code == 200  # the pre-label, as it is
    state = bench.ask(surgeon, "delete", "readers").data
    assert (state["status"], state["assignee"]["id"], state["readings"]) == ("in_correction", ann.pk, [])
    assert spans_of(case)[:2] == HERS[:2]
    assert spans_of(case, Revision.objects.get(pk=left))[:3] == HIS[:3]
    assert "cannot be read blind" in bench.ask(surgeon, "post", "readers").data["detail"]


def test_the_chosen_share_of_new_cases_gets_two_readers_and_is_deleted_whole(bench):
    project, admin = bench.project, make_member(bench.project, "admin")
    assert api_client(admin).patch(f"/api/projects/{project.pk}/", {"blind_share": 101}).status_code == 400
    assert api_client(admin).patch(f"/api/projects/{project.pk}/", {"blind_share": 40}).status_code == 200
    project.refresh_from_db()
    cy, cases = make_member(project), []
    for _ in range(9):
        dealing.deal(case := make_case(project))
        cases += [case] * (case.status == Status.BLIND)
    assert len(cases) == 4
    assert sorted(readings.to_read(user).count() for user in (bench.ann, bench.bob, cy)) == [2, 3, 3]

    bench.case = cases[0]
    for spans in (HERS, HIS):
        assert bench.save(bench.ann, spans).status_code == 201
    delete_case(cases[0], admin, cases[0].name)
    assert not Revision.with_private.exists()


def test_the_only_surgeon_settles_a_case_that_they_have_read(bench):
    readings.start(bench.case, None, [bench.ann, bench.surgeon])
    bench.hand_in(bench.ann, HERS)
    assert bench.hand_in(bench.surgeon, HIS)["can"]["approve"]
    assert list(readings.to_settle(bench.surgeon)) == [bench.case]


def test_events_need_both_readers_but_one_is_enough_to_hide_video(bench):
    project, layout, part = bench.project, bench.case.layout(), bench.case.parts.first().pk
    smoke, clip = (project.event_types.create(name=kind, kind=kind, colour="#111111").pk for kind in ("range", "point"))
    outside = project.event_types.get(out_of_body=True).pk

    def marked(*events):
        found = [Event(part, round(start * SECOND), round(end * SECOND), kind) for start, end, kind in events]
        return Content([], [], found, [EventCheck(part, 0, 60 * SECOND, kind) for kind in (smoke, outside)])

    one = marked((1, 5, smoke), (10, 10, clip), (20, 20, clip), (30, 40, outside), (50, 55, smoke))
    other, taxonomy = marked((2, 9, smoke), (11, 11, clip)), Taxonomy(project)
    both = consensus.with_out_of_body(consensus.agreed(one, other, layout, taxonomy), [one, other], taxonomy)
    assert set(both.events) == set(marked((1.5, 5, smoke), (10.5, 10.5, clip), (30, 40, outside)).events)
    checks = [(each.start_us // SECOND, each.end_us // SECOND, each.type) for each in both.event_checks]
    assert checks == [(0, 5, smoke), (9, 50, smoke), (10, 11, clip), (55, 60, smoke)]
    assert sorted(each.start_us // SECOND for each in consensus.unsettled(one, other, both, taxonomy)) == [5, 20, 50]


@pytest.mark.parametrize("ending", ["given up", "replaced"])
def test_out_of_body_marks_outlast_the_reading_that_made_them(bench, ending):
    case, part, outside = bench.case, bench.case.parts.first().pk, bench.project.event_types.get(out_of_body=True).pk
    bench.project.labels.filter(pk=Taxonomy(bench.project).find(tuple(BLEEDING.split("."))).pk).update(out_of_body=True)
    readings.start(case, None, [bench.ann, bench.bob])
    bench.save(bench.bob, HIS, events=[{"part": part, "start_us": 0, "end_us": 5 * SECOND, "type": outside}])
    bench.hand_in(bench.ann, HERS)
    if ending == "replaced":
        readings.replace_reader(case, bench.surgeon, bench.bob, bench.surgeon)
        bench.hand_in(bench.surgeon, HERS)
    else:
        readings.give_up(case, bench.surgeon)
    assert spans_of(case)[:2] == HERS[:2]
    marked = Visibility(case).testimony.marked
    assert [(each.start_us / SECOND, each.end_us / SECOND) for each in marked] == [(0, 5), (40, 50)]


def test_the_consensus_is_valid_and_departs_from_a_reader_only_by_the_tolerance(bench):
    layout, taxonomy = bench.case.layout(), Taxonomy(bench.project)
    labels, step = [None, *list(taxonomy.labels)[:2]], SECOND // 2

    @st.composite
    def contents(draw):
        segments = []
        for part in layout.durations:
            times = sorted(draw(st.sets(st.integers(0, 16), max_size=7)))
            for start, end in pairwise(times):
                if label := draw(st.sampled_from(labels)):
                    segments.append(Segment(part, start * step, end * step, label))
        return Content(segments)

    def of_label(content, label):
        return [segment for segment in content.segments if segment.label == label]

    @settings(max_examples=60)
    @given(contents(), contents())
    def check(one, other):
        both = consensus.agreed(one, other, layout, taxonomy)
        assert validated(both, layout, taxonomy) == both
        assert consensus.agreed(one, one, layout, taxonomy).segments == one.segments
        for label in labels[1:]:
            mine, theirs, kept = (of_label(each, label) for each in (one, other, both))
            assert subtract(subtract(mine, subtract(mine, theirs)), kept) == []
            assert subtract(kept, [*mine, *theirs]) == []
            for side in (mine, theirs):
                assert all(span.duration_us <= consensus.TOLERANCE_US for span in subtract(kept, side))

    check()
