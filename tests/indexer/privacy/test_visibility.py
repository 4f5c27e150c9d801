"""What follows from the detectors' findings. The video is drawn, so they are given; test_screening.py finds some."""

import io
from datetime import timedelta

import av
import numpy as np
import pytest
from django.core.management import call_command
from django.db.models import F
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from playwright.sync_api import expect

from annotations import review
from annotations.errors import Refusal
from annotations.models import Project
from annotations.segments import SECOND, Span, intersect
from annotations.taxonomy.lookup import Taxonomy
from indexer.forecasting.seconds import CaseSeconds
from indexer.models import Job, Video, Viewing
from indexer.privacy import findings, screening
from indexer.privacy.visibility import Visibility
from inference.screening import scene
from inference.screening.covers import Box, Cover
from tests.factories import make_case, make_member, run_queued_jobs, store_prelabel, watch
from tests.indexer.library.helpers import CUT, INSERT, frames, import_labels

pytestmark = pytest.mark.django_db(transaction=True)

# In the grey band at the bottom of a numbered video.
LEFT, RIGHT = Box(0.1, 0.75, 0.3, 0.95), Box(0.7, 0.75, 0.9, 0.95)


@pytest.fixture
def case(project):
    """8 s, out of body from 5 s to 6 s, so hidden from 3 s on. There is text on the left for the first second."""
    case = make_case(project, name="Patient 7", durations=[8], video=True)
    with findings.updating(Video.objects.get()) as found:
        found.out_of_body, found.text = [(5 * SECOND, 6 * SECOND, 0.9)], findings.as_rows([Cover(LEFT, 0, SECOND)])
    return case


def hidden(case):
    case.refresh_from_db()
    return [(span.start_us / SECOND, span.end_us / SECOND) for span in Visibility(case).hidden]


def covered(picture):
    """Whether the left and the right box are black."""
    picture = np.array(Image.open(io.BytesIO(picture)).convert("L")) if isinstance(picture, bytes) else picture
    return [picture[box.grown(-0.04, -0.04).pixels(picture)].max() < 40 for box in (LEFT, RIGHT)]


def still(client, case, seconds):
    return client.get(f"/api/cases/{case.pk}/still/", {"t": seconds}).content


def test_findings_hold_in_every_picture_and_what_was_cut_before_a_change_is_withdrawn(project, case, api, admin):
    import_labels(case, [(1, 2, INSERT), (2, 8, CUT)])
    assert [covered(still(api, case, t)) for t in (0.5, 2)] == [[True, False], [False, False]]
    assert b"Out of body" in still(api, case, 3)
    sheet = np.array(Image.open(io.BytesIO(api.get(f"/api/parts/{case.parts.get().pk}/thumbnails/").content)))
    assert (covered(sheet[:90, :160]), sheet[:90, 3 * 160 :].max() < 40) == ([True, False], True)
    seconds = CaseSeconds(case, case.current_revision, Taxonomy(project))
    learned = seconds.case_video(seconds.recording(list(seconds.taxonomy.labels)))
    assert np.flatnonzero(learned.usable).tolist() == [1, 2]
    assert covered(learned.frames([0], (90, 160))[0]) == [True, False]

    download = api.post(f"/api/cases/{case.pk}/cut/", {"start": 2, "end": 4}).data["id"]
    export = admin.post(f"/api/projects/{project.pk}/datasets/", {"format": "video", "case": case.pk}).data["id"]
    run_queued_jobs()
    clip = [(0, index) for index in range(50, 75)] + [None] * 25
    assert frames(api.get(f"/api/downloads/{download}/file/").getvalue()) == clip
    reply = admin.get(f"/api/jobs/{export}/dataset/")
    video = reply.getvalue()
    assert frames(video) == [(0, index) for index in range(75)] + [None] * 125
    assert b"Patient" not in video + reply.serialize_headers()
    with av.open(io.BytesIO(video)) as container:
        chapters = [(each["start"] * each["time_base"], each["metadata"]["title"]) for each in container.chapters()]
        assert covered(next(container.decode(video=0)).to_ndarray(format="gray")) == [True, False]
    assert chapters == [(0, "Unlabelled"), (1, "Setup"), (2, "Dissection")]

    rectangles = f"/api/cases/{case.pk}/rectangles/"
    assert "left before right" in admin.post(rectangles, vars(RIGHT) | {"right": 0.5}).data["detail"]
    added, again = (admin.post(rectangles, vars(RIGHT) | {"every_case": True}).data for _ in range(2))
    admin.post(rectangles, {"kind": "show", "left": 0, "top": 0, "right": 1, "bottom": 1})
    assert (added, covered(still(api, case, 0.5))) == (again, [False, True])
    assert covered(still(api, make_case(project, durations=[8], video=True), 0.5)) == [False, True]
    assert "Cut it again" in api.get(f"/api/downloads/{download}/file/").data["detail"]
    assert "Export again" in admin.get(f"/api/jobs/{export}/dataset/").data["detail"]
    admin.delete(f"/api/rectangles/{added['id']}/")
    assert covered(still(api, case, 0.5)) == [False, False]
    assert "Always covered in every case: 70% to 90% across" in project.log.get(kind="deleted").text


