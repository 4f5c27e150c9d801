"""One watcher, look by look, on a clock that the test moves."""

import io
import os
import shutil
import time
from threading import Event
from types import SimpleNamespace

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command
from django.utils import timezone

from annotations import dealing
from annotations.models import Project
from indexer.cases.deletion import delete_case
from indexer.ingest import folders
from indexer.models import Video, WatchedFolder
from indexer.watching import filing, setting_up
from indexer.watching.watcher import Watcher
from tests.dicom import TELLTALES, write_dicom
from tests.factories import api_client, make_member, make_project, numbered_video
from tests.indexer.watching.recorder import cases_of, record, recording


class Theatre:
    def __init__(self, share):
        self.project, self.share, self.now = make_project("P"), share, 0.0
        self.admin = make_member(self.project, "admin")
        share.mkdir()
        folders.allow(self.project, str(share))
        self.watch(path=str(share), grouping="times")

    def watch(self, **settings):
        self.watcher = Watcher(setting_up.watch(self.project, **settings))

    def restart(self):
        self.watcher = Watcher(self.folder)

    def look(self, after=0):
        self.now += after
        return self.watcher.look()

    def settle(self):
        for after in (1000, 31, 1):
            self.look(after)
        return cases_of(self.project)

    @property
    def folder(self):
        return WatchedFolder.objects.get()

    @property
    def not_taken(self):
        return {each.name: each.reason for each in self.folder.not_taken}


@pytest.fixture
def theatre(transactional_db, tmp_path, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: theatre.now, thread_time=time.thread_time)
    monkeypatch.setattr("indexer.watching.watcher.time", clock)
    copies = set(settings.HOME.uploads.glob("watched-*/*"))
    yield (theatre := Theatre(tmp_path / "share"))
    assert set(settings.HOME.uploads.glob("watched-*/*")) - copies == {video.path for video in Video.objects.all()}


def everything_stored():
    call_command("dumpdata", "indexer", "annotations", stdout=(rows := io.StringIO()))
    return rows.getvalue()


def test_parts_that_grow_pause_move_and_come_late(theatre):
    share, reader = theatre.share, make_member(theatre.project)
    dealing.set_turn(theatre.project, reader.pk, takes_turns=True)
    for until in (0.3, 0.6, 1):
        record(share / "VID001.ts", 1, until=until, minute=until)
        theatre.look(20)
        assert not theatre.project.cases.exists()
    record(share / "VID003.ts", 3, until=0.5, minute=2)
    theatre.look(20), theatre.look(20), theatre.look(1)
    assert cases_of(theatre.project) == {"Study-0001": [1]}
    assert not theatre.project.cases.get().assignee  # while its next part is in sight
    assert theatre.settle() == {"Study-0001": [1, None]}
    assert theatre.project.cases.get().assignee == reader

    theatre.project.cases.update(assignee=None)
    record(share / "VID003.ts", 3, minute=3)
    record(share / "VID004.ts", 4, minute=50)
    theatre.restart()
    assert theatre.settle() == {"Study-0001": [1, 3], "Study-0002": [4]}
    record(share / "VID002.ts", 2, minute=51)
    (share / "old").mkdir()
    (share / "VID004.ts").rename(share / "old" / "renamed.ts")
    assert theatre.settle() == {"Study-0001": [1, 2, 3], "Study-0002": [4]}
    assert not theatre.project.cases.get(name="Study-0001").assignee  # it is dealt only once

    (share / "VID001.ts").unlink()
    record(share / "VID001.ts", 5, minute=8)
    assert theatre.settle() == {"Study-0001": [1, 2, 3], "Study-0002": [4], "Study-0003": [5]}


def test_a_deleted_case_stays_deleted_and_leaves_no_name(theatre):
    theatre.watch(grouping="folders")
    patient = theatre.share / "Featherstone 99887766"
    record(patient / "videos" / "Featherstone b.ts", 2, until=0.5, minute=300)
    record(patient / "Featherstone a.ts", 1, minute=0)
    assert theatre.settle() == {"Study-0001": [1, None]}
    delete_case(theatre.project.cases.get(), theatre.admin, "Study-0001")
    record(patient / "videos" / "Featherstone b.ts", 2, minute=301)
    record(theatre.share / "next" / "a.ts", 4, minute=302)
    theatre.restart()
    assert theatre.settle() == {"Study-0002": [4]}
    assert theatre.folder.notes == ["1 file: the video was taken before, and has been deleted from Scopeline."]
    assert "Featherstone" not in everything_stored()

    late = record(patient / "Featherstone c.ts", 3, minute=900)
    assert theatre.settle() == {"Study-0002": [4]}
    assert "Study-0001, which was deleted" in theatre.not_taken[f"{patient.name}/{late.name}"]
    shutil.rmtree(patient)
    theatre.settle()
    assert "Featherstone" not in everything_stored()


