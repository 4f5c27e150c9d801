import io
import subprocess
import threading
from importlib import import_module

import numpy as np
import pytest
from django.apps import apps
from PIL import Image

from annotations.errors import Refusal
from indexer.media import ffmpeg, pieces
from indexer.media.playback import Playback
from indexer.media.rehearsal import rehearse_conversion
from indexer.media.sources import examine, verified_path
from indexer.models import Video
from inference.progress import silent
from inference.video.probing import probe
from tests.factories import (
    api_client,
    frame_number,
    make_case,
    make_member,
    make_project,
    numbered_video,
    run_queued_jobs,
)

pytestmark = pytest.mark.django_db


def content(reply):
    return reply.getvalue()


@pytest.fixture
def video():
    return make_case(make_project(), durations=[12], video=True).parts.get().video


@pytest.fixture
def client(video):
    return api_client(make_member(video.part.case.project))


@pytest.mark.parametrize(
    ("asked", "expected"), [("10-99", slice(10, 100)), ("500-", slice(500, None)), ("-20", slice(-20, None))]
)
def test_ranges(client, video, asked, expected):
    reply = client.get(f"/api/parts/{video.pk}/video/", headers={"Range": f"bytes={asked}", "Accept": "video/*"})
    assert (reply.status_code, content(reply)) == (206, video.path.read_bytes()[expected])
    assert reply["Cache-Control"] == "private, no-store"


def test_a_range_past_the_end_is_refused(client, video):
    assert client.get(f"/api/parts/{video.pk}/video/", headers={"Range": "bytes=99999999-"}).status_code == 416


def test_each_thumbnail_shows_its_own_interval(client, video):
    sheet = client.get(f"/api/cases/{video.part.case_id}/workspace/").data["parts"][0]["thumbnails"]
    picture = np.array(Image.open(io.BytesIO(content(client.get(sheet["url"])))).convert("L"))
    for index in range(sheet["count"]):
        row, column = divmod(index, sheet["columns"])
        tile = picture[row * sheet["height"] :, column * sheet["width"] :][: sheet["height"], : sheet["width"]]
        assert frame_number(tile) * 40_000 == pytest.approx(index * sheet["interval_us"], abs=sheet["interval_us"])


def test_a_source_that_changed_is_not_used(scopeline, tmp_path):
    file = tmp_path / "a.mp4"
    file.write_bytes(numbered_video(1).read_bytes())
    scopeline("ingest", file)
    file.touch()
    assert verified_path(Video.objects.get()) == file
    file.write_bytes(numbered_video(2).read_bytes())
    with pytest.raises(Refusal, match="has changed"):
        verified_path(Video.objects.get())


def part_with(file):
    video = examine(file)
    video.part = make_case(make_project(), durations=[2]).parts.get()
    video.save()
    return video


def test_a_source_that_was_overwritten_is_not_played_or_cut(tmp_path):
    file = tmp_path / "a.mp4"
    file.write_bytes(numbered_video(2).read_bytes())
    video = part_with(file)
    client, case = api_client(make_member(video.part.case.project)), f"/api/cases/{video.part.case_id}"
    file.write_bytes(numbered_video(3, tag=1).read_bytes())

    reply = client.get(f"/api/parts/{video.pk}/video/")
    assert (reply.status_code, "has changed" in reply.data["detail"]) == (404, True)
    assert "No video" in client.get(f"{case}/still/", {"t": 1}).text
    assert [each["url"] for each in client.get(f"{case}/playlist/", {"start": 0, "end": 1}).json()["pieces"]] == [None]
    download = client.post(f"{case}/cut/", {"start": 0, "end": 1}).data
    run_queued_jobs()
    assert "has changed" in client.get(f"/api/jobs/{download['job']}/").data["message"]

    file.write_bytes(numbered_video(2).read_bytes())
    assert content(client.get(f"/api/parts/{video.pk}/video/")) == file.read_bytes()


