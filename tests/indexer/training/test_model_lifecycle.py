"""A model that is not put to use changes nothing, and one that is brings all that it needs."""

import io
import shutil
import sys

import pytest
from django.conf import settings
from django.core.management import CommandError

from annotations import review
from annotations.models import Case, Project
from indexer.cases.deletion import delete_case
from indexer.jobs import runner
from indexer.management.commands.model import Command
from indexer.models import Forecaster, Job, ModelVersion
from indexer.search import similarity
from indexer.training import retraining
from inference.forecast.compact import agents_fit
from tests.factories import api_client, edit, make_case, make_member, make_project, run_queued_jobs, task, write_case


@pytest.fixture
def project(scopeline, tmp_path, monkeypatch):
    """Three cases, and an active model that has learned from the first."""
    monkeypatch.setattr(agents_fit, "MAX_UPDATES", 5)
    labels = [task("a.mp4", [(0, 4, "Work.Cut")])]
    scopeline("ingest", *(write_case(tmp_path / f"op{tag}", labels, {"a.mp4": (4, tag)}) for tag in (1, 2, 3)))
    scopeline("train", "--exclude=op2", "--exclude=op3", "--horizons=1,2", "--seed=7")
    run_queued_jobs()
    return Project.objects.get()


@pytest.fixture
def admin(project):
    return make_member(project, "admin")


def in_use():
    return ModelVersion.objects.get(active=True).number, [each.number for each in Forecaster.objects.ranked()]


def model_folders():
    return set(settings.HOME.models.iterdir())


def test_forecasters_come_and_go_with_their_model(scopeline, project, admin):
    client, folders = api_client(admin), model_folders()
    cancelled = project.jobs.create(kind="train", options={"exclude": ["op2", "op3"], "activate": True})
    runner.run(cancelled.pk, lambda done, _: done > 0.9 and client.post(f"/api/jobs/{cancelled.pk}/cancel/"))
    cancelled.refresh_from_db()
    assert (cancelled.state, in_use(), model_folders()) == ("cancelled", (1, [1]), folders)

    project.cases.filter(name="op3").update(trusted_revision=None)  # so that no case is new to both models
    assert "comes into use when its model is made active" in scopeline("train", "--exclude=op1")
    assert in_use() == (1, [1])
    first, second = ModelVersion.objects.order_by("number")
    for _ in range(2):
        assert client.post(f"/api/models/{second.pk}/activate/", {"replaces": 1}).status_code == 200
    assert in_use() == (2, [2])
    stale = client.post(f"/api/models/{first.pk}/activate/", {"replaces": 0})
    assert (stale.status_code, in_use()) == (409, (2, [2]))
    assert "Model 2 has become active" in stale.data["detail"]

    scopeline("prelabel", "op3")
    scopeline("model", "--number=1", "--activate")
    assert in_use() == (1, [1])
    assert client.delete(f"/api/models/{first.pk}/").status_code == 409
    assert [client.delete(f"/api/models/{second.pk}/").status_code for _ in range(2)] == [204, 404]
    assert (model_folders(), project.forecasters.count()) == (folders, 1)
    assert "Model 2 has been deleted" in client.get(second.job.get_absolute_url()).text
    assert client.get(f"/api/cases/{Case.objects.get(name='op3').pk}/workspace/").status_code == 200
    assert scopeline("train", "--exclude=op1", "--json")["number"] == 3


def test_retraining_keeps_the_choices_in_use(project, admin):
    client, surgeon = api_client(admin), make_member(project, "surgeon")
    delete_case(Case.objects.get(name="op3"), admin, "op3")
    project.jobs.create(kind="train", state="failed", options={"preset": "paper"})
    client.patch(f"/api/projects/{project.pk}/training-plan/", {"retrain_every": 1})
    for name, is_due in (("op2", False), ("op1", True)):
        case = Case.objects.get(name=name)
        review.approve(case, surgeon, edit(case, surgeon, [(0, 3, "Work.Cut")]))
        retraining.queue_due_retraining()
        assert project.jobs.filter(state="queued").exists() == is_due
    job = project.jobs.get(state="queued")
    assert job.options == {"exclude": ["op2"], "horizons": "1,2", "seed": 7}
    assert client.post(f"/api/projects/{project.pk}/train/", {"as_before": True}).data["id"] == job.pk

    page = client.get(f"/projects/{project.pk}/models/")
    assert "It leaves out op2." in page.text
    assert [case.name for case in page.context["reservable"]] == ["op2"]


def test_a_stale_plan_keeps_a_colleagues_choice(db):
    project = make_project()
    client, url = api_client(make_member(project, "admin")), f"/api/projects/{project.pk}/training-plan/"
    old, theirs, mine = (make_case(project).pk for _ in range(3))
    client.patch(url, {"reserved_cases": [old, theirs], "retrain_every": 4})
    plan = client.patch(url, {"reserved_cases": [mine], "were_reserved": [old]}).data
    assert (set(plan["reserved_cases"]), plan["retrain_every"]) == ({theirs, mine}, 4)


def test_an_imported_model_adds_labels_only_when_an_admin_agrees(scopeline, project, tmp_path, monkeypatch):
    ModelVersion.objects.update(synthetic=True)
    scopeline("model", f"--export={(file := tmp_path / 'model.zip')}")
    Project.objects.update(name="Home")
    away = make_project("P", paths=[("Other",)])
    client = api_client(make_member(away, "admin"))
    for _ in range(2):
        form = {"file": io.BytesIO(file.read_bytes()), "ask": True}
        job = client.post(f"/api/projects/{away.pk}/models/import/", form, "multipart").data
        run_queued_jobs()
    version = away.model_versions.get()
    assert (version.active, away.labels.count()) == (False, 1)
    for url in (job["url"], version.get_absolute_url()):
        page = client.get(url).text
        assert all(
            text in page for text in ("<li>Work.Cut</li>", "gain the level Task", "learned from generated video")
        )
    assert client.get(f"/api/models/{version.pk}/file/").status_code == 200

    with pytest.raises(CommandError, match="no model yet"):
        scopeline("model", "--delete")
    scopeline("model", "--number=1", "--delete")
    monkeypatch.setattr(Command, "_can_ask", True)
    for answer, labels in (("n", 1), ("y", 2)):
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        assert "\nWork.Cut\n" in scopeline("model", f"--import={file}")
        assert (away.labels.count(), away.model_versions.get().active) == (labels, answer == "y")


def test_more_like_this_is_mended_after_the_features_are_lost(scopeline, project, admin):
    client, case = api_client(admin), Case.objects.get(name="op1")

    def alike():
        reply = client.get(f"/api/cases/{case.pk}/more-like-this/", {"start": 0, "end": 3})
        return {each["case_name"] for each in reply.data} if reply.status_code == 200 else None

    def lose_features():
        for part in project.cases.values_list("parts__video__sha256", flat=True):
            shutil.rmtree(settings.HOME.features / part)
        similarity._loaded.clear()

    assert alike() == {"op2", "op3"}  # which it did not learn from, and read on becoming active
    scopeline("prelabel", "op1")
    lose_features()
    assert alike() is None
    scopeline("prelabel", "op1")
    assert alike() == set()
    client.post(f"/api/projects/{project.pk}/prelabel/")
    run_queued_jobs()
    assert alike() == {"op2", "op3"}
    assert not project.jobs.exclude(state=Job.State.SUCCEEDED).exists()
