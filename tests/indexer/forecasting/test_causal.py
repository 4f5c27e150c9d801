"""A causal pre-label's life: made with a pre-label or on request, scored, and removed with what it came from."""

import numpy as np
import pytest
import torch

from annotations import readings
from annotations.models import Case
from annotations.taxonomy.editing import rename
from annotations.taxonomy.lookup import Taxonomy
from indexer.forecasting import causal
from indexer.forecasting.choosing import current_seconds
from indexer.ingest import parts, replacing
from indexer.media.sources import examine
from indexer.prelabelling import replay_backlog
from indexer.storage import files
from inference.selftest.networks import random_encoder
from tests.factories import (
    api_client,
    make_case,
    make_member,
    make_project,
    numbered_video,
    run_queued_jobs,
    store_prelabel,
    task,
    write_case,
)
from tests.indexer.training.test_coarse_to_fine import record

IDLE, CUT = "Setup.Scope.No Action", "Dissection.Mucosal Dissection.Dissection"


def stored(case):
    case.refresh_from_db()
    return causal.stored(current_seconds(case))


def test_from_training_to_a_case_that_is_labelled_as_it_looked(scopeline, tmp_path):
    torch.manual_seed(0)
    encoder = f"--encoder={random_encoder(tmp_path / 'encoder', 'vit_tiny_patch16_224', depth=3, embed_dim=48)}"
    for name, change in {"a": 30, "b": 26, "early": 22, "late": 41}.items():
        labelled = [task("a.mp4", [(0, change, "Red"), (change, 60, "Blue")])] * (len(name) == 1)
        record(write_case(tmp_path / name, labelled) / "a.mp4", change)
        scopeline("ingest", tmp_path / name)
    trained = scopeline("train", encoder, "--horizons=5", "--json")
    run_queued_jobs()
    early, late = Case.objects.get(name="early"), Case.objects.get(name="late")
    client, labels = api_client(make_member(early.project)), list(Taxonomy(early.project).labels)

    # The two videos are alike for 22 s. Their pre-labels' refining looked at different frames, and must leave no trace.
    one, other, seconds = stored(early), stored(late), np.arange(60)
    np.testing.assert_allclose(one.belief(labels, seconds[:25]), other.belief(labels, seconds[:25]), atol=0.01)
    assert (one.label_ids[0], one.label_ids[-1]) == (other.label_ids[40], other.label_ids[-1])
    assert one.label_ids[0] != one.label_ids[40]
    assert one.confidence(seconds).min() > 0
    assert not one.learned_from_case

    files.delete(causal.file_of(early), causal.file_of(late))  # as before an upgrade, or after a restore
    revisions = early.current_revision, late.current_revision
    replay_backlog.queue_next()
    run_queued_jobs()
    assert all(map(stored, (early, late)))
    assert (early.current_revision, late.current_revision) == revisions
    assert not stored(imported := Case.objects.get(name="a"))
    assert client.post(f"/api/cases/{imported.pk}/causal-prelabel/").status_code == 202
    run_queued_jobs()
    assert stored(imported).learned_from_case

    assert trained["forecasters"][0]["scores"]["as_it_looked"]["case_count"] == 2
    assert "Forecaster, from the video so far" in client.get(f"/projects/{early.project_id}/forecasts/").text
    assert "Nothing changes, from the model's label" in scopeline("evaluate", "--forecast", "--horizons=5")
    job = early.project.jobs.get(kind="evaluate_forecasts")
    [phase] = job.result["as_it_looked"]["prelabels"]
    assert phase["commonest"] < phase["causal"]["accuracy"] < phase["hindsight"]["accuracy"]
    assert "From the whole recording" in client.get(f"/jobs/{job.pk}/").text


def test_it_speaks_in_today_s_labels_and_only_for_the_order_of_parts_that_it_saw(db):
    case = make_case(project := make_project(), durations=[2.5, 2.5])
    store_prelabel(case, [(0, 5, IDLE)], causal_spans=[(0, 2.5, IDLE), (2.5, 5, CUT)])
    idle, cut = (Taxonomy(project).find(tuple(text.split("."))) for text in (IDLE, CUT))
    assert stored(case).label_ids.tolist() == [idle.pk] * 3 + [cut.pk] * 2
    np.testing.assert_allclose(stored(case).belief([cut.pk, idle.pk], np.array([1, 4])), [[0, 1], [1, 0]], atol=1e-5)
    rename(project, CUT, IDLE, merge=True)
    assert stored(case).classes([idle.pk]).tolist() == [0] * 5

    admin = make_member(project, "admin")
    assert "no video" in api_client(admin).post(f"/api/cases/{case.pk}/causal-prelabel/").data["detail"]
    parts.reorder(case, admin, [part.pk for part in case.parts.order_by("-position")])
    assert not stored(case)


@pytest.mark.parametrize(
    "remove",
    [
        lambda case, admin: parts.remove(case.parts.last(), admin),
        lambda case, admin: replacing.replace(case.parts.last(), examine(numbered_video(2, tag=7))),
        lambda case, admin: readings.start(case, admin, [make_member(case.project) for _ in "ab"], with_prelabel=False),
    ],
)
def test_it_goes_with_its_video_and_with_a_withheld_pre_label(db, django_capture_on_commit_callbacks, remove):
    case = make_case(make_project(), durations=[2, 2], video=True)
    store_prelabel(case, [(0, 4, IDLE)])
    assert files.exists(file := causal.file_of(case))
    with django_capture_on_commit_callbacks(execute=True):
        remove(case, make_member(case.project, "admin"))
    assert not files.exists(file)
