"""A backup is whole or it is not there, and a restore says so when it is not."""

import os
import shutil
import subprocess
import sys

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from annotations import dealing, detection, exports, timelines
from annotations.models import Case, User
from annotations.segments import SECOND, Event
from indexer.home import Home
from indexer.models import Notice
from indexer.notifications import outbox
from indexer.operations import housekeeping
from tests.factories import make_member, make_project, numbered_video, segments_of, store_prelabel, task, write_case

pytestmark = pytest.mark.django_db(transaction=True)

BACK_UP_FOR_EVER = """
import django, sys
django.setup()
from django.core.management import call_command
from indexer.operations import manifests
manifests.write = lambda *_: (print(flush=True), sys.stdin.read())
call_command("backup", sys.argv[1])
"""


@pytest.fixture
def home(settings, tmp_path):
    numbered_video(2, 0)  # cached for other tests, so not made in this home
    settings.HOME = Home(tmp_path / "home")
    return settings.HOME


@pytest.fixture
def case(home, scopeline):
    make_project("P")
    scopeline("ingest", write_case(home.uploads / "op", [task("a.mp4", [(0, 2, "A.B.C")])], {"a.mp4": (2, 0)}))
    return Case.objects.get()


@pytest.fixture
def backup(case, settings, tmp_path):
    """Of a site that is then emptied."""
    store_prelabel(case, [(0, 2, "A.B.C")])
    detection.store(part := case.parts.get(), [(0, 500_000, 0.9)])
    marked = Event(part.pk, SECOND, 2 * SECOND, case.project.event_types.get().pk)
    case.refresh_from_db()
    content = timelines.Content(segments_of(case, [(0, 2, "A.B.C")]), events=[marked])
    timelines.save_edit(case, make_member(case.project), content, base=case.current_revision)
    call_command("backup", tmp_path / "backup")
    call_command("flush", interactive=False)
    settings.HOME = Home(tmp_path / "new")
    return tmp_path / "backup"


def cut_short(file):
    os.truncate(file, file.stat().st_size - 1)


def change_a_byte(file):
    content = bytearray(file.read_bytes())
    content[-3] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize(
    ("pattern", "damage", "named"),
    [
        ("files/uploads/op/a.mp4", cut_short, "a.mp4"),
        ("files/evidence/*", change_a_byte, "safetensors"),
        ("files", shutil.rmtree, "a.mp4"),
        ("tables/annotations_case", change_a_byte, "annotations_case"),
        ("backup.json", cut_short, "backup.json"),
    ],
)
def test_a_damaged_backup_changes_nothing_and_a_good_copy_then_restores(backup, settings, pattern, damage, named):
    bad = shutil.copytree(backup, backup.with_name("bad"))
    damage(next(bad.glob(pattern)))
    with pytest.raises(CommandError, match=named):
        call_command("restore", bad)
    assert (Case.objects.count(), list(settings.HOME.uploads.iterdir())) == (0, [])

    call_command("restore", backup)
    assert Case.objects.get().parts.get().video.path.read_bytes() == numbered_video(2, 0).read_bytes()
    _, detected, marked = exports.export(Case.objects.get().project, [], "events").splitlines()
    assert (detected, marked) == ("op,a.mp4,0,0.5,0,0.5,Out of body,0.9", "op,a.mp4,1,2,1,2,Out of body,")


def test_one_damaged_video_need_not_cost_the_labels(backup, settings, scopeline, capsys):
    cut_short(backup / "files/uploads/op/a.mp4")
    call_command("restore", backup, skip_damaged=True)
    assert f"Not restored: {backup}/files/uploads/op/a.mp4" in capsys.readouterr().err
    assert not (settings.HOME.uploads / "op/a.mp4").exists()
    assert "A.B.C" in scopeline("export")


def test_a_restored_site_keeps_its_fields_and_turns_and_sends_no_old_message(home, settings, tmp_path):
    settings.SMTP, project = {"host": "127.0.0.1"}, make_project()
    dealing.set_turn(project, (ann := make_member(project, "admin")).pk, takes_turns=True)
    User.objects.update(email="ann@example.org")
    dealing.deal(case := project.cases.create(name="a"))
    case.field_values.create(field=project.case_fields.create(name="Grade", kind="choice", choices=["A"]), text="A")
    project.jobs.create(kind="prelabel", state="failed", finished_at=timezone.now())
    assert Notice.objects.exists()
    call_command("backup", tmp_path / "backup")
    call_command("flush", interactive=False)
    call_command("restore", tmp_path / "backup")
    outbox.announce_failures()
    assert not Notice.objects.exists()
    assert (dealing.people(project), case.field_values.get().field.choices) == ([ann], ["A"])


def test_a_backup_says_when_the_site_has_lost_a_video(case, tmp_path, capsys):
    case.parts.get().video.path.unlink()
    call_command("backup", tmp_path / "backup")
    assert "a.mp4 is missing" in capsys.readouterr().err


def test_what_a_killed_backup_wrote_is_in_plain_sight_and_then_cleared(home, tmp_path):
    (home.uploads / "a.mp4").write_bytes(b"patient video")
    environment = {**os.environ, "SCOPELINE_HOME": str(home.root), "DJANGO_SETTINGS_MODULE": "indexer.settings"}
    command = [sys.executable, "-c", BACK_UP_FOR_EVER, (backups := tmp_path / "backups") / "monday"]
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        housekeeping.tidy_home()
        process.kill()
    (left,) = backups.iterdir()
    assert left.name.startswith("monday.incomplete-")
    assert (left / "files/uploads/a.mp4").exists()
    housekeeping.tidy_home()
    assert list(backups.iterdir()) == []
