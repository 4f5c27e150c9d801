"""Files in a real bucket. A second machine is this process with another home."""

import subprocess
import sys
from contextlib import closing
from datetime import timedelta
from threading import Thread
from unittest.mock import Mock

import numpy as np
import pytest
from django.core.management import CommandError
from django.db import connection
from django.utils import timezone

from annotations.errors import Conflict, Refusal, Unavailable
from benchmarks.postgres import free_port
from indexer.forecasting.choosing import current_seconds
from indexer.home import Home
from indexer.ingest import uploads
from indexer.media.playback import Playback
from indexer.media.sources import verified_path
from indexer.models import Job, StoredFile, Upload, Video
from indexer.operations import backups, housekeeping
from indexer.prelabelling.versions import feature_spec
from indexer.storage import feature_cache, files, receivers, s3
from indexer.storage.failures import CheckFailed
from inference.features.cache import save_array
from inference.features.spec import FeatureSpec
from inference.progress import silent
from tests.factories import (
    api_client,
    make_case,
    make_member,
    make_project,
    numbered_video,
    run_queued_jobs,
    store_prelabel,
    task,
    write_case,
)
from tests.indexer.label_studio_sync.hosts import Host
from tests.indexer.media.test_recorders import convert, frames_of
from tests.servers import objects_in


@pytest.fixture
def move_to(settings, make_bucket, transactional_db, tmp_path):
    """Goes to the machine of this name, and returns its home."""
    settings.BUCKET, settings.JOB_SILENCE_SECONDS = make_bucket(), 0

    def move_to(name):
        settings.HOME = Home(tmp_path / name)
        return settings.HOME

    return move_to


@pytest.fixture
def cut_off(settings):
    """Makes the bucket unreachable, and returns the setting that it had."""

    def cut_off():
        before = settings.BUCKET
        settings.BUCKET = before | {"endpoint_url": f"http://127.0.0.1:{free_port()}"}
        return before

    return cut_off


@pytest.fixture
def video(move_to, scopeline, tmp_path):
    """Ingested from a folder by one machine, and now looked at from another."""
    folder = write_case(tmp_path / "op", [task("a.mp4", [(0, 2, "A")])], {"a.mp4": (2, 1)})
    move_to("worker")
    scopeline("ingest", folder)
    run_queued_jobs()
    move_to("web")
    return Video.objects.get()


def write(path, content):
    with files.writing(path) as draft:
        draft.write_bytes(content)
    return path


def test_a_file_that_was_written_again_is_fetched_again(move_to, settings):
    write(move_to("one").models / "m" / "model.json", b"old")
    assert (files.fetch(move_to("two").models / "m") / "model.json").read_bytes() == b"old"
    write(move_to("one").models / "m" / "model.json", b"new")
    housekeeping.tidy_home()
    assert (settings.HOME.models / "m" / "model.json").read_bytes() == b"new"
    assert files.fetch(move_to("two").models / "m" / "model.json").read_bytes() == b"new"
    files.purge()
    assert len(objects_in(settings.BUCKET)) == 1


def test_rough_features_never_pass_for_exact_ones_whatever_readers_and_the_bucket_do(move_to, monkeypatch):
    def update(features, offsets=None):
        with feature_cache.updating("hash", FeatureSpec()) as entry:
            save_array(entry.features_file, np.array([features]))
            save_array(entry.offsets_file, np.array([offsets])) if offsets else entry.offsets_file.unlink()
            files.fetch(feature_cache.entry_of("hash", FeatureSpec()).features_file)  # as a forecast does meanwhile

    def kept():
        with feature_cache.updating("hash", FeatureSpec()) as entry:
            return entry.read().features.item(), entry.read().offsets_us.item()

    def fail_at_the_second(*arguments):
        monkeypatch.setattr(s3, "upload", Mock(side_effect=Unavailable("No answer.")))
        send(*arguments)

    move_to("one")
    update(1, offsets=500)
    send = s3.upload
    monkeypatch.setattr(s3, "upload", fail_at_the_second)
    with pytest.raises(Unavailable):
        update(2, offsets=100)
    monkeypatch.setattr(s3, "upload", send)
    move_to("two")
    assert kept() == (1, 500)
    update(3)
    move_to("one")
    assert kept() == (3, 0)


def test_hevc_plays_in_pieces_on_a_machine_that_lacks_it(move_to, scopeline, cut_off, settings, tmp_path):
    move_to("worker")
    options = "-c:v libx265 -preset ultrafast -x265-params log-level=0"
    scopeline("ingest", convert(numbered_video(5), options, tmp_path / "a.mp4"))
    home, video = move_to("web"), Video.objects.get()
    client, url = api_client(make_member(video.part.case.project)), f"/api/parts/{video.pk}/video/"
    reachable = cut_off()
    assert client.get(url, {"piece": 1}).status_code == 503
    settings.BUCKET = reachable
    (tmp_path / "piece.mp4").write_bytes(piece := client.get(url, {"piece": 1}).getvalue())
    assert frames_of(tmp_path / "piece.mp4") == [(number, 100 + number) for number in range(25)]
    assert (client.get(url, {"frame": 3}).status_code, files.on_disk(home.uploads)) == (200, [])
    move_to("other web")
    assert client.get(url, {"piece": 1}, headers={"Range": "bytes=10-"}).getvalue() == piece[10:]

    move_to("worker")
    Playback(video).make_playable(silent)
    move_to("web")
    files.tidy()
    assert files.on_disk(home.playback) == []