@pytest.mark.parametrize(
    ("name", "groups", "is_kept"), [("a.mp4", "open", False), ("a.mkv", "open", False), ("a.mkv", "closed", True)]
)
def test_what_the_first_release_gave_to_browsers_is_judged_again(tmp_path, name, groups, is_kept):
    encoding = f"open-gop={int(groups == 'open')}:keyint=12:b-adapt=0:scenecut=0"
    command = ["ffmpeg", "-v", "error", "-i", numbered_video(2), "-x264-params", encoding, tmp_path / name]
    subprocess.run(command, check=True)
    video = part_with(tmp_path / name)
    video.info = {fact: value for fact, value in video.info.items() if not fact.startswith("has_")}
    video.save()
    if (file := Playback(video).file) != video.path:
        file.parent.mkdir(exist_ok=True)
        ffmpeg.remux(video.path, file, probe(video.path), lambda _: None)
    client, url = api_client(make_member(video.part.case.project)), f"/api/parts/{video.pk}/video/"
    before = content(client.get(url))
    assert before == file.read_bytes()

    import_module("indexer.migrations.0003_judge_playback_again").queue_playback(apps, None)
    run_queued_jobs()
    (tmp_path / "after.mp4").write_bytes(after := content(client.get(url)))
    assert not probe(tmp_path / "after.mp4").has_open_keyframes
    assert (after == before) == is_kept


def test_pieces_and_frames_are_bounded_and_last_only_until_the_copy_is_made(tmp_path, monkeypatch):
    subprocess.run(["ffmpeg", "-v", "error", "-i", numbered_video(2), "-c:v", "mpeg4", tmp_path / "a.avi"], check=True)
    video = part_with(tmp_path / "a.avi")
    client, url = api_client(make_member(video.part.case.project)), f"/api/parts/{video.pk}/video/"
    playback = Playback(video)

    def offered():
        return client.get(f"/api/cases/{video.part.case_id}/workspace/").data["parts"][0]["piece_us"]

    assert offered() == 4_000_000
    assert frame_number(np.array(Image.open(io.BytesIO(content(client.get(url, {"frame": 37})))).convert("L"))) == 37
    queries = ["piece=0", "piece=1", "frame=50", "piece=-1", "frame=x", ""]
    assert [client.get(f"{url}?{query}").status_code for query in queries] == [200, 404, 404, 400, 400, 404]
    with monkeypatch.context() as patched:
        patched.setattr(pieces, "_admitted", threading.Semaphore(0))
        assert [client.get(f"{url}?{query}").status_code for query in ("piece=0", "frame=0")] == [200, 503]
        patched.setattr(pieces, "MOST_PIXELS", 320 * 180 * 100)
        assert (offered(), client.get(url, {"frame": 0}).status_code) == (None, 404)

    playback.make_playable(silent)
    assert (offered(), list(playback.pieces_folder.iterdir())) == (None, [])


def test_the_editor_alone_gets_a_copy_of_a_video_that_seeks_slowly(scopeline, tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.media.playback.SLOW_SEEK_PIXELS", 320 * 180 * 50)
    command = ["ffmpeg", "-v", "error", "-i", numbered_video(3), "-sc_threshold", "0", tmp_path / "a.mp4"]
    subprocess.run(command, check=True)
    scopeline("ingest", tmp_path / "a.mp4")
    video = Video.objects.get()
    client = api_client(make_member(video.part.case.project))

    def in_the_editor():
        url = client.get(f"/api/cases/{video.part.case_id}/workspace/").data["parts"][0]["video_url"]
        (tmp_path / "shown.mp4").write_bytes(content(client.get(url)))
        return probe(tmp_path / "shown.mp4")

    assert in_the_editor().most_frames_per_keyframe == 75
    run_queued_jobs()
    assert in_the_editor().most_frames_per_keyframe == 13
    assert content(client.get(f"/api/parts/{video.pk}/video/")) == video.path.read_bytes()


def test_a_rehearsal_finds_an_ffmpeg_that_cannot_convert(tmp_path, monkeypatch):
    rehearse_conversion()
    (tmp_path / "ffmpeg").write_text("#!/bin/sh\necho Unknown encoder >&2\nexit 1\n")
    (tmp_path / "ffmpeg").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    with pytest.raises(Refusal, match=r"Unknown encoder.* Install FFmpeg"):
        rehearse_conversion()
