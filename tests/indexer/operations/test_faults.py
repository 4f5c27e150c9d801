"""Things break while a real site works. No acknowledged edit is lost, and each job ends once."""

import os
import signal
import subprocess
from contextlib import suppress
from itertools import count
from threading import Event, Thread

import httpx
import psycopg
import pytest

from tests.factories import task, write_case
from tests.servers import wait_until
from tests.sites import Site

CASES = 20


def operation(folder, number, labelled=True):
    return write_case(folder, [task("a.mp4", [(0, 2, "A"), (2, 4, "B")])] if labelled else [], {"a.mp4": (4, number)})


def survives_its_worker(site, queue, job_id):
    wait_until(lambda: site.api(f"jobs/{job_id}")["state"] != "queued")
    site.kill(f"worker {queue}")
    job = site.ended(job_id)
    assert job["state"] == "succeeded", job["message"]
    return job


def crash_database(site):
    """When one of its processes is killed, PostgreSQL drops every connection and recovers from its log."""
    with suppress(psycopg.OperationalError), psycopg.connect(site.environment["DATABASE_URL"]) as connection:
        os.kill(connection.info.backend_pid, signal.SIGKILL)
        connection.execute("SELECT 1")


def test_workers_web_server_broker_and_database_can_all_die(site, tmp_path):
    operation(tmp_path / "cases" / "recorded", 1)
    for number in range(CASES - 1):
        write_case(tmp_path / "cases" / f"labels-{number}", [task("a.mp4", [(0, 2, "A"), (2, 4 + number, "B")])])
    site.api("projects", {"name": "P"})
    survives_its_worker(site, "cpu", site.run("ingest", tmp_path / "cases", "--project=P", "--queue", "--json")["job"])
    cases = site.api("projects/1/cases")["results"]
    assert len(cases) == CASES
    assert {len(site.api(f"cases/{case['id']}/revisions")) for case in cases} == {1}

    survives_its_worker(site, "training", site.api("projects/1/train", {})["id"])
    assert site.api("projects/1/models")["count"] == 1
    if not site.embedded:
        site.restart_broker()
    recorded = next(case for case in cases if case["name"] == "recorded")
    survives_its_worker(site, "gpu", site.api(f"cases/{recorded['id']}/prelabel", {})["id"])
    url = f"cases/{recorded['id']}/revisions"
    assert [revision["timeline"]["kind"] for revision in site.api(url)] == ["prelabel", "imported"]

    acknowledged, stop = {}, Event()
    segment = site.api(f"revisions/{recorded['current_revision']}")["segments"][0]

    def keep_saving():
        for end_us in count(1):
            with suppress(httpx.HTTPError):
                base = site.api(f"cases/{recorded['id']}")["current_revision"]
                acknowledged[site.api(url, {"base": base, "segments": [segment | {"end_us": end_us}]})["id"]] = end_us
            if stop.is_set():
                return

    def a_few_more_saves():
        before = len(acknowledged)
        wait_until(lambda: len(acknowledged) > before + 5)

    saver = Thread(target=keep_saving)
    saver.start()
    try:
        a_few_more_saves()
        site.kill("gunicorn")
        a_few_more_saves()
        if not site.embedded:
            crash_database(site)
            a_few_more_saves()
    finally:
        stop.set()
        saver.join()
    assert {pk: site.api(f"revisions/{pk}")["segments"][0]["end_us"] for pk in acknowledged} == acknowledged
    assert site.ended(site.api(f"cases/{recorded['id']}/prelabel", {})["id"])["state"] == "succeeded"


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("Filling a disk takes the right to mount a small one.")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_fails_the_job_with_its_cause_and_loses_nothing(small_disk, tmp_path):
    with Site(small_disk / "home") as site:
        site.run("ingest", operation(tmp_path / "op", 1), "--project=P")
        before = site.run("export", "--project=P")
        free = os.statvfs(small_disk)
        (small_disk / "filler").write_bytes(bytes(free.f_bavail * free.f_frsize - 2**20))
        with pytest.raises(AssertionError, match=r"CommandError: .*(No space left|disk is full)"):
            site.run("train", "--project=P")
        (small_disk / "filler").unlink()
        assert site.run("export", "--project=P") == before
        assert site.run("train", "--project=P", "--json")["number"] == 1
