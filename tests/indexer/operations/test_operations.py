import json
import shutil
import socket
from pathlib import Path

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command

from annotations.models import User
from indexer.jobs import workers
from indexer.operations.doctor import examine
from tests.factories import api_client, make_case, make_member, make_project, task, write_case
from tests.servers import wait_until
from tests.sites import Site


def test_a_backup_moves_a_site_to_postgresql_with_identical_timelines_media_and_predictions(tmp_path):
    with Site(tmp_path / "old") as old, Site(tmp_path / "new", embedded=False) as new:
        # Inside the uploads folder, as the browser would have left them.
        uploads = old.home / "uploads"
        old.run(
            "ingest",
            write_case(uploads / "op", [task("a.mp4", [(0, 2.5, "Á"), (2.5, 4, "B")])], {"a.mp4": (4, 1)}),
            "--project=P",
        )
        old.run("train", "--project=P")
        old.run("prelabel", write_case(uploads / "next", videos={"a.mp4": (4, 2)}), "--project=P")
        old.run("backup", tmp_path / "backup")
        new.run("restore", tmp_path / "backup")

        assert new.run("export", "--project=P") == old.run("export", "--project=P")
        assert (new.home / "uploads/op/a.mp4").read_bytes() == (uploads / "op/a.mp4").read_bytes()
        new.run("backup", tmp_path / "again")
        for table in (tmp_path / "backup" / "tables").iterdir():
            rows = [json.loads(line) for line in table.read_text().splitlines()]
            assert [json.loads(line) for line in (tmp_path / "again/tables" / table.name).open()][: len(rows)] == rows

        fresh = write_case(tmp_path / "fresh", videos={"a.mp4": (4, 2)})
        new.run("prelabel", fresh, "--project=P")
        assert new.run("export", "fresh", "--project=P").replace("fresh", "next") == old.run(
            "export", "next", "--project=P"
        )
        with pytest.raises(AssertionError, match="already holds data"):
            new.run("restore", tmp_path / "backup")


def test_doctor_names_what_is_missing(db):
    video = make_case(make_project(), durations=[1], video=True).parts.get().video
    assert examine("Files").ok
    video.location = "/gone/a.mp4"
    video.save()
    workers.check_in("a", "cpu")
    workers.check_in("b", "gpu")
    assert "/gone/a.mp4" in examine("Files").text
    assert "scopeline worker training" in examine("Workers").text


def test_doctor_notices_an_overwritten_video_and_tries_ffmpeg(db, tmp_path, monkeypatch):
    video = make_case(make_project(), durations=[1], video=True).parts.get().video
    (other := tmp_path / "a.mp4").write_bytes(b"another operation")
    video.location = str(other)
    video.save()
    assert "has changed" in examine("Files").text

    assert examine("FFmpeg").ok
    (tmp_path / "ffmpeg").symlink_to(shutil.which("false"))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    assert "Install FFmpeg" in examine("FFmpeg").text


def test_a_full_disk_is_not_ready(db, client, monkeypatch):
    full = shutil.disk_usage(settings.HOME.root)._replace(free=4096)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: full)
    assert [client.get(f"/health/{each}/").status_code for each in ("live", "ready")] == [200, 503]


def test_killing_start_takes_its_children_and_frees_the_port(tmp_path):
    with Site(tmp_path) as site:
        site.start()
        assert site.api("projects")["count"] == 0
        assert site.processes("worker")
        site.process.kill()
        site.process.wait()
        wait_until(lambda: not site.processes("indexer"), seconds=60)
        socket.create_server(("127.0.0.1", int(site.url.rpartition(":")[2]))).close()


def test_health_is_public_and_metrics_are_for_site_admins(db, client):
    project = make_project()
    project.jobs.create(kind="train")
    assert client.get("/health/ready/").json() == {"ready": True}
    assert api_client(make_member(project, "admin")).get("/api/metrics/").status_code == 403
    metrics = api_client(User.objects.create_superuser("site-admin")).get("/api/metrics/").text
    assert 'scopeline_jobs{kind="train",state="queued"} 1.0' in metrics


def test_the_production_set_up_passes_djangos_deployment_checks(tmp_path):
    with Site(tmp_path) as site:
        site.environment["SCOPELINE_BEHIND_HTTPS_PROXY"] = "true"
        del site.environment["PYTHONPATH"]  # its start-up hook would make the home before the command does
        assert "no issues" in site.run("check", "--deploy", "--fail-level=WARNING")
        assert not [file for file in tmp_path.rglob("*") if file.stat().st_mode & 0o077]


def test_a_proxy_is_handed_the_file_only_for_a_member(db, monkeypatch):
    monkeypatch.setattr(settings, "PROXY_FILES_AT", "/files")
    video = make_case(make_project(), durations=[1], video=True).parts.get().video
    url = f"/api/parts/{video.pk}/video/"
    reply = api_client(make_member(video.part.case.project)).get(url)
    assert Path(reply["X-Accel-Redirect"].removeprefix("/files")) == video.path
    assert "X-Accel-Redirect" not in api_client(make_member(make_project())).get(url)


def test_a_port_that_is_taken_is_explained_without_an_error_number(transactional_db):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(CommandError, match=f"port {port}: Address already in use"):
            call_command("start", f"--port={port}")
