import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotations.segments import SECOND, Segment, Span
from annotations.taxonomy.editing import add_label, rename
from indexer.features.grid import SampleGrid
from tests.factories import api_client, make_case, make_member, make_project, segments_of, spans_of, store_prelabel

SETUP, CUTTING, CLOSURE = (
    "Setup.Scope.No Action",
    "Dissection.Mucosal Dissection.Dissection",
    "Closure.Suturing.Stitching",
)


@given(st.lists(st.integers(1, 50), min_size=1, max_size=4), st.integers(1, 12), st.randoms())
def test_samples_become_segments_and_the_same_samples_again(durations, interval, random):
    grid = SampleGrid(dict(enumerate(durations)), interval)
    labels = np.array([random.choice([-1, 0, 0, 1]) for _ in range(len(grid))])
    segments = grid.segments(labels, np.ones(len(grid)))
    assert grid.rasterise(segments, {0: 0, 1: 1}).tolist() == labels.tolist()
    assert all(0 <= segment.start_us < segment.end_us <= durations[segment.part] for segment in segments)


@pytest.fixture
def case(db):
    case = make_case(make_project(), durations=[60.4, 60])
    store_prelabel(case, [(0, 30, SETUP), (30, 90.4, CUTTING), (90.4, 121, CLOSURE)])
    return case


@pytest.fixture
def client(case):
    return api_client(make_member(case.project))


def decode_again(client, case, spans, touched):
    part = case.parts.first().pk
    touched = [Span(part, round(start * SECOND), round(end * SECOND)) for start, end in touched]
    content = msgspec.to_builtins({"segments": segments_of(case, spans), "touched": touched})
    reply = client.post(f"/api/cases/{case.pk}/guidance/", content).data
    names = {label.pk: str(label) for label in case.project.labels.all()}
    first_part = [segment for segment in reply["segments"] if segment["part"] == part]
    return [(each["start_us"] / SECOND, each["end_us"] / SECOND, names[each["label"]]) for each in first_part], reply


def test_a_prelabel_has_no_seam_at_a_join(case):
    assert spans_of(case)[1:3] == [(30, 60.4, CUTTING), (60.4, 90.4, CUTTING)]
    before, after = case.current_revision.segment_rows[1:3]
    assert Segment(*before).confidence == Segment(*after).confidence > 0.5


def test_confirming_a_moment_does_not_cut_its_segment(client, case):
    segments, reply = decode_again(client, case, [(0, 30, SETUP), (30, 121, CUTTING)], touched=[(10, 11)])
    assert segments == [(0, 30, SETUP), (30, 60.4, CUTTING)]
    assert reply["confidence"][0]["values"][10] == 100


def test_what_a_person_did_is_kept_to_the_microsecond(client, case):
    add_label(case.project, "Newer than the model")
    mine = [(0, 5, SETUP), (8, 20.25, SETUP), (20.25, 26, "Newer than the model"), (26, 121, CLOSURE)]
    segments, reply = decode_again(client, case, mine, touched=[(5, 8), (20.2, 26)])
    assert segments == [*mine[:3], (26, 30, SETUP), (30, 60.4, CUTTING)]
    assert not any(start <= reply["next"]["start_us"] / SECOND < end for start, end in [(5, 8), (20, 26)])


def test_a_model_keeps_working_after_its_labels_are_merged(client, case):
    rename(case.project, SETUP, CUTTING, merge=True)
    rename(case.project, CUTTING, "Work")
    assert decode_again(client, case, [], touched=[])[0] == [(0, 60.4, "Work")]
    guesses = client.get(f"/api/cases/{case.pk}/suggestions/", {"start_us": 0, "end_us": 80 * SECOND}).data
    assert str(case.project.labels.get(pk=guesses[0]["label"])) == "Work"
    assert guesses[0]["probability"] > 0.9


def test_a_removed_part_is_never_asked_about(client, case):
    doubtful, other = case.parts.all()
    doubtful.delete()
    assert client.get(f"/api/cases/{case.pk}/guidance/").data["next"]["part"] == other.pk


def test_lost_evidence_is_explained(client, case):
    case.current_revision.prelabel.evidence_file.unlink()
    assert "Pre-label the case again" in client.get(f"/api/cases/{case.pk}/guidance/").data["detail"]