def test_a_causal_pre_label_is_read_on_another_machine_than_made_it(move_to):
    case = make_case(make_project(paths=[("A",), ("B",)]), durations=[3])
    for looked_like in "AB":
        move_to("worker")
        store_prelabel(case, [(0, 3, "A")], causal_spans=[(0, 3, looked_like)])
        move_to("web")
        seconds = current_seconds(case)
        assert str(seconds.taxonomy.labels[seconds.causal.label_ids[1]]) == looked_like


def test_the_cache_drops_what_was_used_longest_ago_but_nothing_in_use_or_unpublished(move_to, settings):
    home, settings.CACHE_BYTES = move_to("one"), 10
    first, second, third = (write(home.features / name, b"12345") for name in "abc")
    (only_copy := home.uploads / "from-before-the-bucket.mp4").write_bytes(bytes(100))
    files.fetch(first)
    files.tidy()
    assert files.on_disk(home.features) == [first, third]

    settings.CACHE_BYTES = 0
    with files.holding():
        files.fetch(second)
        files.tidy()
        assert second.read_bytes() == b"12345"
    files.tidy()
    assert (files.on_disk(home.features), only_copy.exists()) == ([], True)


def test_a_deletion_is_finished_once_the_bucket_answers_again(move_to, cut_off, settings):
    file = write(move_to("one").evidence / "e", b"1")
    reachable = cut_off()
    files.delete(file)
    with pytest.raises(Unavailable):
        files.purge()
    assert not files.exists(file)

    settings.BUCKET = reachable
    StoredFile.objects.update(discard_at=timezone.now() - timedelta(days=1))
    with pytest.raises(CheckFailed, match="1 deleted files are still in it"):
        files.checks()["Bucket"]()
    files.purge()
    assert objects_in(reachable) == []


@pytest.mark.parametrize(
    ("asked", "status", "wanted"),
    [
        ("", 200, slice(None)),
        ("bytes=10-19", 206, slice(10, 20)),
        ("bytes=100-", 206, slice(100, None)),
        ("bytes=-7", 206, slice(-7, None)),
        ("bytes=5-99999999", 206, slice(5, None)),
        ("bytes=99999999-", 416, slice(0)),
        ("frames=1-2", 200, slice(None)),
    ],
)
def test_video_is_served_by_range_without_being_fetched(video, settings, tmp_path, asked, status, wanted):
    client, content = api_client(make_member(video.part.case.project)), (tmp_path / "op" / "a.mp4").read_bytes()
    reply = client.get(f"/api/parts/{video.pk}/video/", headers={"Range": asked})
    assert (reply.status_code, reply.getvalue()) == (status, content[wanted])
    assert int(reply["Content-Length"]) == len(content[wanted])
    assert files.on_disk(settings.HOME.uploads) == []


def test_pages_need_no_bucket_and_what_does_says_that_it_is_unreachable(video, cut_off):
    case = video.part.case
    admin = api_client(make_member(case.project, "admin"))
    cut_off()
    for page in (f"/projects/{case.project_id}/", f"/projects/{case.project_id}/search/", f"/cases/{case.pk}/"):
        assert admin.get(page).status_code == 200
    assert admin.get(f"/api/cases/{case.pk}/workspace/").data["parts"][0]["video_state"] == "ready"
    for reply in (
        admin.get(f"/api/parts/{video.pk}/video/"),
        admin.get(f"/api/cases/{case.pk}/still/?t=1"),
        admin.post(f"/api/cases/{case.pk}/delete/", {"name": case.name}),
    ):
        assert reply.status_code == 503
        assert "Could not connect" in reply.data["detail"]


def test_doctor_notices_what_the_bucket_has_lost(video, settings):
    assert files.checks()["Bucket"]().endswith("holds 2 files")
    objects_in(settings.BUCKET)[0].delete()
    with pytest.raises(CheckFailed, match="It lacks 1 files"):
        files.checks()["Bucket"]()


def test_an_import_adds_nothing_to_the_bucket_if_it_repeats_or_fails(video, scopeline, settings, tmp_path):
    before = {each.key for each in objects_in(settings.BUCKET)}
    assert scopeline("ingest", tmp_path / "op", "--json")["cases"][0]["outcome"] == "unchanged"
    with pytest.raises(CommandError, match="already has a different video"):
        scopeline("ingest", write_case(tmp_path / "other" / "op", videos={"a.mp4": (2, 2)}))
    files.purge()
    assert {each.key for each in objects_in(settings.BUCKET)} == before


