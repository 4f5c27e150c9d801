from itertools import groupby

import msgspec
import numpy as np
import pytest
from django.db.models import F
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from annotations.models import Status
from annotations.segments import SECOND, Segment, Span
from annotations.taxonomy.editing import add_label, rename
from indexer.editor import glances, sources
from indexer.features.grid import SampleGrid
from indexer.models import Video
from inference.features.spec import FeatureSpec
from inference.guidance import sections
from tests.factories import (
    api_client,
    edit,
    make_case,
    make_member,
    make_project,
    segments_of,
    spans_of,
    store_prelabel,
)

SETUP, CUTTING, CLOSURE = (
    "Setup.Scope.No Action",
    "Dissection.Mucosal Dissection.Dissection",
    "Closure.Suturing.Stitching",
)
BLEEDING = "Dissection.Mucosal Dissection.Bleeding"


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
    known = case.current_revision.prelabel.model.label_ids
    by_model = [replace(each, confidence=0.5 if each.label in known else None) for each in segments_of(case, spans)]
    content = msgspec.to_builtins({"segments": by_model, "touched": touched})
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


class Sitting:
    """A client that keeps what the editor keeps, and a person who knows each second's label."""

    def __init__(self, client, case, truth):
        self.client, self.case, self.url = client, case, f"/api/cases/{case.pk}/guidance/"
        self.ids = {str(label): label.pk for label in case.project.labels.all()}
        self.truth = [self.ids[name] for name in truth]
        revision = client.get(f"/api/cases/{case.pk}/workspace/").data["revision"]
        self.reply = {"segments": revision["segments"] if revision else [], "touched": []}

    def post(self, **more):
        response = self.client.post(self.url, {key: self.reply[key] for key in ("segments", "touched")} | more)
        assert response.status_code == 200, response.data
        self.reply = response.data
        return self.reply

    def keep(self, screen, answers):
        return self.client.post(self.url.replace("guidance", "glances"), {"screen": screen, "glances": answers})

    def answer(self, **more):
        screen = self.reply["strip"] or self.reply["page"]
        stills = screen.get("stills") or screen["tiles"]
        answers = [
            still | {"label": self.truth[still["start_us"] // SECOND], "level": screen["level"]} for still in stills
        ]
        return self.post(answers=answers, **more)

    def finish(self, **more):
        for _ in range(25):
            if self.answer(**more)["finish"]["done"]:
                return
        pytest.fail("The questions never ended.")

    def labels(self):
        segments = msgspec.convert(self.reply["segments"], list[Segment])
        return SampleGrid(self.case.layout().durations, SECOND).rasterise(
            segments, {pk: pk for pk in self.ids.values()}
        )


def filmed(settings, scenes):
    """A case with cached features, in which equal scenes look alike."""
    case = make_case(make_project(), durations=[1], video=True)
    case.parts.update(duration_us=len(scenes) * SECOND)
    file = FeatureSpec().cache_file(settings.HOME.features, case.parts.get().video.sha256)
    file.parent.mkdir(parents=True, exist_ok=True)
    np.save(file, np.random.default_rng(0).normal(np.eye(8)[scenes], 0.05).astype(np.float16))
    for cache in (sources.looks, sources.proposed, sources.blank_sections):
        cache.cache_clear()  # other tests have given this video other features
    return case


@pytest.mark.parametrize("model", [True, False])
@pytest.mark.parametrize(
    "longest_section", [600, 215]
)  # the second puts a seam between a mistaken change and the true one
def test_the_tour_leads_to_the_truth_and_ends(db, settings, monkeypatch, model, longest_section):
    monkeypatch.setattr(sections, "LONGEST", longest_section)
    truth = [SETUP] * 130 + [CUTTING] * 300 + [CLOSURE] * 170
    case = filmed(settings, np.repeat([0, 1, 2], [130, 300, 170]))
    if model:
        store_prelabel(case, [(0, 200, SETUP), (200, 400, CUTTING), (400, 600, CLOSURE)], strength=0.1)
    sitting = Sitting(api_client(make_member(case.project)), case, truth)
    first = sitting.post(screen="tour")
    assert not first["finish"]["done"]
    assert model or [span["start_us"] for span in first["proposed"]].count(130 * SECOND) == 1
    sitting.finish(screen="tour")
    assert [segment["label"] for segment in sitting.reply["segments"]] == [label for label, _ in groupby(sitting.truth)]
    assert (sitting.labels() != sitting.truth).sum() <= 3
    assert sitting.reply["finish"]["wrong_us"] < first["finish"]["wrong_us"] / 4
    assert sum(span["end_us"] - span["start_us"] for span in sitting.reply["touched"]) < 200 * SECOND


def test_a_fix_teaches_its_look_alikes_but_not_where_a_person_has_been(db, settings):
    scenes = np.repeat([0, 1, 0, 1, 0, 1, 2, 3] * 2, 10)
    case = filmed(settings, scenes)
    store_prelabel(case, [(0, 60, CUTTING), (60, 80, SETUP), (80, 140, CUTTING), (140, 160, BLEEDING)], strength=0.3)
    sitting, part = Sitting(api_client(make_member(case.project)), case, []), case.parts.get().pk
    fix, checked = ({"part": part, "start_us": at * SECOND, "end_us": (at + 10) * SECOND} for at in (10, 50))
    sitting.post(answers=[fix | {"label": sitting.ids[BLEEDING], "level": 2}], touched=[checked], relabel=False)
    before = sitting.labels()
    sitting.post(fix=[fix])
    changed = np.flatnonzero(sitting.labels() != before)
    assert set(sitting.labels()[changed]) == {sitting.ids[BLEEDING]}
    assert set(scenes[changed]) == {1}
    assert set(changed // 10) == {3, 9, 11, 13}

    page = sitting.post(screen="grid", relabel=False)["page"]
    assert {tile["label"] for tile in page["tiles"]} == {page["label"]}
    assert all(tile["stretch"]["start_us"] <= tile["start_us"] < tile["stretch"]["end_us"] for tile in page["tiles"])


def test_a_glance_checks_nothing_and_a_label_set_by_hand_stays(client, case):
    sitting, part = Sitting(client, case, []), case.parts.first().pk
    sitting.reply["segments"][0] |= {"label": sitting.ids[CUTTING], "confidence": None}
    glance = {"part": part, "start_us": 50 * SECOND, "end_us": 51 * SECOND, "label": sitting.ids[CLOSURE], "level": 0}
    reply = sitting.post(answers=[glance])
    assert (reply["glances"], reply["touched"]) == ([glance], [])
    assert sitting.labels()[[0, 29, 50]].tolist() == [sitting.ids[name] for name in (CUTTING, CUTTING, CLOSURE)]
    for wrong in ({"label": 0}, {"part": 0}, {"end_us": 0}):
        refused = client.post(sitting.url, {"segments": [], "answers": [glance | wrong]})
        assert "does not fit" in refused.data["detail"]
        assert "does not fit" in sitting.keep("first", [glance | wrong]).data["detail"]


def test_glances_guide_a_second_person_until_they_are_undone_or_the_video_is_replaced(db, settings):
    case = filmed(settings, np.zeros(100, dtype=int))
    store_prelabel(case, [(0, 100, CUTTING)])
    first, second = (Sitting(api_client(make_member(case.project)), case, []) for _ in range(2))
    still = {"part": case.parts.get().pk, "start_us": 50 * SECOND, "end_us": 51 * SECOND, "level": 0}

    def label_for_the_second():
        second.post()
        return second.labels()[50]

    for screen, name in [("one", SETUP), ("two", CLOSURE), ("two", CLOSURE)]:
        first.keep(screen, [still | {"label": first.ids[name]}])
    second.keep("two", [])  # not theirs to undo
    assert label_for_the_second() == first.ids[CLOSURE]
    first.keep("two", [])
    assert label_for_the_second() == first.ids[SETUP]
    case.project.cases.update(status=Status.BLIND)
    assert [
        len(glances.of(case.project.cases.get(), each.user)) for each in case.project.memberships.order_by("pk")
    ] == [1, 0]
    case.project.cases.update(status=Status.PRELABELLED)
    Video.objects.update(sha256="another")
    assert label_for_the_second() == first.ids[CUTTING]


def test_an_answer_with_a_label_that_the_model_lacks_is_no_sliver(client, case):
    new = add_label(case.project, "Newer than the model").pk
    sitting, part = Sitting(client, case, []), case.parts.first().pk
    labels = {4: sitting.ids[SETUP], 11: new, 15: new, 22: sitting.ids[SETUP]}
    answers = [
        {"part": part, "start_us": at * SECOND, "end_us": (at + 1) * SECOND, "label": label, "level": 2}
        for at, label in labels.items()
    ]
    sitting.post(answers=answers)
    assert np.flatnonzero(sitting.labels() == new).tolist() == list(range(8, 19))


def test_the_usual_order_comes_from_the_other_trusted_cases(client, case):
    for names in ([SETUP, CUTTING, CLOSURE], [SETUP, CUTTING, SETUP, CLOSURE], [SETUP, CLOSURE, CUTTING]):
        other = make_case(case.project)
        edit(other, make_member(case.project), [(10 * at, 10 * at + 10, name) for at, name in enumerate(names)])
        case.project.cases.filter(pk=other.pk).update(trusted_revision=F("current_revision"))
    usual_order, ids = client.get(f"/api/cases/{case.pk}/usual-order/").json(), Sitting(client, case, []).ids
    assert usual_order["phases"] == ["Setup", "Dissection", "Closure"]
    assert sorted(usual_order["orders"]) == [["Setup", "Closure"], ["Setup", "Dissection"]]
    assert usual_order["next"][str(ids[CUTTING])] == [ids[SETUP], ids[CLOSURE]]
    assert usual_order["common"][0] == ids[SETUP]