def test_uncovering_takes_a_person_who_had_the_time_to_watch(project, case, api):
    part, outside = case.parts.get().pk, project.event_types.get(out_of_body=True).pk
    stretch, watched = {"part": part, "start_us": 5 * SECOND, "end_us": 6 * SECOND}, f"/api/cases/{case.pk}/watched/"

    def save(events):
        case.refresh_from_db()
        edit = {"base": case.current_revision_id, "segments": [], "touched": [], "events": events}
        reply = api.post(f"/api/cases/{case.pk}/revisions/", edit | {"event_checks": [stretch | {"type": outside}]})
        assert reply.status_code == 201, reply.data

    save([])
    watch(case, make_member(project))  # who has not said that it is inside
    assert api.post(watched, {"spans": [stretch]}).data["spans"] == []
    assert hidden(case) == [(3, 8)]
    Viewing.objects.update(busy_until=timezone.now() - timedelta(seconds=1))
    assert api.post(watched, {"spans": [stretch], "replacements_seen": 1}).status_code == 409
    assert api.post(watched, {"spans": [stretch]}).data["spans"] == [stretch]
    assert hidden(case) == []
    save([{"part": part, "start_us": 0, "end_us": SECOND, "type": outside}])
    assert hidden(case) == [(0, 3)]


def test_what_one_cut_glimpses_is_hidden_everywhere_and_outdates_only_the_other_cuts(case):
    part, cutting, other = case.parts.get().pk, Visibility(case), Visibility(case)
    cutting.add_glimpses(part, [Span(part, SECOND, 2 * SECOND)], [Cover(RIGHT, 0, SECOND)])
    now = Visibility(case)
    assert (hidden(case), [cover.box for cover in now.covers(now.whole[0])]) == ([(1, 2), (3, 8)], [LEFT, RIGHT])
    assert repr(cutting.facts(now.whole)) == repr(now.facts(now.whole)) != repr(other.facts(now.whole))


def test_an_approval_checks_only_what_somebody_played(case, surgeon):
    review.approve(case, surgeon, store_prelabel(case, [(0, 8, CUT)]))
    part, visibility = case.parts.get().pk, Visibility(case)
    assert visibility.unchecked(visibility.whole) == [Span(part, 0, 3 * SECOND)]
    watch(case, surgeon, until=1.75)
    assert Visibility(case).unchecked(visibility.whole) == [Span(part, 2 * SECOND, 3 * SECOND)]


