"""What must not stay behind, and what must, on a site without a bucket."""

import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path
from tempfile import mkdtemp

import pytest

from annotations.models import Case
from indexer.cases import deletion
from indexer.exports import archives
from indexer.home import Home
from indexer.ingest import parts, uploads
from indexer.jobs import runner
from indexer.media import playback, shots
from indexer.models import Job, Video
from indexer.operations import housekeeping
from indexer.privacy import pictures
from indexer.storage import files
from tests.factories import api_client, make_case, make_member, make_project, numbered_video, run_queued_jobs

pytestmark = pytest.mark.django_db(transaction=True)

CUT_FOR_EVER = """
import django, sys
django.setup()
from django.conf import settings
from indexer.storage import files
with files.writing(settings.HOME.downloads / "clip.mp4") as draft:
    draft.write_bytes(b"patient video")
    print(draft, flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def home(settings, tmp_path):
    numbered_video(2, 0), numbered_video(2, 1)  # cached for other tests, so not made in this home
    settings.HOME = Home(tmp_path / "home")
    return settings.HOME


@pytest.fixture
def project(home):
    return make_project()


@pytest.fixture
def admin(project):
    return make_member(project, "admin")


def test_a_draft_stays_while_its_process_lives_and_no_longer(home):
    environment = {**os.environ, "SCOPELINE_HOME": str(home.root), "DJANGO_SETTINGS_MODULE": "indexer.settings"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", CUT_FOR_EVER], env=environment, text=True, **pipes) as worker:
        draft = Path(worker.stdout.readline().strip())
        housekeeping.tidy_home()
        assert draft.read_bytes() == b"patient video"
        worker.kill()
    housekeeping.tidy_home()
    assert not draft.parent.exists()


def test_the_temporary_files_of_libraries_go_after_a_day(home):
    old, new = (Path(mkdtemp(dir=home.scratch)) for _ in range(2))
    os.utime(old, (0, 0))
    housekeeping.tidy_home()
    assert (old.exists(), new.exists()) == (False, True)


def test_what_a_job_makes_of_a_part_that_is_removed_meanwhile_goes_too(home, project, admin, monkeypatch):
    case = make_case(project, durations=[2, 2], video=True)
    wrong, kept = (home.playback / part.video.sha256 for part in case.parts.all())
    files.delete(wrong)
    decode_sheet = playback.decode_sheet

    def decode_while_it_is_removed(*arguments):
        parts.remove(case.parts.first(), admin)
        return decode_sheet(*arguments)

    monkeypatch.setattr(playback, "decode_sheet", decode_while_it_is_removed)
    runner.run(project.jobs.create(kind="playback", case=case).pk)
    assert (project.jobs.last().state, list(home.playback.iterdir())) == ("succeeded", [kept])


def test_a_still_of_a_case_that_is_deleted_meanwhile_is_not_kept(home, project, admin, monkeypatch):
    case, still = make_case(project, durations=[2], video=True), shots.still

    def cut_while_it_is_deleted(*arguments, **options):
        deletion.delete_case(Case.objects.get(), admin, case.name)
        return still(*arguments, **options)

    monkeypatch.setattr(shots, "still", cut_while_it_is_deleted)
    pictures.still(case, 0)
    assert list(home.playback.iterdir()) == []


def test_removing_a_part_takes_the_data_sets_that_may_hold_it(project, admin):
    case = make_case(project, durations=[2, 2], video=True)
    with files.writing(zip_file := archives.folder(project.pk) / "microclips-1.zip") as draft:
        draft.touch()
    parts.remove(case.parts.first(), admin)
    assert not zip_file.exists()


def test_uploads_may_be_a_link_to_another_disk(home, project, admin, tmp_path):
    home.uploads.rename(disk := tmp_path / "disk")
    home.uploads.symlink_to(disk)
    content = numbered_video(2, 0).read_bytes()
    uploads.append(upload := uploads.begin(project, admin, "a.mp4", len(content), ""), 0, [content])
    api_client(admin).post(f"/api/projects/{project.pk}/imports/", {"uploads": [upload.pk], "choices": {"case": "op"}})
    run_queued_jobs()
    assert Video.objects.get().path.read_bytes() == content
    deletion.delete_case(Case.objects.get(), admin, "op")
    assert files.on_disk(disk) == []


def test_a_job_leaves_the_videos_of_another_database_s_job_of_the_same_number(project):
    job = project.jobs.create(kind="ingest")
    namesake = Job(pk=job.pk, created_at=job.created_at - timedelta(days=1))
    (only_copy := uploads.workspace(namesake) / "a.mp4").touch()
    uploads.clear_workspace(job)
    assert only_copy.exists()
