"""A recorder, real workers and a real mail server, with nobody clicking."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

from django.db import connection
from django.utils import timezone

from annotations import dealing
from indexer.jobs import runner
from indexer.models import Job, Notice, Recording, WatchedFolder
from indexer.prelabelling.versions import fresh_prelabel, require_model
from tests.factories import make_member, make_project, task, write_case
from tests.indexer.watching.recorder import cases_of, record, recording
from tests.mail import mail_server  # noqa: F401
from tests.servers import wait_until

# A worker as `scopeline worker cpu` runs it, but on this test's database.
WORKER = """
import json, sys, django
from django.core.management import call_command
from indexer import settings
settings.DATABASES["default"] |= json.loads(sys.argv[1])
settings.GENERATED_VIDEO = True
django.setup()
call_command("worker", "cpu")
"""


@contextmanager
def worker(environment):
    """It ends as in a power cut."""
    database = {key: str(connection.settings_dict[key]) for key in ("ENGINE", "NAME", "USER", "HOST", "PORT")}
    if connection.vendor != "sqlite":
        database["OPTIONS"] = {}
    environment = {**os.environ, "DJANGO_SETTINGS_MODULE": "indexer.settings", **environment}
    with subprocess.Popen(
        [sys.executable, "-c", WORKER, json.dumps(database)], env=environment, process_group=0
    ) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def until(condition):
    """Meanwhile this process is the gpu worker, since it has the model loaded."""

    def is_met():
        for job in Job.objects.filter(kind="prelabel", state=Job.State.QUEUED):
            runner.run(job.pk)
        return condition()

    wait_until(is_met)


def test_three_operations_arrive_whole_through_a_restart(scopeline, mail_server, tmp_path):  # noqa: F811
    project, share = make_project("P"), tmp_path / "share"
    regions = [(0, 2, "Setup.Scope.No Action"), (2, 4, "Closure.Suturing.Stitching")]
    scopeline("ingest", write_case(tmp_path / "taught", [task("a.mp4", regions)], {"a.mp4": (4, 0)}))
    scopeline("train")
    readers = [make_member(project) for _ in range(2)]
    for reader in readers:
        reader.email = f"{reader.username}@example.org"
        reader.save()
        dealing.set_turn(project, reader.pk, takes_turns=True)
    share.mkdir()
    scopeline("watch", share, "--by=times", "--quiet-seconds=1")
    environment = mail_server.env | {
        "CELERY_BROKER_URL": f"sqla+sqlite:///{tmp_path / 'broker'}",
        "SCOPELINE_JOB_SILENCE_SECONDS": "4",
    }
    # Two operations on one morning, and a third in another theatre at the same time.
    names = ["OR1_20310517_090000", "OR1_20310517_090002", "OR1_20310517_110000", "OR1_20310517_110002"]
    files = {tag: share / f"{name}.ts" for tag, name in enumerate([*names, "Featherstone_1", "Featherstone_2"], 1)}

    def write(tag, *shares):
        for each in shares:
            record(files[tag], tag, until=each)
            until(WatchedFolder.objects.filter(heard_at__gt=timezone.now()).exists)

    with worker(environment):
        write(1, 0.3, 0.6, 1), write(2, 0.5, 1)
        until(lambda: mail_server.messages and not Notice.objects.filter(sent_at=None).exists())
        write(3, 0.3, 0.6)
        until(lambda: Recording.objects.count() == 3)  # the recorder has paused, and half a part is taken
    record(files[3], 3), record(files[5], 5, until=0.5)
    with worker(environment), worker(environment):
        write(4, 0.5), write(5, 1), write(4, 1), write(6, 0.5, 1)
        expected = {"taught": [None], "Study-0001": [1, 2], "Study-0002": [3, 4], "Study-0003": [5, 6]}
        until(
            lambda: (
                not WatchedFolder.objects.get().waiting and project.cases.filter(parts__duration_us=2e6).count() == 6
            )
        )
        until(lambda: not project.operations.filter(is_arriving=True).exists())
        until(lambda: not Notice.objects.filter(sent_at=None).exists())
        until(lambda: not Job.objects.filter(kind="prelabel", state__in=Job.UNFINISHED).exists())

    assert cases_of(project) == expected
    cases = list(project.cases.exclude(name="taught"))
    for case in cases:
        assert case.status == "prelabelled"
        assert case.current_revision == fresh_prelabel(case, require_model(project)).revision
        told = [each for each in mail_server.messages if f"{case.get_absolute_url()}\n" in each.get_content()]
        assert [each["To"] for each in told] == [case.assignee.email]
    assert {case.assignee for case in cases} == set(readers)
    assert Notice.objects.count() == 3
    assert not Job.objects.filter(state=Job.State.FAILED).exists()
    assert {file: file.read_bytes() for file in share.iterdir()} == {
        file: recording(tag) for tag, file in files.items()
    }