def test_nothing_unscreened_is_shown_and_a_failed_screening_lets_nothing_leave(project, case, api, settings):
    settings.GENERATED_VIDEO = False
    assert (hidden(case), b"Not screened yet" in still(api, case, 0)) == ([(0, 8)], True)
    [piece] = api.get(f"/api/cases/{case.pk}/playlist/", {"start": 0, "end": 1}).json()["pieces"]
    assert (piece["url"], piece["reason"]) == (None, "Not screened yet")

    Video.objects.update(size=F("size") + 1)  # as if its file had changed
    for _ in range(2):
        screening.queue_backlog()
        screening.queue_backlog()
        run_queued_jobs()
    assert project.jobs.get(kind="screen").state == Job.State.FAILED
    assert "Screening failed" in api.get(f"/cases/{case.pk}/details/").text
    download = api.post(f"/api/cases/{case.pk}/cut/", {"start": 0, "end": 1}).data
    run_queued_jobs()
    assert "cannot leave" in api.get(download["url"]).text
    assert api.get(f"/api/downloads/{download['id']}/preview/").status_code == 400


def test_an_export_of_events_says_when_the_detector_has_yet_to_look(project, api, capsys):
    case = make_case(project, name="Op 1", durations=[8], video=True)

    def warnings():
        call_command("export", project=project.name, format="events")
        return [
            "scopeline screen 'Op 1' --project" in capsys.readouterr().err,
            "not fully screened" in api.get(f"/api/cases/{case.pk}/export/events/")["Content-Disposition"],
            "1 case is not screened yet" in api.get(f"/projects/{project.pk}/exports/").text,
        ]

    Project.objects.update(detects_out_of_body=False)
    with findings.updating(Video.objects.get()) as found:
        found.text_version = 1
    assert not any(warnings())
    Project.objects.update(detects_out_of_body=True)
    assert all(warnings())
    with findings.updating(Video.objects.get()) as found:
        found.out_of_body_version = 1
    assert not any(warnings())


def test_a_missing_scene_model_is_named_before_any_video_is_read(project, case, settings, monkeypatch, tmp_path):
    settings.GENERATED_VIDEO = False
    (tmp_path / scene.MODEL.name).mkdir()
    monkeypatch.setenv("SCOPELINE_ENCODERS", str(tmp_path))
    steps = []
    with pytest.raises(Refusal, match=r"cannot leave.\nThe scene model folder .* has no open_clip_model"):
        screening.screen([case], lambda *step: steps.append(step))
    screening.look_first(Video.objects.get(), screening.SPEC, lambda *step: steps.append(step))  # a pre-label goes on
    assert (steps, hidden(case)) == ([], [(0, 8)])


def test_an_admin_drags_a_rectangle_and_sees_it_on_the_still_and_in_the_player(project, case, sign_in):
    page = sign_in(make_member(project, "admin"))
    page.goto(f"/cases/{case.pk}/details/")
    picture = page.locator("#privacy img")
    picture.scroll_into_view_if_needed()
    area = picture.bounding_box()
    page.mouse.move(area["x"] + RIGHT.right * area["width"], area["y"] + RIGHT.bottom * area["height"])
    page.mouse.down()
    page.mouse.move(area["x"] + RIGHT.left * area["width"], area["y"] + RIGHT.top * area["height"])
    page.mouse.up()
    with page.expect_response("**/still/*") as redrawn:
        page.get_by_role("button", name="Add the rectangle").click()
    assert covered(redrawn.value.body()) == [True, True]

    page.goto(f"/cases/{case.pk}/clip/?start=2.2&end=2.4")
    expect(page.locator("canvas.on-show")).to_have_count(1)
    assert covered(page.locator(".screen").screenshot()) == [False, True]


SPANS = st.lists(st.builds(lambda part, at, length: Span(part, at, at + length), *[st.integers(1, 9)] * 3), max_size=5)


@given(SPANS, SPANS)
def test_an_intersection_holds_exactly_the_moments_of_both(one, other):
    def moments(spans):
        return {(span.part, at) for span in spans for at in range(span.start_us, span.end_us)}

    assert moments(intersect(one, other)) == moments(one) & moments(other)
