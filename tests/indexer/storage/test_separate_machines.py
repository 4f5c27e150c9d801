"""The whole loop on processes that share PostgreSQL, Redis and a bucket, and no folder."""

import hashlib
import io
import shutil
import zipfile
from base64 import b64encode
from contextlib import contextmanager

import av
import numpy as np
import psycopg
import pytest
from PIL import Image

from indexer.storage import files
from tests.factories import frame_number, task, write_case
from tests.servers import objects_in, wait_until
from tests.sites import Site

WORKERS = {"cpu": "cpu", "training": "training", "gpu-1": "gpu", "gpu-2": "gpu"}
PARTS = {"p1.mp4": (3, 11), "p2.mp4": (3, 12), "p3.mp4": (3, 13)}
KEPT = ("uploads", "playback", "features", "evidence", "downloads", "forecasts", "previews")


@pytest.fixture
def site(make_bucket, tmp_path):
    with Site(tmp_path / "machines" / "web", embedded=False) as site:
        site.use_bucket(make_bucket())
        site.start("--no-workers")
        for machine, queue in WORKERS.items():
            site.start_worker(queue, tmp_path / "machines" / machine)
        yield site


def upload(site, file):
    content = file.read_bytes()
    name = b64encode(file.name.encode()).decode()
    about = {"Upload-Length": str(len(content)), "Upload-Metadata": f"filename {name}"}
    pk = site.request("POST", "projects/1/uploads", about).json()["id"]
    for offset, piece in ((0, content[:1000]), (1000, content[1000:])):
        where = {"Upload-Offset": str(offset), "Content-Type": "application/offset+octet-stream"}
        site.request("PATCH", f"uploads/{pk}", where, content=piece).raise_for_status()
    return pk


def succeeded(site, job_id):
    job = site.ended(job_id)
    assert job["state"] == "succeeded", job["message"]
    return job


def jobs_of(site, kind=None):
    return [job for job in site.api("projects/1/jobs")["results"] if kind in (None, job["kind"])]


def settle(site):
    jobs = wait_until(lambda: (jobs := jobs_of(site)) and all(job["finished_at"] for job in jobs) and jobs)
    assert [(job["kind"], job["message"]) for job in jobs if job["state"] != "succeeded"] == []


@contextmanager
def features_locked(site, video):
    name = f"features-{hashlib.sha256(video.read_bytes()).hexdigest()[:3]}"
    with psycopg.connect(site.environment["DATABASE_URL"]) as database:
        database.execute("SELECT pg_advisory_lock(hashtextextended(%s, 0))", [name])
        yield


def content(site, path, **options):
    return site.request("GET", path, **options).raise_for_status().content


def test_from_upload_to_deletion(site, make_bucket, tmp_path):
    machines = tmp_path / "machines"
    site.api("projects", {"name": "P"})

    # One case comes from a folder that only one machine ever sees.
    taught = write_case(tmp_path / "taught", [task("a.mp4", [(0, 2, "A"), (2, 4, "B")])], {"a.mp4": (4, 1)})
    site.run("ingest", taught, "--project=P", home=machines / "theatre")
    shutil.rmtree(taught)
    # The other is uploaded. Its last part arrives once there is a model, and is encoded straight away.
    new = write_case(tmp_path / "new", videos=PARTS)
    uploads = [upload(site, new / name) for name in ("p1.mp4", "p2.mp4")]
    succeeded(site, site.api("projects/1/train", {})["id"])
    uploads.append(upload(site, new / "p3.mp4"))
    settle(site)
    assert [job["result"] for job in jobs_of(site, "encode_upload")] == [{"encoded": True}]

    # Whoever pre-labels it is held at its first part, until the second has been shared out.
    wait_until(lambda: b'scopeline_workers{queue="gpu"} 2' in content(site, "metrics"))
    with features_locked(site, new / "p1.mp4"):
        succeeded(site, site.api("projects/1/imports", {"uploads": uploads, "choices": {"case": "new"}})["id"])
        wait_until(lambda: any(job["finished_at"] for job in jobs_of(site, "encode")))
    settle(site)
    # A worker fetches a video only to encode it.
    encoded = [sorted(file.name for file in (machines / gpu).rglob("p?.mp4")) for gpu in ("gpu-1", "gpu-2")]
    assert sorted(encoded) == [["p1.mp4"], ["p2.mp4"]]

    workspace = site.api("cases/2/workspace")
    part = f"parts/{workspace['parts'][1]['id']}"
    assert workspace["revision"]["timeline"]["kind"] == "prelabel"
    assert content(site, f"{part}/video", headers={"Range": "bytes=9-99"}) == (new / "p2.mp4").read_bytes()[9:100]
    assert Image.open(io.BytesIO(content(site, f"{part}/thumbnails"))).format == "JPEG"
    still = Image.open(io.BytesIO(content(site, "cases/2/still", params={"t": 4})))
    assert frame_number(np.asarray(still.convert("L"))) == 25
    assert len((guidance := site.api("cases/2/guidance"))["confidence"]) == len(PARTS)
    assert len(site.api("cases/2/forecasts")["forecasts"]) == 9
    assert site.api("cases/2/forecast", at_us=1_000_000)["horizons"]
    assert site.api("cases/2/more-like-this", start=0, end=3)

    download = site.api("cases/2/cut", {"start": 2, "end": 4})
    succeeded(site, download["job"])
    inspected = content(site, f"downloads/{download['id']}/preview")
    site.api(f"downloads/{download['id']}/confirm", {})
    assert content(site, f"downloads/{download['id']}/file") == inspected
    assert av.open(io.BytesIO(inspected)).streams.video[0].frames == 50
    dataset = succeeded(site, site.api("projects/1/datasets", {"format": "frames"})["id"])
    assert "new/p3.mp4.csv" in zipfile.ZipFile(io.BytesIO(content(site, f"jobs/{dataset['id']}/dataset"))).namelist()
    model = {"file": ("model.zip", content(site, "models/1/file"))}
    succeeded(site, site.request("POST", "projects/1/models/import", files=model).json()["id"])
    assert list((machines / "web").rglob("*.mp4")) == []

    site.run("backup", tmp_path / "backup", home=machines / "backup")
    with Site(tmp_path / "restored") as restored:
        restored.use_bucket(make_bucket())
        restored.run("restore", tmp_path / "backup")
        restored.start("--no-workers")
        restored.token = site.token
        assert restored.api("cases/2/guidance") == guidance
        assert content(restored, f"{part}/video") == (new / "p2.mp4").read_bytes()
        assert content(restored, "projects/1/export/csv") == content(site, "projects/1/export/csv")

    def left_on_machines():
        return [file for home in machines.iterdir() for name in KEPT for file in files.on_disk(home / name)]

    def only_models_are_left():
        with psycopg.connect(site.environment["DATABASE_URL"]) as database:
            models = database.execute("SELECT key FROM indexer_storedfile WHERE name LIKE 'models/%'").fetchall()
        return {each.key for each in objects_in(site.bucket)} == {key.hex for (key,) in models}

    assert left_on_machines()
    for pk, name in ((1, "taught"), (2, "new")):
        site.api(f"cases/{pk}/delete", {"name": name})
    wait_until(only_models_are_left)
    wait_until(lambda: not left_on_machines())
