"""Recorders name files after patients. Nobody but an admin may find such a name anywhere."""

import html
import io
import json
import re
import shutil
from collections import defaultdict

import pytest
from django.core.management import call_command

from annotations.exports import FORMATS
from annotations.models import Case, Part, Project, Revision, SourceExport
from indexer.jobs.shown import WITHHELD
from indexer.media.sources import examine
from indexer.models import Collection, Download, Job, ModelVersion
from tests.factories import (
    api_client,
    make_member,
    make_project,
    numbered_video,
    run_queued_jobs,
    store_prelabel,
    task,
    write_case,
)
from tests.indexer.access_rules import ANYONE, RULES
from tests.indexer.ingest.conftest import Uploader
from tests.indexer.test_access import routes, shape
from tests.indexer.training.test_model_page import version  # noqa: F401

PATIENT = "Zorblatt"
LABEL = "Setup.Scope.No Action"
QUERY = {"t": 1, "start": 0, "end": 1, "chart": "ribbons", "unreviewed": "on"}
ROWS = {
    **{"projects": Project, "cases": Case, "parts": Part, "revisions": Revision, "source-exports": SourceExport},
    **{"jobs": Job, "models": ModelVersion, "collections": Collection, "downloads": Download},
}


@pytest.fixture
def project(transactional_db, tmp_path, monkeypatch):
    """A case in a folder, one named after its only file, and the jobs, faults and scores that mention their files."""
    monkeypatch.setattr("indexer.media.sources.QUIET_SECONDS", 0)
    project, share = make_project("P"), tmp_path / "share"
    folder, names = share / f"{PATIENT} disk" / "study-1", [f"{PATIENT} Ann {number}.mp4" for number in (1, 2, 3)]
    folder.mkdir(parents=True)
    for tag, file in enumerate([*(folder / name for name in names), share / f"{PATIENT}_Bob.mp4"]):
        shutil.copy(numbered_video(2, tag), file)
    (folder / f"{PATIENT}.json").write_text(json.dumps([task(name, [(0, 3, LABEL)], 2) for name in names]))
    (folder / f"{PATIENT} consent.txt").write_text("Not a video.")
    for path in (folder, share / f"{PATIENT}_Bob.mp4"):
        call_command("ingest", "--project=P", str(path), stdout=io.StringIO(), stderr=io.StringIO())
    run_queued_jobs()
    project.allowed_folders.create(path=str(share))

    study, alone = project.cases.get(name="study-1"), project.cases.get(name=f"{PATIENT}_Bob")
    store_prelabel(alone, [(0, 2, LABEL)])
    first, second, third = study.parts.all()
    first.replaced_videos.create(**examine(share / f"{PATIENT}_Bob.mp4").facts)
    second.video.path.unlink()
    for case, part in ((study, second), (study, third), (None, first)):
        project.jobs.create(kind="playback", case=case, state="failed", message=f"{part.video.path} is missing.")
    third.delete()
    project.jobs.create(kind="playback", case=study, state="running", message=f"Converting {first.name}")
    project.jobs.create(kind="prelabel", case=alone, state="succeeded", result={"case": alone.name})
    return project


def everything_shown(user, query=QUERY):
    """The headers and body of each GET route's answer, for every row that it can be asked about."""
    rows = defaultdict(
        list, {word: list(model._base_manager.values_list("pk", flat=True)) for word, model in ROWS.items()}
    )
    client = api_client(user)
    for route, methods in routes():
        if "get" not in methods or RULES[shape(route)] == ANYONE or route.startswith(("/accounts/", "/api/schema/")):
            continue
        word = re.search(r"([\w-]+)/<int:pk>", route)
        for pk in rows[word[1]] if word else [None]:
            for kind in FORMATS if "<str:kind>" in route else [""]:
                url = re.sub(r"<[^>]+>", "1", route.replace("<int:pk>", str(pk)).replace("<str:kind>", kind))
                reply = client.get(url, query)
                assert reply.status_code != 500, url
                yield url, str(reply.headers) + reply.getvalue().decode(errors="replace")


