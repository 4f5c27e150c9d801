import io
import subprocess
from datetime import timedelta

import av
import numpy as np
import pytest
from django.utils import timezone
from PIL import Image

from annotations import review
from annotations.errors import Refusal
from annotations.segments import SECOND
from annotations.taxonomy.editing import add_label
from annotations.taxonomy.lookup import Taxonomy
from indexer.forecasting.seconds import CaseSeconds
from indexer.media.sources import examine
from indexer.models import Download
from indexer.privacy.visibility import Visibility
from indexer.sharing import cutting, downloads
from indexer.sharing.jobs import CUT as CUT_JOB
from tests.factories import (
    api_client,
    edit,
    frame_number,
    make_case,
    make_member,
    make_project,
    numbered_video,
    run_queued_jobs,
    store_prelabel,
    watch,
)
from tests.indexer.library.helpers import BLEED, CUT, INSERT, OUTSIDE, frames, import_labels, imported_case

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def case(project):
    """Two parts of 8 s. With the margin, 5 s to 10 s is hidden."""
    return imported_case(
        project, [(0, 7, CUT), (7, 8, OUTSIDE), (8, 16, BLEED)], name="Patient 7", durations=[8, 8], video=True
    )


def cut(api, url, **options):
    reply = api.post(url, options)
    assert reply.status_code == 202, reply.data
    run_queued_jobs()
    return f"/api/downloads/{reply.data['id']}/"


def fetch(api, download):
    reply = api.get(f"{download}file/")
    assert reply.status_code == 200, reply.data
    return reply.getvalue()


def unchecked(case):
    case.refresh_from_db()
    layout = case.layout()
    spans = Visibility(case).unchecked(layout.between(0, layout.duration_us))
    return [(layout.start(span) / SECOND, layout.end(span) / SECOND) for span in spans]


def test_a_download_has_the_right_frames_across_a_join_and_none_out_of_body(api, case):
    download = cut(api, f"/api/cases/{case.pk}/cut/", start=4.04, end=11)
    expected = [(0, index) for index in range(101, 125)] + [None] * 125 + [(1, index) for index in range(50, 75)]
    assert frames(fetch(api, download)) == expected
    assert api.get(download).data["blanked"] == [{"start_us": 960_000, "end_us": 5_960_000}]
    assert [
        (entry.kind, "Patient 7 0:04 to 0:11" in entry.text) for entry in case.project.log.exclude(kind="started")
    ] == [("downloaded", True)]


def test_no_sound_metadata_or_name_leaves(project, api, tmp_path):
    source = tmp_path / "SECRET.mp4"
    inputs = ["-i", numbered_video(4), "-f", "lavfi", "-i", "sine=d=4", "-c:v", "copy"]
    tags = [
        "-metadata",
        "title=SECRET",
        "-metadata:s:v",
        "handler_name=SECRET",
        "-metadata",
        "creation_time=2020-01-02",
    ]
    subprocess.run(["ffmpeg", "-v", "error", *inputs, *tags, source], check=True)
    case = imported_case(project, [(0, 4, CUT)], name="SECRET", durations=[4])
    video = examine(source)
    video.part = case.parts.get()
    video.save()

    reply = api.get(cut(api, f"/api/cases/{case.pk}/cut/", start=1, end=2) + "file/")
    content = reply.getvalue()
    assert b"SECRET" not in content + reply.serialize_headers()
    with av.open(io.BytesIO(content)) as container:
        assert not container.streams.audio
        assert not container.streams.subtitles
        assert set(container.metadata) == {"major_brand", "minor_version", "compatible_brands"}


def test_a_collection_becomes_chapters_in_its_order_with_captions(project, api, case):
    title = "a=b;\\ <i>é</i>\n[CHAPTER]"
    for clip in ({"start": 0, "end": 1, "title": title}, {"start": 2, "end": 3}, {"start": 12, "end": 14}):
        collection = api.post(f"/api/cases/{case.pk}/collect/", {**clip, "name": "Teaching"}).data
    _, second, third = (f"/api/clips/{clip['id']}/" for clip in collection["clips"])
    assert api_client(make_member(project)).delete(second).status_code == 403
    assert (api.delete(second).status_code, api.patch(third, {"position": 0}).status_code) == (204, 200)

    content = fetch(api, cut(api, f"/api/collections/{collection['id']}/cut/", captions=True))
    assert frames(content) == [(1, index) for index in range(100, 150)] + [(0, index) for index in range(25)]
    with av.open(io.BytesIO(content)) as container:
        chapters = [(each["start"] * each["time_base"], each["metadata"]["title"]) for each in container.chapters()]
        captions = [bytes(packet)[2:].decode() for packet in container.demux(subtitles=0) if packet.size > 2]
    assert [(start, text.split()[-1]) for start, text in chapters] == [(0, "Bleeding"), (2, "[CHAPTER]")]
    assert chapters[1][1] == title
    assert captions == ["Dissection / Mucosal / Bleeding", "Dissection / Mucosal / Cutting"]
    assert api.get(collection["url"]).text.count("data-step=") == 2


