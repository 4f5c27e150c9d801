"""What release 5ed5954 stored opens whole. These tests use only commands and HTTP, so that no refactoring touches them.

A checkout may have no history, and the repository holds no video or weights. So it holds the release's source, which
makes the data afresh with `make_site.py`. Both releases then also compute on the same hardware.

    git archive 5ed5954 annotations indexer inference templates | xz -9 > tests/upgrades/5ed5954.tar.xz
"""

import csv
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import httpx
import pytest

from tests.sites import Site

HERE = Path(__file__).parent
PASSWORD = "a password from before"
MODELS = {1: "default", 2: "paper", 3: "fine-tuned"}
# Scopeline works these out afresh: the automatic colour of an action, and which moment to ask about next.
NOT_STORED = re.compile(r"labels/ \d+ colours 1:|guidance/ next (start|end)_us:")


class Release:
    """The site that the release made, and what it answered."""

    def __init__(self, folder):
        self.folder, self.home, self.backup = folder, folder / "home", folder / "backup"
        self.encoders = {"SCOPELINE_ENCODERS": str(folder / "encoders")}
        with tarfile.open(HERE / "5ed5954.tar.xz") as archive:
            archive.extractall(code := folder / "code", filter="data")
        site = {"SCOPELINE_HOME": str(self.home), "DJANGO_SETTINGS_MODULE": "indexer.settings", "PYTHONPATH": str(code)}
        command = [sys.executable, HERE / "make_site.py", folder, PASSWORD]
        subprocess.run(command, cwd=code, env=os.environ | self.encoders | site, check=True)
        answers = json.loads((folder / "answers.json").read_text())
        self.token, self.replies, self.forecasts = answers["token"], answers["replies"], answers["forecasts"]
        self.prelabels = dict(zip(MODELS, answers["prelabels"], strict=True))

    def serve(self, site):
        site.environment |= self.encoders
        site.token = self.token
        site.start("--no-workers")
        site.start_worker("gpu", site.home)
        return site


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return Release(tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def upgraded(release):
    with Site(release.home) as site:
        yield release.serve(site)


@pytest.fixture(scope="module")
def restored(release, tmp_path_factory):
    """Onto PostgreSQL, which today's release has migrated already, as under Compose."""
    with Site(tmp_path_factory.mktemp("restored"), embedded=False) as site:
        site.run("migrate")
        site.run("restore", release.backup)
        yield release.serve(site)


@pytest.fixture(params=["upgraded", "restored"])
def site(request):
    return request.getfixturevalue(request.param)


def get(site, path):
    """As `make_site.py` noted it: JSON, text, or else the hash of a file."""
    reply = httpx.get(f"{site.url}/api/{path}", headers={"Authorization": f"Token {site.token}"}, timeout=120)
    assert reply.status_code == 200, (path, reply.text)
    if reply.headers["Content-Type"] == "application/json":
        return reply.json()
    return reply.text if "csv" in reply.headers["Content-Type"] else hashlib.sha256(reply.content).hexdigest()


def differences(then, now, where):
    """A reply may have gained fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        for name in then:
            yield from differences(then[name], now.get(name, "no such field"), f"{where} {name}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{where} {index}")
    elif now != (pytest.approx(then, abs=0.002) if isinstance(then, float) else then):
        yield f"{where}: {then!r} became {now!r}"


def succeeded(site, job):
    job = site.ended(job["id"])
    assert job["state"] == "succeeded", job["message"]
    return job["result"]


def assert_prelabels_as_before(site, model, case, before):
    number = site.api(f"models/{model}/activate", {})["number"]
    assert succeeded(site, site.api(f"cases/{case}/prelabel", {}))["model"] == number

    after = get(site, f"cases/{case}/export/csv/?timeline=prelabel")
    then, now = (list(csv.DictReader(text.splitlines())) for text in (before, after))
    assert len({row["label"] for row in then}) > 1
    confidences = [[float(row.pop("confidence")) for row in rows] for rows in (then, now)]
    assert now == then
    assert confidences[1] == pytest.approx(confidences[0], abs=0.01)


def test_every_revision_approval_comment_clip_video_forecaster_and_model_is_whole(release, site):
    changes = [line for path, then in release.replies.items() for line in differences(then, get(site, path), path)]
    assert not [line for line in changes if not NOT_STORED.search(line)], "\n".join(changes)
    assert [each["name"] for each in get(site, "projects/1/event-types/")] == ["Out of body"]
    models = [release.replies[f"models/{number}/"] for number in MODELS]
    kinds = [(model["preset"], model["fine_tuned"]) for model in models]
    assert kinds == [("default", False), ("paper", False), ("default", True)]


def test_people_sign_in_as_before_and_every_page_opens(site):
    with httpx.Client(base_url=site.url, timeout=120) as browser:
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get("/accounts/login/").text)[1]
        browser.post("/accounts/login/", data={"login": "surgeon", "password": PASSWORD, "csrfmiddlewaretoken": token})
        pages = [
            *(f"/projects/1/{tab}" for tab in ("", "models/", "forecasts/", "jobs/", "search/", "dashboard/")),
            *(f"/cases/{case}/{tab}" for case in range(1, 5) for tab in ("", "report/", "parts/")),
            *(f"/models/{number}/" for number in MODELS),
            *(f"/jobs/{job['id']}/" for job in site.api("projects/1/jobs")["results"]),
            "/collections/1/",
        ]
        assert {page: status for page in pages if (status := browser.get(page).status_code) != 200} == {}


def test_each_model_prelabels_as_it_did(release, site):
    for number in MODELS:
        assert_prelabels_as_before(site, number, 4, release.prelabels[number])
    assert len(site.api("cases/4/revisions")) == 2 * len(MODELS)  # so none was an old one


def test_each_forecaster_forecasts_as_it_did(release, site):
    assert len(release.forecasts) == 2  # from labels, and from frames too
    for number, then in release.forecasts.items():
        now = site.run("forecast", "b-approved", "--project=P", "--at=5", f"--forecaster={number}", "--queue", "--json")
        if "job" in now:  # a backup holds no features, so a worker makes them again
            now = succeeded(site, {"id": now["job"]})
        assert list(differences(then, now, f"Forecaster {number}")) == []


def test_each_model_file_prelabels_in_another_project_as_it_did(release, upgraded):
    upgraded.run("ingest", release.folder / "recordings" / "d-unlabelled", "--project=Other")
    (case,) = upgraded.api("projects/2/cases")["results"]
    for number in MODELS:
        with (release.folder / f"model-{number}.zip").open("rb") as file:
            job = upgraded.request("POST", "projects/2/models/import", files={"file": file}).json()
        model = succeeded(upgraded, job)["id"]
        assert_prelabels_as_before(upgraded, model, case["id"], release.prelabels[number])


def test_a_backup_without_hashes_is_still_checked(release, tmp_path):
    backup = shutil.copytree(release.backup, tmp_path / "backup")
    patterns = ("uploads/*/*.mp4", "models/*/model.safetensors", "models/*/encoder/*.json", "evidence/*")
    *cut, lost = (next((backup / "files").glob(pattern)) for pattern in patterns)
    for file in cut:
        os.truncate(file, file.stat().st_size - 5)
    lost.unlink()
    with Site(tmp_path / "home") as site, pytest.raises(AssertionError, match="Nothing was restored") as refusal:
        site.run("restore", backup)
    assert set(re.findall(rf"{re.escape(str(backup))}\S+", str(refusal.value))) == set(map(str, [*cut, lost]))
