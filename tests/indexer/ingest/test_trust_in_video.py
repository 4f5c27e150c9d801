"""An import or an approval vouches for labels on the video that the part had then, and on no other."""

import shutil
from datetime import timedelta
from importlib import import_module

import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from annotations import review
from annotations.models import Case, Part
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.case_features import CaseFeatures
from indexer.forecasting.seconds import CaseSeconds
from indexer.models import ReplacedVideo
from indexer.privacy.visibility import Visibility
from inference.features.spec import FeatureSpec
from inference.recording import UNLABELLED
from tests.factories import api_client, edit, make_member, numbered_video, run_queued_jobs, task, watch, write_case
from tests.indexer.ingest.test_importing_again import submit_and_send_back
from tests.indexer.label_studio_sync.videos import late_video

RIGHT, WRONG = (2, 2), (1, 3)


@pytest.fixture
def case(project, scopeline, tmp_path):
    tasks = [task("p1.mp4", [(0, 1, "A")]), task("p2.mp4", [(0, 2, "B")])]
    scopeline("ingest", write_case(tmp_path / "op", tasks, {"p1.mp4": (1, 1), "p2.mp4": RIGHT}))
    return Case.objects.get()


@pytest.fixture
def replace(case, admin, uploader):
    def replace(video):
        client = uploader(admin)
        upload = client.send("new.mp4", numbered_video(*video).read_bytes())
        client.ask(uploads=[upload], choices={"case": "op", "replace": "p2.mp4"})
        run_queued_jobs()
        case.refresh_from_db()

    return replace


@pytest.fixture
def put_back(case, admin):
    def put_back():
        api_client(admin).post(f"/api/replaced-videos/{ReplacedVideo.objects.get().pk}/put-back/")
        case.refresh_from_db()

    return put_back


def approve(case):
    case.refresh_from_db()
    review.approve(case, surgeon := make_member(case.project, "surgeon"), case.current_revision)
    return surgeon


def trusted_parts():
    case = Case.objects.get()
    return [Part.objects.get(pk=each.part).name for each in review.trusted_segments(case, Taxonomy(case.project))]


def unchecked_parts(case):
    layout = case.layout()
    return [Part.objects.get(pk=each.part).name for each in Visibility(case).unchecked(layout.between(0, 10**9))]


def test_no_model_learns_from_the_wrong_pictures(case, replace):
    replace(WRONG)
    taxonomy = Taxonomy(case.project)
    for samples in (CaseFeatures(case, FeatureSpec()), CaseSeconds(case, case.trusted_revision, taxonomy)):
        labels = samples.trusted_labels(taxonomy)
        assert [(labels[place] != UNLABELLED).any() for place in samples.places_of_videos().values()] == [True, False]


def test_an_import_is_trusted_only_on_its_own_video(case, replace, put_back, scopeline, tmp_path):
    replace(WRONG)
    assert trusted_parts() == ["p1.mp4"]
    scopeline("ingest", write_case(tmp_path / "later" / "op", [task("p1.mp4", [(0, 1, "C")])]))
    assert trusted_parts() == ["p1.mp4"]
    put_back()
    assert trusted_parts() == ["p1.mp4", "p2.mp4"]


@pytest.mark.parametrize("way", ["put back", "uploaded again"])
def test_the_right_video_brings_the_approval_back(case, replace, put_back, way):
    taxonomy = Taxonomy(case.project)
    case.project.labels.filter(pk=taxonomy.add(("Outside",)).pk).update(out_of_body=True)
    watch(case, approve(case))
    approved = case.current_revision
    for _ in range(2):
        replace(WRONG)
        assert (case.status, trusted_parts()) == ("in_correction", ["p1.mp4"])
        assert "p2.mp4" in unchecked_parts(case)
        put_back() if way == "put back" else replace(RIGHT)
        assert (case.status, case.current_revision) == ("approved", approved)
        assert (trusted_parts(), unchecked_parts(case)) == (["p1.mp4", "p2.mp4"], [])


def test_an_approval_counts_for_the_video_that_it_saw(case, replace, put_back):
    approve(case)
    replace(WRONG)
    surgeon = approve(case)
    assert trusted_parts() == ["p1.mp4", "p2.mp4"]
    put_back()
    assert (case.status, trusted_parts()) == ("in_correction", ["p1.mp4"])
    put_back()
    review.send_back(case, surgeon, case.current_revision)
    assert trusted_parts() == ["p1.mp4"]


def test_an_edit_on_the_wrong_video_neither_is_approved_nor_checks_the_right_one(case, admin, replace, put_back):
    taxonomy = Taxonomy(case.project)
    case.project.labels.filter(pk=taxonomy.add(("Outside",)).pk).update(
        out_of_body=True, created_at=timezone.now() - timedelta(days=1)
    )
    approve(case)
    replace(WRONG)
    edit(case, admin, [(0, 2, "A")])
    put_back()
    assert case.status == "in_correction"
    assert "p2.mp4" in unchecked_parts(case)


def test_a_part_that_was_added_meanwhile_still_needs_approval(case, replace, put_back, scopeline, tmp_path):
    approve(case)
    replace(WRONG)
    scopeline("ingest", write_case(tmp_path / "later" / "op", videos={"p3.mp4": (1, 4)}))
    put_back()
    assert case.status == "in_correction"


@pytest.mark.parametrize("decide", [submit_and_send_back, approve])
def test_a_late_picture_makes_no_reviewed_labels_trusted_where_they_do_not_lie(project, scopeline, tmp_path, decide):
    folder = write_case(tmp_path / "op", [task("a.mp4", [(1, 2, "A"), (2, 5, "B")])])
    scopeline("ingest", folder)
    decide(Case.objects.get())
    shutil.copy(late_video("mp4"), folder / "a.mp4")
    for given in (folder / "a.mp4", folder):
        scopeline("ingest", given, "--case=op")
        assert trusted_parts() == []
    approve(Case.objects.get())
    assert trusted_parts() == ["a.mp4", "a.mp4"]


def test_a_replacement_from_before_the_upgrade_still_counts(case):
    migration = import_module("annotations.migrations.0004_former_videos")
    state = MigrationLoader(None).project_state(("annotations", "0003_remembered_import_choices"))
    for operation in migration.Migration.operations[:2]:  # those that come before its data step
        operation.state_forwards("annotations", state)
    earlier_part = state.apps.get_model("annotations", "Part")
    column = earlier_part._meta.get_field("video_replaced_at")
    with connection.schema_editor() as schema:  # a site that has revisions cannot be migrated back
        schema.add_field(earlier_part, column)
    try:
        earlier_part.objects.filter(name="p2.mp4").update(video_replaced_at=timezone.now())
        migration.keep_replacements(state.apps, None)
    finally:
        with connection.schema_editor() as schema:
            schema.remove_field(earlier_part, column)
    assert trusted_parts() == ["p1.mp4"]