def test_a_clip_stays_on_its_picture_when_parts_are_reordered(api, case):
    collection = api.post(f"/api/cases/{case.pk}/collect/", {"start": 12, "end": 12.04, "name": "A"}).data
    case.parts.filter(position=0).update(position=2)
    assert frames(fetch(api, cut(api, f"/api/collections/{collection['id']}/cut/"))) == [(1, 100)]


def test_a_highlight_reel_shows_no_moment_twice(api, case):
    shown = [each for each in frames(fetch(api, cut(api, f"/api/cases/{case.pk}/cut-highlights/"))) if each]
    assert shown == [(0, index) for index in range(125)] + [(1, index) for index in range(50, 200)]


def test_unchecked_video_leaves_only_after_its_owner_has_looked_and_confirmed(project, api, admin):
    case = make_case(project, durations=[4], video=True)
    store_prelabel(case, [(0, 4, CUT)])
    download = cut(api, f"/api/cases/{case.pk}/cut/", start=1, end=2)
    assert api.get(download).data["unchecked"] == [{"start_us": 0, "end_us": SECOND}]
    assert "Look at it, and confirm" in api.get(f"{download}file/").data["detail"]
    assert "preview first" in api.post(f"{download}confirm/").data["detail"]
    previewed = api.get(f"{download}preview/").getvalue()
    assert api.post(f"{download}confirm/").data["state"] == "ready"
    assert admin.get(f"{download}file/").status_code == 404
    assert fetch(api, download) == previewed
    assert [entry.kind for entry in project.log.exclude(kind="started")] == ["downloaded", "confirmed", "previewed"]
    assert "Confirmed" in admin.get(f"/projects/{project.pk}/log/").text


def test_a_file_does_not_leave_once_more_of_it_is_flagged(api, case, surgeon):
    download = cut(api, f"/api/cases/{case.pk}/cut/", start=0, end=1)
    edit(case, surgeon, [(0, 8, OUTSIDE)])
    for step in ("file", "preview"):
        assert "Cut it again" in api.get(f"{download}{step}/").data["detail"]
    assert frames(fetch(api, cut(api, f"{download}cut/"))) == [None] * 25


def test_asking_twice_cuts_once(project, api, admin, case):
    def ask(client=api, **options):
        return client.post(f"/api/cases/{case.pk}/cut/", {"start": 0, "end": 1, **options}).data["id"]

    first = ask()
    assert ask() == first
    run_queued_jobs()
    assert ask() == first
    assert project.jobs.filter(kind="cut").count() == 1
    assert len({first, ask(end=2), ask(captions=True), ask(admin)}) == 4


def test_a_cancelled_download_can_be_asked_for_again(api, case):
    first = api.post(f"/api/cases/{case.pk}/cut/", {"start": 0, "end": 1}).data
    api.post(f"/api/jobs/{first['job']}/cancel/")
    again, twice = (api.post(f"/api/downloads/{first['id']}/cut/").data["id"] for _ in range(2))
    assert first["id"] != again == twice


def test_a_stale_link_says_what_became_of_the_file(api, case):
    link = f"/api/downloads/{api.post(f'/api/cases/{case.pk}/cut/', {'start': 0, 'end': 1}).data['id']}/file/"
    assert "still being cut" in api.get(link).data["detail"]
    run_queued_jobs()
    Download.objects.get().file.unlink()
    assert "has no file. Cut it again" in api.get(link).data["detail"]
    downloads.discard(Download.objects.all())
    assert "kept for a week" in api.get(link).data["detail"]


def test_old_downloads_are_removed_but_stay_in_the_log(api, case):
    fetch(api, cut(api, f"/api/cases/{case.pk}/cut/", start=0, end=0.1))
    old = Download.objects.get().file
    Download.objects.update(created_at=timezone.now() - timedelta(days=8))
    cut(api, f"/api/cases/{case.pk}/cut/", start=0, end=0.1)
    downloads.discard_expired()
    assert (old.exists(), Download.objects.count(), case.project.log.filter(kind="downloaded").count()) == (False, 1, 1)


@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [
        (5, 5, "end after it starts"),
        (20_000, 20_001, "case ends at"),
        (0, 15_000, "at most 4 hours"),
        (0, 1, "no video"),
    ],
)
def test_a_download_that_cannot_be_made_is_refused_at_once(project, api, start, end, cause):
    case = make_case(project, durations=[15_000])
    assert cause in api.post(f"/api/cases/{case.pk}/cut/", {"start": start, "end": end}).data["detail"]
    assert not Download.objects.exists()