def test_what_cannot_be_taken_is_listed_and_taken_once_it_can_be(theatre, tmp_path, monkeypatch):
    share, whole = theatre.share, numbered_video(2, 1).read_bytes()
    record(share / "archive.ts", 9)
    theatre.watch(skip_present=True)
    theatre.look()
    (share / "unclosed.mp4").write_bytes(whole[:-900])
    (share / "still.jpg").touch(), (share / "Thumbs.db").touch(), (share / "README").touch()
    (share / "link.ts").symlink_to(record(tmp_path / "elsewhere.ts", 8))
    assert theatre.settle() == {}
    assert "cut off before its index" in theatre.not_taken["unclosed.mp4"]
    assert len(theatre.folder.notes) == 4

    (share / "unclosed.mp4").write_bytes(whole)
    with monkeypatch.context() as patch:
        patch.setattr("indexer.storage.space.SPARE_BYTES", 2**60)
        assert theatre.settle() == {}
    assert "no room" in theatre.not_taken["unclosed.mp4"]
    record(share / os.fsdecode(b"M\xfcller.ts"), 2, minute=10**6)
    share.rename(tmp_path / "dropped")
    assert not theatre.look(100)
    assert "may not be connected" in theatre.folder.trouble
    (tmp_path / "dropped").rename(share)
    assert theatre.settle() == {"Study-0001": [1], "Study-0002": [2]}
    assert (theatre.not_taken, theatre.folder.trouble) == ({}, "")

    record(share / "poison.ts", 3)
    with monkeypatch.context() as patch:
        patch.setattr(filing, "file", lambda *_: exit())
        for _ in range(3):
            with pytest.raises(SystemExit):
                theatre.settle()
            theatre.restart()
    theatre.settle()
    assert theatre.not_taken == {"poison.ts": "The worker stopped 3 times while reading it."}
    theatre.watch()
    assert theatre.settle()["Study-0003"] == [3]

    theatre.project.allowed_folders.all().delete()
    assert not theatre.look(1000)
    assert "not in a folder that a site admin has allowed" in theatre.folder.trouble


def test_a_share_that_windows_writes_to(theatre):
    share, reader, copy = theatre.share, make_member(theatre.project), theatre.share / "a.ts"
    dealing.set_turn(theatre.project, reader.pk, takes_turns=True)
    record(share / "2030" / "old.ts", 9)
    theatre.watch(skip_present=True)
    theatre.look()
    (share / "2030").rename(share / "archive")
    copy.write_bytes(recording(1)[: len(recording(1)) // 2] + bytes(2**16))
    assert theatre.settle() == {}

    copy.write_bytes(recording(1))
    os.utime(copy, (14 * 10**9,) * 2)  # more nanoseconds than a database holds
    theatre.look(1000), theatre.look(31)
    assert cases_of(theatre.project) == {"Study-0001": [1]}
    theatre.project.jobs.create(kind="prelabel", case=theatre.project.cases.get())
    setting_up.stop(theatre.project)
    assert theatre.project.cases.get().assignee == reader


def test_dicom_is_grouped_by_study_wherever_it_lies(theatre):
    patient = theatre.share / "Featherstone"
    late = write_dicom(patient / "IM1", tag=1, time="0800").read_bytes()
    (patient / "IM1").write_bytes(late[:-100])
    write_dicom(theatre.share / "elsewhere" / "a.dcm", tag=2)
    write_dicom(patient / "IM2", study=2, tag=3)
    write_dicom(patient / "IM3", codec=None)
    theatre.look(1000), theatre.look(31)
    assert "not a whole DICOM file" in theatre.not_taken["Featherstone/IM1"]
    (patient / "IM1").write_bytes(late)
    theatre.look(1000), theatre.look(31)
    first, second = sorted(theatre.project.cases.all(), key=lambda case: -case.parts.count())
    assert (first.parts.count(), second.parts.count()) == (2, 1)
    assert first.parts.first().pk > first.parts.last().pk
    assert not [word for word in TELLTALES if word in everything_stored()]


def test_only_an_allowed_folder_is_watched_and_only_admins_see_its_names(theatre, scopeline, tmp_path, monkeypatch):
    project, api = theatre.project, api_client(theatre.admin)
    address, page = f"/api/projects/{project.pk}/watched-folder/", f"/projects/{project.pk}/add/"
    (theatre.share / "Featherstone.mp4").write_bytes(recording(1)[:50])
    (theatre.share / "out").symlink_to(tmp_path)
    theatre.settle()
    assert api.get(address).data["not_taken"][0]["name"] == "Featherstone.mp4"
    assert "Featherstone.mp4" in api.get(page).text
    assert "Not taken: Featherstone.mp4" in scopeline("watch")
    assert "Featherstone" not in api_client(make_member(project)).get(page).text
    for path in (tmp_path, theatre.share / "out", theatre.share / "..", theatre.share / "missing", "share"):
        assert api.patch(address, {"path": str(path)}).status_code == 400

    with monkeypatch.context() as patch:
        answer = Event()
        patch.setattr(folders, "PATIENCE_SECONDS", 0.05)
        patch.setattr(folders, "_subfolders", lambda folder: answer.wait())
        long_ago = timezone.now() - 2 * WatchedFolder.SILENCE
        WatchedFolder.objects.update(heard_at=long_ago, changed_at=long_ago)
        assert "The folder does not answer" in api.get(page).text
        answer.set()

    assert api.delete(address).status_code == api.get(address).status_code == 204
    assert "Featherstone" not in everything_stored()
    with pytest.raises(CommandError, match="how to group"):
        scopeline("watch", tmp_path)
    with pytest.raises(CommandError, match="gap_minutes"):
        scopeline("watch", tmp_path, "--by=times", "--gap-minutes=0")
    assert project.allowed_folders.count() == 1
    assert f"Watching {tmp_path}." in scopeline("watch", tmp_path, "--by=folders")


@pytest.mark.parametrize(("annotators", "status", "prelabels"), [(2, "blind", 0), (1, "unlabelled", 1)])
def test_a_case_for_blind_readers_is_not_pre_labelled_while_it_arrives(theatre, annotators, status, prelabels):
    project = theatre.project
    Project.objects.update(blind_share=100)
    project.model_versions.create(number=1, active=True, encoder="none", label_ids=[], scores={})
    for _ in range(annotators):
        make_member(project)
    shutil.copy(numbered_video(2), theatre.share / "VID001.mp4")
    theatre.restart()
    theatre.settle()
    theatre.settle()
    assert (project.cases.get().status, project.jobs.filter(kind="prelabel").count()) == (status, prelabels)