def test_only_admins_and_commands_see_the_names_of_files(project):
    study, alone = project.cases.get(name="study-1"), project.cases.get(private_name=True)
    for role in ("annotator", "surgeon"):
        user, clip = make_member(project, role), {"start": 0, "end": 1}
        for deed, more in (("cut", {}), ("collect", {"name": role})):
            assert api_client(user).post(f"/api/cases/{alone.pk}/{deed}/", clip | more).status_code < 300
        shown = dict(everything_shown(user))
        assert [url for url, text in shown.items() if PATIENT.lower() in text.lower()] == []

    jobs = json.loads(shown[f"/api/projects/{project.pk}/jobs/"].partition("}")[2])["results"]
    jobs = [job for job in jobs if job["state"] != "queued"]
    messages = ["Converting Part 1", "Part 1 is missing.", WITHHELD, "Part 2 is missing."]
    assert [job["message"] for job in jobs[1:5]] == messages
    assert jobs[0]["result"] == {"case": f"Case #{alone.pk}"}
    assert "study-1,Part 2," in shown[f"/api/cases/{study.pk}/export/csv/"]

    member, admin = api_client(make_member(project)), api_client(make_member(project, "admin"))
    assert b"No case matches" in member.get(f"/projects/{project.pk}/", {"q": PATIENT}).content
    assert b"No case matches" not in member.get(f"/projects/{project.pk}/", {"q": f"#{alone.pk}"}).content
    assert member.get(f"/cases/{study.pk}/side-by-side/", {"other": alone.stand_in}).status_code == 200
    for url in (f"/api/cases/{study.pk}/export/csv/", f"/cases/{study.pk}/parts/", f"/jobs/{jobs[-1]['id']}/"):
        assert f"{PATIENT} Ann 2.mp4" in admin.get(url).content.decode()
    call_command("export", "--project=P", "--format=csv", stdout=(output := io.StringIO()))
    assert f"{PATIENT}_Bob,{PATIENT}_Bob.mp4," in output.getvalue()

    assert admin.put(f"/api/cases/{alone.pk}/name/", {"private_name": False}).status_code == 200
    assert member.get(f"/api/cases/{alone.pk}/").data["name"] == alone.name


def test_a_folder_that_repeats_the_patient_in_its_files_names_a_private_case(scopeline, tmp_path):
    project, files = make_project("P"), {"Doe Jane": "DOE_JANE_1", "0447192": "V0447192-1", "chole-01": "chole-01_VID1"}
    for tag, (folder, file) in enumerate(files.items()):
        scopeline("ingest", write_case(tmp_path / folder, videos={f"{file}.mp4": (2, tag)}))
    assert project.cases.get(private_name=False).name == "chole-01"


def test_a_model_lists_a_case_with_a_private_name_by_number(version):  # noqa: F811
    version.project.cases.filter(name="lengthy").update(private_name=True)
    scores = {"cases": ["lengthy"]}
    version.project.forecasters.create(number=1, cohort=1, active=True, label_ids=[], feature_spec={}, scores=scores)
    job = version.project.jobs.create(kind="train", state="succeeded", result={"id": version.pk, **scores})
    api, home = api_client(make_member(version.project)), f"/api/projects/{version.project_id}"
    for url in (f"/models/{version.pk}/", f"/jobs/{job.pk}/", f"{home}/models/", f"{home}/forecasters/"):
        text = api.get(url).text
        assert "Case #" in text, url
        assert "lengthy" not in text, url


def test_the_order_of_a_models_cases_tells_nothing_of_their_private_names(version):  # noqa: F811
    project, api = version.project, api_client(make_member(version.project))
    project.cases.update(private_name=True)
    version.scores["cases"].reverse()  # as if the later case had the earlier name
    version.save()
    job = project.jobs.create(kind="train", state="succeeded", result={"model": {"cases": ["lengthy", "brief"]}})
    in_order = [case.stand_in for case in project.cases.order_by("pk")]
    assert api.get(f"/api/jobs/{job.pk}/").data["result"]["model"]["cases"] == in_order
    assert [each["name"] for each in api.get(f"/api/models/{version.pk}/").data["scores"]["cases"]] == in_order


def test_an_annotator_adds_and_replaces_parts_by_number(project):
    alone, uploader = project.cases.get(private_name=True), Uploader(project, make_member(project))
    Job.objects.filter(state="running").delete()

    def page_after(**request):
        url = uploader.ask(**request).data["url"]
        run_queued_jobs()
        page = html.unescape(uploader.api.get(url).content.decode())
        assert PATIENT not in page
        return page

    upload = uploader.send("mine.mp4", numbered_video(2, 4).read_bytes())
    page = page_after(uploads=[upload], choices={"case": alone.stand_in}, preview=True)
    assert re.findall(r'data-part="([^"]*)"', page) == ["mine.mp4", "Part 1"]
    order = {alone.stand_in: ["Part 1", "mine.mp4"]}
    assert "Part 1, Part 2" in page_after(uploads=[upload], choices={"case": alone.stand_in, "order": order})
    assert [part.name for part in alone.parts.all()] == [f"{PATIENT}_Bob.mp4", "mine.mp4"]

    upload = uploader.send("better.mp4", numbered_video(2, 5).read_bytes())
    page_after(uploads=[upload], choices={"case": alone.stand_in, "replace": "Part 1"})
    assert [part.video.path.name for part in alone.parts.all()] == ["better.mp4", "mine.mp4"]
    assert project.cases.count() == 2

    assert "only admins see it" in page_after(paths=[project.allowed_folders.get().path])