def test_gaps_and_phases_without_an_out_of_body_label_are_unchecked(project, surgeon):
    case = imported_case(project, [(0, 2, INSERT), (2, 4, CUT), (5, 8, CUT)], durations=[8], video=True)
    assert unchecked(case) == [(0, 2), (4, 5)]
    review.approve(case, surgeon, edit(case, surgeon, [(0, 8, CUT)]))
    assert unchecked(case) == [(0, 2), (4, 5)]
    watch(case, surgeon)
    assert unchecked(case) == []
    review.send_back(case, surgeon, case.current_revision)
    assert unchecked(case) == [(0, 8)]


def test_labels_from_before_there_was_an_out_of_body_label_check_nothing():
    project = make_project(paths=[("Clipping",)])
    case = imported_case(project, [(0, 9, "Clipping")], durations=[9])
    assert unchecked(case) == [(0, 9)]
    add_label(project, "Out of Body")
    assert unchecked(case) == [(0, 9)]
    assert unchecked(import_labels(make_case(project, durations=[9]), [(0, 9, "Clipping")])) == []


def test_a_download_follows_the_order_and_lead_ins_and_blanks_what_they_reach(api, case):
    for start, lead_in in ((0.08, 5), (10.08, 0)):
        clip = {"start": start, "end": start + 0.08, "lead_in": lead_in, "name": "Teaching"}
        collection = api.post(f"/api/cases/{case.pk}/collect/", clip).data
    url, second = f"/api/collections/{collection['id']}/cut/", f"/api/clips/{collection['clips'][1]['id']}/"
    api.patch(second, {"after": None})
    earlier = api.post(url).data["id"]
    api.patch(second, {"lead_in": 0.16})
    download = cut(api, url)
    assert api.get(download).data["id"] != earlier
    expected = [None] * 2 + [(1, index) for index in range(50, 54)] + [(0, index) for index in range(4)]
    assert frames(fetch(api, download)) == expected


def test_stills_and_playlists_follow_the_flag(api, case, surgeon):
    def still(seconds):
        reply = api.get(f"/api/cases/{case.pk}/still/", {"t": seconds})
        if reply["Content-Type"] == "image/jpeg":
            return frame_number(np.array(Image.open(io.BytesIO(reply.content)).convert("L")))
        return reply.text.split("</text>")[0].split(">")[-1]

    assert [still(t) for t in (1, 5, 9.9, 10, 99)] == [25, "Out of body", "Out of body", 50, "No video"]
    pieces = api.get(f"/api/cases/{case.pk}/playlist/", {"start": 4, "end": 11}).json()["pieces"]
    assert [(each["start_us"], each["end_us"]) for each in pieces if each["url"]] == [(4e6, 5e6), (2.04e6, 3e6)]
    revision = edit(case, surgeon, [(0, 1, OUTSIDE), (1, 16, CUT)])
    assert [still(1), still(7)] == ["Out of body", "Out of body"]
    review.approve(case, surgeon, revision)
    assert still(7) == 175


def test_the_editors_thumbnails_follow_the_flag(api, case):
    part = api.get(f"/api/cases/{case.pk}/workspace/").data["parts"][0]
    sheet = part["thumbnails"]
    picture = np.array(Image.open(io.BytesIO(api.get(sheet["url"]).content)).convert("L"))
    tiles = [
        tile for row in np.split(picture, len(picture) // sheet["height"]) for tile in np.hsplit(row, sheet["columns"])
    ]
    shown = [frame_number(tile) for tile in tiles if tile.mean() > 20]
    assert len(shown) > 2
    assert max(shown) < 125


def test_a_file_with_old_labels_in_its_words_must_be_cut_again(api, surgeon, case):
    plain, captioned = (cut(api, f"/api/cases/{case.pk}/cut/", start=0, end=3, captions=on) for on in (False, True))
    edit(case, surgeon, [(0, 1, BLEED), (1, 7, CUT), (7, 8, OUTSIDE), (8, 16, BLEED)])
    assert [api.get(each).data["state"] == "outdated" for each in (plain, captioned)] == [False, True]


def test_the_preview_generator_keeps_the_same_margin(case):
    showable = CaseSeconds(case, case.current_revision, Taxonomy(case.project)).showable
    assert np.flatnonzero(~showable).tolist() == [5, 6, 7, 8, 9]


def test_a_download_that_is_discarded_while_it_is_cut_leaves_no_file(api, case):
    api.post(f"/api/cases/{case.pk}/cut/", {"start": 0, "end": 1})
    download = Download.objects.get()
    with pytest.raises(Refusal, match="has been deleted"):
        cutting.run(download.job, CUT_JOB.options_of(download.job), lambda *_: downloads.discard_all_of(case))
    assert not download.file.exists()
