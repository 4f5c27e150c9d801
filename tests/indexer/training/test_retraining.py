"""Retraining that an admin can trust."""

import io
import json
from zipfile import ZipFile

import numpy as np
import pytest
from django.core.management import CommandError

from annotations import review
from annotations.models import Case, Project
from annotations.segments import SECOND
from annotations.taxonomy.editing import rename
from indexer.features.grid import SampleGrid
from indexer.models import Job, ModelVersion
from indexer.training import held_out, retraining
from inference.decoding.evidence import Decoding
from tests.factories import (
    api_client,
    edit,
    make_case,
    make_member,
    make_project,
    run_queued_jobs,
    store_prelabel,
    task,
    write_case,
)

SETUP = "Setup.Scope.No Action"


def operation(folder, number, label="Work"):
    return write_case(folder, [task("a.mp4", [(0, 4, label)])], {"a.mp4": (4, number)})


def active_number():
    return ModelVersion.objects.get(active=True).number


def test_a_new_model_takes_over_only_if_no_worse_on_cases_new_to_both(scopeline, tmp_path):
    # A model that has seen one label can give no other, so its score on the reserved case is known beforehand.
    scopeline(
        "ingest",
        *(
            operation(tmp_path / name, number, label)
            for number, (name, label) in enumerate([("wrong", "Rest"), ("right", "Work"), ("reserved", "Work")])
        ),
    )
    project = Project.objects.get()
    admin = api_client(make_member(project, "admin"))
    admin.patch(
        f"/api/projects/{project.pk}/training-plan/", {"reserved_cases": [Case.objects.get(name="reserved").pk]}
    )

    assert scopeline("train", "--exclude=right", "--json")["cases"] == ["wrong"]
    better = scopeline("train", "--exclude=wrong", "--json")["comparison"]
    assert (better["cases"], better["new"]["accuracy"], better["active"]["accuracy"], active_number()) == (1, 1, 0, 2)
    assert "It was worse than Model 2 on 1 case" in scopeline("train", "--exclude=right")
    admin.patch(f"/api/projects/{project.pk}/training-plan/", {"reserved_cases": []})
    assert "an admin decides" in scopeline("train")
    assert active_number() == 2

    admin.post(f"/api/models/{ModelVersion.objects.get(number=1).pk}/activate/")
    assert active_number() == 1


def test_a_model_travels_as_one_file_without_case_names(scopeline, tmp_path):
    scopeline("ingest", *(operation(tmp_path / f"secret-{number}", number) for number in (1, 2)))
    scopeline("train")
    home, version = Project.objects.get(), ModelVersion.objects.get()
    admin = api_client(make_member(home, "admin"))
    page = admin.get(version.get_absolute_url()).text
    assert all(text in page for text in ("secret-1", "Held-out scores", "Where it was right", "Reliability"))
    rename(home, "Work", "Renamed")
    file = io.BytesIO(b"".join(admin.get(f"/api/models/{version.pk}/file/").streaming_content))
    assert b"secret" not in file.getvalue()
    assert {name.rsplit(".")[-1] for name in ZipFile(file).namelist()} == {"json", "safetensors"}

    Project.objects.update(name="Home")
    away = make_project("P", paths=[("Other",)])
    file.seek(0)
    api_client(make_member(away, "admin")).post(f"/api/projects/{away.pk}/models/import/", {"file": file}, "multipart")
    run_queued_jobs()
    scopeline("prelabel", write_case(tmp_path / "new", videos={"a.mp4": (4, 3)}))
    assert ",Renamed," in scopeline("export")


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        (None, "is not a Scopeline model"),
        ({"model.json": "{}", "weights.pkl": ""}, "other than JSON and safetensors"),
        ({"../model.json": "{}"}, "other than JSON and safetensors"),
        ({"model.json": json.dumps({"format_version": 99})}, "format 99"),
    ],
)
def test_a_file_that_is_no_model_is_refused(scopeline, tmp_path, members, cause):
    make_project("P")
    file = tmp_path / "model.zip"
    file.write_text("text")
    if members:
        with ZipFile(file, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)
    with pytest.raises(CommandError, match=cause):
        scopeline("model", f"--import={file}")
    assert file.exists()
    assert not ModelVersion.objects.exists()


def test_retraining_is_queued_once_after_enough_approvals(db):
    project = make_project()
    surgeon, admin = make_member(project, "surgeon"), api_client(make_member(project, "admin"))
    admin.patch(f"/api/projects/{project.pk}/training-plan/", {"retrain_every": 2})
    queued = []
    for case in [make_case(project) for _ in range(4)]:
        review.approve(case, surgeon, edit(case, surgeon, [(0, 5, SETUP)]))
        retraining.queue_due_retraining()
        queued.append(project.jobs.filter(state=Job.State.QUEUED).update(state=Job.State.FAILED))
    assert queued == [0, 1, 0, 1]


def test_the_least_sure_untouched_case_is_suggested_first(db):
    project = make_project()
    sure, unsure, touched = (make_case(project, durations=[4]) for _ in range(3))
    for case, strength in ((sure, 9), (unsure, 0.2), (touched, 0.1)):
        store_prelabel(case, [(0, 4, SETUP)], strength)
    member = make_member(project)
    edit(touched, member, [(0, 1, SETUP)])
    advice = api_client(member).get(f"/api/projects/{project.pk}/training-advice/").data
    assert [each["case"] for each in advice["label_next"]] == [unsure.pk, sure.pk]


def test_a_long_confident_disagreement_with_an_import_is_pointed_out_until_someone_looks(scopeline, tmp_path):
    scopeline("ingest", write_case(tmp_path / "op", [task("a.mp4", [(0, 10, "A"), (10, 18, "B")], length=20)]))
    case = Case.objects.get()
    labels = list(case.project.labels.values_list("pk", flat=True))
    version = case.project.model_versions.create(number=1, label_ids=labels, scores={})
    truth = np.repeat([0, 1, -1], [10, 8, 2])
    predicted = np.repeat([0, 1, 0, 1], [2, 5, 4, 9])  # five seconds against A, and a boundary one second late
    decoding = Decoding(predicted, 0.02 + 0.96 * np.eye(2)[predicted], np.arange(2))
    held_out.record(version, case.trusted_revision, SampleGrid(case.layout().durations, SECOND), truth, decoding).save()

    member = make_member(case.project)
    client, url = api_client(member), f"/api/projects/{case.project_id}/training-advice/"
    (dispute,) = client.get(url).data["disputes"]
    assert (dispute["start_us"], dispute["end_us"], dispute["imported_label"]) == (2 * SECOND, 7 * SECOND, labels[0])
    assert f"/cases/{case.pk}/?t=2.000" in client.get(f"/projects/{case.project_id}/models/").text
    edit(case, member, [(0, 18, "B")])
    assert client.get(url).data["disputes"] == []
