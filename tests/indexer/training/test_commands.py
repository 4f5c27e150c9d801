"""Training and pre-labelling through the commands, on a real encoder and a few seconds of generated video."""

import csv

import pytest
from django.core.management import CommandError

from annotations import review
from annotations.models import Case
from indexer.jobs import runner
from indexer.jobs.queue import cancel
from indexer.media.playback import Playback
from indexer.models import Job
from tests.factories import edit, make_member, run_queued_jobs, task, write_case


def operation(folder, number, labelled=True):
    tasks = [task("a.mp4", [(0, 2, "Open.Cut"), (2, 4, "Work.Cut")]), task("b.mp4", [(0, 2.4, "Close.Stitch")])]
    return write_case(folder, tasks if labelled else [], {"a.mp4": (4, number), "b.mp4": (2.4, 100 + number)})


@pytest.fixture
def cases(scopeline, tmp_path):
    scopeline("ingest", *(operation(tmp_path / f"op{number}", number) for number in (1, 2)))


def test_training_without_labels_names_the_cause(scopeline, tmp_path):
    scopeline("ingest", operation(tmp_path / "op", 1, labelled=False))
    with pytest.raises(CommandError, match="no labels to learn from"):
        scopeline("train")
    with pytest.raises(CommandError, match="no model yet"):
        scopeline("prelabel", "op")


def test_train_prelabel_correct_approve_and_retrain(scopeline, cases, tmp_path):
    first = scopeline("train", "--exclude=op2", "--json")
    assert (first["cases"], first["active"], first["scores"]) == (["op1"], True, {})

    scopeline("prelabel", operation(tmp_path / "new", 3, labelled=False))
    rows = list(csv.DictReader(scopeline("export", "new").splitlines()))
    assert [row["start"] for row in rows] == ["0"] + [row["end"] for row in rows[:-1]]
    assert rows[-1]["end"] == "6.4"
    assert {row["label"] for row in rows} <= {"Open.Cut", "Work.Cut", "Close.Stitch"}
    assert all(0 < float(row["confidence"]) <= 1 for row in rows)
    scopeline("prelabel", "new")
    case = Case.objects.get(name="new")
    assert case.timelines.get().revisions.count() == 1

    surgeon = make_member(case.project, "surgeon")
    revision = edit(case, surgeon, [(0, 6, "Work.Cut")])
    scores = scopeline("evaluate", "--json")
    assert [row["name"] for row in scores["cases"]] == ["op1", "op2"]
    assert all(0 <= scores[name] <= 1 for name in ("accuracy", "macro_f1", "edit"))
    review.approve(case, surgeon, revision)
    assert scopeline("train", "--json")["cases"] == ["new", "op1", "op2"]


def test_the_first_model_prelabels_the_cases_that_were_waiting(scopeline, cases, tmp_path):
    scopeline("ingest", operation(tmp_path / "new", 3, labelled=False))
    assert scopeline("train", "--queue", "--json")["state"] == "queued"
    run_queued_jobs()
    assert dict(Case.objects.values_list("name", "status")) == {
        "op1": "imported",
        "op2": "imported",
        "new": "prelabelled",
    }


def test_the_first_part_is_sketched_while_the_next_is_read(scopeline, cases, tmp_path):
    scopeline("train")
    scopeline("ingest", operation(tmp_path / "new", 39, labelled=False))  # no other test has cached its features
    job, seen = Job.objects.get(kind="prelabel"), []

    def look(fraction, message):
        if "b.mp4" in message:
            seen.append((Job.objects.get(pk=job.pk).sketch, Case.objects.get(name="new").current_revision))

    runner.run(job.pk, look)
    sketch, revision = seen[0]
    assert {segment["part"] for segment in sketch} == {job.case.parts.first().pk}
    assert (sketch[0]["start_us"], sketch[-1]["end_us"], revision) == (0, 4_000_000, None)
    job.refresh_from_db()
    assert (job.state, job.sketch) == ("succeeded", [])


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_thumbnails_come_from_the_prelabel_or_else_after_it(scopeline, cases, tmp_path, is_cancelled):
    scopeline("train")
    scopeline("ingest", operation(tmp_path / "new", 40 + is_cancelled, labelled=False))
    case = Case.objects.get(name="new")
    if is_cancelled:
        cancel(case.jobs.get(), make_member(case.project, "admin"))
    run_queued_jobs()
    assert all(Playback(part.video).has_thumbnails for part in case.parts.all())
    assert case.jobs.filter(kind="playback").exists() == is_cancelled


def test_an_excluded_case_is_not_learned_under_another_name(scopeline, cases, tmp_path):
    assert "op2 has some of the same video" in scopeline("ingest", operation(tmp_path / "copy", 2))
    assert scopeline("train", "--exclude=op2", "--json")["cases"] == ["op1"]


def test_of_two_copies_the_approved_one_is_learned(scopeline, cases, tmp_path):
    scopeline("ingest", operation(tmp_path / "second-look", 2))
    case = Case.objects.get(name="second-look")
    review.approve(case, make_member(case.project, "surgeon"), case.current_revision)
    assert scopeline("train", "--exclude=op1", "--json")["cases"] == ["second-look"]
