import json
import shutil

import pytest
from django.conf import settings
from django.utils import timezone

from annotations.models import Revision
from indexer.forecasting import causal
from indexer.forecasting.generated_frames import frame_file
from indexer.forecasting.surprises import cache_folder
from indexer.ingest import parts
from indexer.media.sources import examine
from indexer.models import Download, Prelabel
from tests.factories import make_case, numbered_video, run_queued_jobs, store_prelabel
from tests.indexer.library.helpers import CUT

pytestmark = pytest.mark.django_db(transaction=True)


def case_with_video(project, name, folder):
    """With a file of each kind that is made from a video."""
    folder.mkdir(exist_ok=True)
    case, video = make_case(project, name, durations=[2]), examine(folder / shutil.copy(numbered_video(2, 77), folder))
    video.part = case.parts.get()
    video.save()
    made = [settings.HOME.playback / video.sha256 / "a.jpg", settings.HOME.features / video.sha256 / "a.npy"]
    for file in made:
        file.parent.mkdir(exist_ok=True)
        file.touch()
    return case, video.path, made


def delete(admin, case, **options):
    return admin.post(f"/api/cases/{case.pk}/delete/", {"name": case.name, **options})


def test_deleting_takes_all_that_was_made_and_names_the_models(project, admin):
    case, upload, made = case_with_video(project, "a", settings.HOME.uploads / "one")
    revision, other = store_prelabel(case, [(0, 2, CUT)]), make_case(project)
    project.model_versions.get().training_revisions.add(revision)
    forecaster = project.forecasters.create(number=1, cohort=1, label_ids=[], scores={}, feature_spec={})
    forecaster.training_revisions.add(revision)
    for name, cases in {"own": [case], "shared": [case, other]}.items():
        project.source_exports.create(name=name, sha256=name, content=b"[]").cases.set(cases)
    admin.post(f"/api/cases/{case.pk}/collect/", {"start": 0, "end": 1, "name": "A"})
    admin.post(f"/api/cases/{case.pk}/cut/", {"start": 0, "end": 1})
    run_queued_jobs()
    preview = frame_file(case.jobs.create(project=project, kind="forecast", state="succeeded"), 5)
    preview.parent.mkdir(exist_ok=True)
    preview.touch()
    made += [case.parts.get().video.memo_file, causal.file_of(case), cache_folder(case)]
    made[-1].mkdir(parents=True, exist_ok=True)
    files = [upload, upload.parent, *made, preview, Prelabel.objects.get().evidence_file, Download.objects.get().file]
    assert all(file.exists() for file in files)
    assert "Model 1, Forecaster 1" in admin.get(f"/cases/{case.pk}/details/").text

    assert delete(admin, case).data == {"learned_from_by": ["Model 1", "Forecaster 1"]}
    assert [file for file in files if file.exists()] == []
    assert (list(project.cases.all()), Revision.objects.count()) == ([other], 0)
    assert not project.source_exports.exists()
    assert not project.collections.get().clips.exists()
    assert "Model 1" in project.log.get(kind="deleted").text


def test_files_in_place_stay_and_so_does_what_another_case_shares(project, admin, tmp_path):
    uploaded, upload, made = case_with_video(project, "a", settings.HOME.uploads / "two")
    in_place, source, _ = case_with_video(project, "b", tmp_path)
    delete(admin, uploaded)
    assert [file.exists() for file in (upload, source, *made)] == [False, True, True, True]
    delete(admin, in_place)
    assert [file.exists() for file in (source, *made)] == [True, False, False]


def test_a_wrong_name_or_a_running_job_deletes_nothing(project, admin):
    case = make_case(project)
    assert "type its name" in admin.post(f"/api/cases/{case.pk}/delete/", {"name": "other"}).data["detail"]
    project.jobs.create(kind="train", state="running")
    assert "may be using this case" in delete(admin, case).data["detail"]
    assert project.cases.get() == case


def test_an_export_with_other_cases_is_named_and_can_be_kept(project, admin):
    case, other = make_case(project), make_case(project)
    for name, cases in {"own.json": [case], "shared.json": [case, other], "other.json": [other]}.items():
        project.source_exports.create(name=name, sha256=name, content=b"[]").cases.set(cases)
    page = admin.get(f"/cases/{case.pk}/details/").text
    assert [name in page for name in ("own.json", "shared.json", "other.json")] == [False, True, False]
    delete(admin, case, keep_shared_exports=True)
    assert {export.name for export in project.source_exports.all()} == {"shared.json", "other.json"}


def test_the_name_leaves_job_reports_and_model_scores(project, admin):
    case, other = make_case(project, "MRN 12"), make_case(project, "MRN 123")
    case.parts.filter(position=0).update(name="Smith.mp4")
    store_prelabel(other, [(0, 2, CUT)])
    scores = {"cases": [{"name": each.name, "accuracy": 0.5} for each in (case, other)]}
    project.model_versions.update(scores=scores)
    project.forecasters.create(number=1, cohort=1, label_ids=[], scores={"cases": [case.name]}, feature_spec={})
    description = project.model_versions.get().folder / "model.json"
    description.parent.mkdir(exist_ok=True)
    description.write_text(json.dumps({"scores": scores}))
    ingest = project.jobs.create(
        kind="ingest",
        state="failed",
        finished_at=timezone.now(),
        message="Smith.mp4 is damaged.",
        options={"paths": ["/in/MRN 12", "/in/MRN 123"], "choices": {"cases": {"Smith.mp4": "MRN 12"}}},
        result={"cases": [{"case": each.name, "id": each.pk} for each in (case, other)]},
    )
    project.jobs.create(kind="train", state="succeeded", options={"exclude": [case.name]}, result={"scores": scores})

    delete(admin, case)
    records = [project.jobs.values(), project.model_versions.values(), project.forecasters.values()]
    left = f"{[list(each) for each in records]} {description.read_text()}".replace(other.name, "")
    assert ("MRN" in left, "Smith" in left) == (False, False)
    assert [row["name"] for row in project.model_versions.get().scores["cases"]] == ["A deleted case", "MRN 123"]
    assert "MRN 123" in admin.get(ingest.get_absolute_url()).text


def test_removing_a_part_takes_the_downloads_that_show_it(project, admin):
    case = make_case(project, durations=[2, 2], video=True)
    admin.post(f"/api/cases/{case.pk}/cut/", {"start": 0, "end": 1})
    run_queued_jobs()
    download = Download.objects.get()
    parts.remove(case.parts.first(), download.owner)
    assert (download.file.exists(), Download.objects.count()) == (False, 0)