def test_a_video_from_label_studio_reaches_other_machines(move_to, scopeline, monkeypatch):
    make_project("P")
    move_to("worker")
    row = {**task("a.mp4", [(0, 1, "A")]), "id": 1, "data": {"video": "/a.mp4"}, "updated_at": "2026-01-01T00:00Z"}
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "secret")
    with Host() as host:
        host.pages["/api/projects/1"] = {"id": 1, "title": "Theatre", "label_config": "<View/>"}
        host.pages["/api/tasks"] = {"total": 1, "tasks": [row]}
        scopeline("connect", f"{host.url}/projects/1")
        scopeline("pull")
    move_to("another worker")
    assert verified_path(Video.objects.get()).read_bytes() == host.pages["/a.mp4"]


def test_an_upload_goes_on_at_another_web_server_and_cannot_be_written_over(move_to, monkeypatch, tmp_path):
    monkeypatch.setattr(receivers, "PIECE_BYTES", 2)
    move_to("web")
    upload = uploads.begin(project := make_project(), make_member(project), "a.mp4", 7, "")

    def stalling():
        yield b"ab"
        move_to("other web")
        uploads.append(upload, 2, [b"cd", b"e"])
        yield b"xx"

    with pytest.raises(Conflict):
        uploads.append(upload, 0, stalling())
    assert uploads.append(upload, files.receiver(upload).offset, [b"fg"]) == 7
    assert uploads.received(upload, move_to("worker").scratch, silent).read_bytes() == b"abcdefg"
    uploads.discard([upload])
    assert not StoredFile.objects.exclude(name=None).exists()


def test_what_a_job_left_on_a_machine_that_died_goes_once_it_has_ended_elsewhere(move_to):
    move_to("worker")
    job = make_project().jobs.create(kind="ingest")
    (left := uploads.workspace(job) / "a.mp4").write_bytes(b"patient video")
    housekeeping.tidy_home()
    assert left.exists()
    Job.objects.update(state=Job.State.SUCCEEDED)
    housekeeping.tidy_home()
    assert not left.parent.exists()


def test_a_home_from_before_the_bucket_loses_nothing_to_an_empty_database(move_to):
    move_to("one")
    (only_copy := uploads.workspace(Job(pk=1, created_at=timezone.now())) / "a.mp4").write_bytes(b"patient video")
    housekeeping.tidy_home()
    assert only_copy.exists()


def test_a_file_that_is_deleted_while_it_is_fetched_does_not_stay(move_to, monkeypatch):
    write(move_to("one").uploads / "a.mp4", b"patient video")
    file, download = move_to("two").uploads / "a.mp4", s3.download

    def download_once_it_is_deleted(*arguments):
        files.delete(file)
        files.tidy()
        download(*arguments)

    monkeypatch.setattr(s3, "download", download_once_it_is_deleted)
    files.fetch(file)
    files.tidy()
    assert not file.exists()


def test_a_piece_that_arrives_as_its_upload_is_discarded_does_not_stay(move_to, monkeypatch):
    move_to("web")
    upload, send = uploads.begin(project := make_project(), make_member(project), "a.mp4", 7, ""), s3.upload

    def discard():
        with closing(connection):
            uploads.discard(Upload.objects.all())

    def send_while_it_is_discarded(*arguments):
        discarding.start()
        discarding.join(1)  # its chance to get in first, which it must not take
        send(*arguments)

    discarding = Thread(target=discard)
    monkeypatch.setattr(s3, "upload", send_while_it_is_discarded)
    uploads.append(upload, 0, [b"ab"])
    discarding.join()
    assert (Upload.objects.count(), StoredFile.objects.exclude(name=None).count()) == (0, 0)


def test_objects_that_the_database_does_not_know_are_reported_and_stop_a_restore(move_to, tmp_path):
    write(move_to("one").uploads / "a.mp4", b"patient video")
    backups.back_up(tmp_path / "backup")
    StoredFile.objects.all().delete()
    with pytest.raises(CheckFailed, match="1 objects that this database does not know"):
        files.checks()["Bucket"]()
    with pytest.raises(Refusal, match="Restore into an empty bucket"):
        backups.restore(tmp_path / "backup")


def test_a_fine_tuned_model_s_features_have_one_name_on_every_machine(move_to):
    move_to("trainer")
    version = make_project().model_versions.create(number=1, fine_tuned=True, label_ids=[], scores={})
    write(version.folder / "encoder" / "model.safetensors", b"weights")
    write(version.folder / "model.json", b'{"preprocessing": {}, "fine_tuned": true}')
    key = feature_spec(version).key
    move_to("web")
    assert feature_spec(version).key == key


def test_a_bucket_without_keys_is_refused_before_boto3_could_look_for_some(monkeypatch):
    monkeypatch.setenv("SCOPELINE_S3_BUCKET", "videos")
    done = subprocess.run([sys.executable, "-c", "import indexer.settings"], capture_output=True, text=True)
    assert "also set SCOPELINE_S3_ENDPOINT, SCOPELINE_S3_ACCESS_KEY, SCOPELINE_S3_SECRET_KEY" in done.stderr
