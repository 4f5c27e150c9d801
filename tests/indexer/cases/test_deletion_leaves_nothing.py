"""No copy of a deleted case stays: after a crash, among the uploads, or inside the database's files."""

import io
import json
import random
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from annotations.models import Case, Comment
from indexer.home import Home
from indexer.ingest import uploads
from indexer.models import Removal, Upload
from indexer.operations import housekeeping
from indexer.operations.doctor import examine
from indexer.storage import files, removal, sqlite
from tests.factories import api_client, make_case, make_member, numbered_video, run_queued_jobs, task

pytestmark = pytest.mark.django_db(transaction=True)
on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="It reads SQLite's files.")


@pytest.fixture(autouse=True)
def home(settings, tmp_path):
    video(0), video(1)  # cached for other tests, so not made in this home
    settings.HOME = Home(tmp_path / "home")
    return settings.HOME


@pytest.fixture
def user(project):
    return make_member(project, "admin")


@pytest.fixture
def send(project, user):
    """Uploads files, and imports them, or makes a dry run of that."""

    def send(contents, **request):
        sent = [uploads.begin(project, user, name, len(content), "") for name, content in contents.items()]
        for upload, content in zip(sent, contents.values(), strict=True):
            uploads.append(upload, 0, [content])
        api_client(user).post(
            f"/api/projects/{project.pk}/imports/", {"uploads": [each.pk for each in sent], **request}
        )
        run_queued_jobs()
        assert not project.jobs.exclude(state="succeeded").exists()

    return send


@pytest.fixture
def case(send):
    send({"a.mp4": video(0)}, choices={"case": "op"})
    return Case.objects.get()


def video(tag):
    return numbered_video(2, tag).read_bytes()


def delete(admin, case):
    assert admin.post(f"/api/cases/{case.pk}/delete/", {"name": case.name}).status_code == 200


def delete_and_die(admin, case, monkeypatch):
    with monkeypatch.context() as dead:
        dead.setattr(removal, "finish", lambda: None)
        delete(admin, case)


def pictures(home):
    return files.on_disk(home.uploads) + files.on_disk(home.playback)


def database_bytes():
    file = Path(connection.settings_dict["NAME"])
    return b"".join(each.read_bytes() for each in file.parent.glob(f"{file.name}*") if not each.name.endswith("-shm"))


def test_a_deletion_that_dies_after_its_commit_is_in_no_backup_and_is_finished(
    home, admin, case, monkeypatch, tmp_path
):
    delete_and_die(admin, case, monkeypatch)
    assert pictures(home)
    call_command("backup", tmp_path / "backup")
    assert files.on_disk(tmp_path / "backup/files/uploads") == []
    Removal.objects.update(created_at=timezone.now() - timedelta(days=1))
    assert not examine("Deletions").ok

    housekeeping.tidy_home()
    assert [*home.uploads.iterdir(), *home.playback.iterdir()] == []
    assert examine("Deletions").ok


def test_finishing_late_spares_a_video_that_was_added_again(home, admin, case, send, monkeypatch):
    delete_and_die(admin, case, monkeypatch)
    with monkeypatch.context() as dead:
        dead.setattr(removal, "finish", lambda: None)
        send({"a.mp4": video(0)}, choices={"case": "again"})
    housekeeping.tidy_home()
    added = Case.objects.get().parts.get().video
    assert files.on_disk(home.uploads) == [added.path]
    assert files.on_disk(home.playback / added.sha256)


def test_copies_that_were_left_at_the_dry_run_go_and_other_uploads_stay(home, project, admin, user, case, send):
    with ZipFile(both := io.BytesIO(), "w") as archive:
        archive.writestr("op/a.mp4", video(0))
        archive.writestr("other/a.mp4", video(1))
    lookalike = video(0)[:-1] + b"?"
    export = json.dumps([task("a.mp4", [(0, 2, "A")])]).encode()
    send({"a.mp4": video(0), "export.json": export}, choices={"case": "op"}, preview=True)
    send({"renamed/b.mp4": video(0), "other/a.mp4": video(1)}, preview=True)
    send({"both.zip": both.getvalue()}, preview=True)
    uploads.append(uploads.begin(project, user, "a.mp4", len(video(0)), ""), 0, [video(0)[:999]])
    uploads.append(uploads.begin(project, user, "lookalike/a.mp4", len(lookalike), ""), 0, [lookalike])

    delete(admin, case)
    assert [upload.name for upload in Upload.objects.all()] == ["other/a.mp4", "lookalike/a.mp4"]
    assert set(files.on_disk(home.uploads)) == {upload.path for upload in Upload.objects.all()}


@on_sqlite
def test_its_text_leaves_sqlites_files(project, admin, user):
    cases = [make_case(project, durations=[2]) for _ in range(2)]
    parts, chance = [case.parts.get() for case in cases], random.Random(0)
    for _ in range(300):
        part = chance.choice(parts)
        Comment.objects.create(part=part, author=user, start_us=0, text=f"Patient{part.pk}:" * chance.randint(1, 30))
    delete(admin, cases[0])
    assert [f"Patient{part.pk}:".encode() in database_bytes() for part in parts] == [False, True]


@on_sqlite
def test_and_does_so_later_if_a_backup_is_reading_them(project, admin, monkeypatch):
    monkeypatch.setattr(sqlite, "PATIENCE_MS", 0)
    case = make_case(project)
    Case.objects.update(surgeon="Dr Unusual")
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM annotations_case").fetchall()
        delete(admin, case)
        assert b"Dr Unusual" in database_bytes()
    housekeeping.tidy_home()
    assert b"Dr Unusual" not in database_bytes()
