"""A kind of job, or a chore, is one module and one line in a table. This module is one of each."""

import json

import pytest
from django.conf import settings as site_settings
from django.core.management import call_command
from django.utils.html import escape
from django.utils.module_loading import import_string
from msgspec import Struct

from annotations.models import Project
from indexer.jobs import chores
from indexer.jobs.kinds import QUEUES, JobKind, Options, all_kinds, as_json, kind_of, queue_of
from indexer.jobs.queue import enqueue
from indexer.jobs.repeats import always
from indexer.models import Job
from tests.factories import api_client, make_member, make_project, run_queued_jobs

pytestmark = pytest.mark.django_db(transaction=True)


class DoubleOptions(Options, frozen=True):
    number: int


class DoubleResult(Struct):
    doubled: int


DOUBLE = JobKind(
    name="double",
    title="Double a number",
    queue="cpu",
    options=DoubleOptions,
    result=DoubleResult,
    handler=f"{__name__}.double",
    answers_repeat=always,
)


@DOUBLE.handles
def double(job, options, progress):
    return DoubleResult(2 * options.number)


def failing_chore():
    raise OSError("The disk is away.")


def useful_chore():
    make_project()


def test_a_new_kind_runs_and_is_shown_without_a_migration(settings):
    settings.JOB_KINDS = [*settings.JOB_KINDS, f"{__name__}.DOUBLE"]
    project = make_project()
    job, member = enqueue(DOUBLE, project, DoubleOptions(21)), api_client(make_member(project))
    run_queued_jobs()
    assert member.get(f"/api/jobs/{job.pk}/").data["result"] == {"doubled": 42}
    assert "Double a number" in member.get(job.get_absolute_url()).text
    call_command("makemigrations", "--check", "--dry-run")


def test_every_kind_names_functions_that_exist_and_has_a_page_in_any_state():
    project = make_project()
    member = api_client(make_member(project))
    assert len({kind.name for kind in all_kinds()}) == len(all_kinds())
    for kind in all_kinds():
        assert callable(kind.queue) or kind.queue in QUEUES
        assert len(kind.name) <= Job._meta.get_field("kind").max_length
        assert all(
            callable(import_string(name)) for name in (kind.handler, *kind.clean_up, *dict(kind.follows).values())
        )
        for state in ("queued", "cancelled"):
            assert (
                escape(kind.title)
                in member.get(project.jobs.create(kind=kind.name, state=state).get_absolute_url()).text
            )


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("ingest", {"paths": ["/cases"], "prelabel": False}),
        ("preview", {"uploads": [1], "paths": [], "choices": {"overlaps": "later", "frame_rate": 25}}),
        ("pull", {"train": True}),
        ("dataset", {"format": "frames", "frame_rate": None}),
        ("playback", {"only_thumbnails": True}),
        ("train", {"exclude": ["a"], "activate": True, "fine_tune": False, "preset": "paper", "horizons": "1,5"}),
        ("evaluate", {"encoder": "resnet18", "seed": 3}),
        ("cut", {"download": 1}),
        ("encode", {"part": 1, "model": 2}),
        ("import_model", {"file": "scratch/a.zip", "name": "a.zip", "uploaded": True}),
        ("forecast", {"second": 3, "revision": 1, "forecaster": 1, "previews": True, "trains": True}),
        ("evaluate_forecasts", {"horizons": "1,5", "preset": "paper"}),
        ("train_generator", {"base": "a/b", "updates": 5, "moments": 2, "perceptual": True}),
    ],
)
def test_the_options_that_the_first_release_stored_keep_their_meaning(kind, options):
    job = Job(kind=kind, options=options)
    assert json.loads(json.dumps(as_json(kind_of(job).options_of(job)))).items() >= options.items()
    assert queue_of(job) in QUEUES


@pytest.mark.parametrize("group", site_settings.CHORES)
def test_every_chore_runs(group, caplog):
    chores.run(group)
    assert not caplog.records


def test_a_failing_chore_stops_no_other(settings, caplog):
    settings.CHORES = {"sweeper": [f"{__name__}.failing_chore", f"{__name__}.useful_chore"]}
    chores.run("sweeper")
    assert Project.objects.exists()
    assert "failing_chore failed: The disk is away." in caplog.text
