"""Asking for the same job twice."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from annotations import review
from indexer.jobs.queue import enqueue
from indexer.label_studio_sync.jobs import PULL, PullOptions
from indexer.models import Job
from indexer.training.jobs import TRAIN, TrainingOptions
from tests.factories import api_client, edit, make_case, make_member, make_project

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def project():
    return make_project()


@pytest.fixture
def admin(project):
    return make_member(project, "admin")


def claim(**fields):
    Job.objects.filter(state="queued").update(state="running", started_at=timezone.now(), **fields)


def test_simultaneous_requests_make_one_job(project, admin):
    together = Barrier(6)

    def ask(_):
        connection.ensure_connection()
        together.wait()
        try:
            return enqueue(TRAIN, project, TrainingOptions()).pk
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as threads:
        assert set(threads.map(ask, range(6))) == {Job.objects.get().pk}


def test_a_second_click_finds_the_job_that_a_worker_has_taken(project, admin):
    client = api_client(admin)
    for route in ("train", "evaluate", "evaluate-forecasts", "train-vlm", "train-generator"):
        first = client.post(f"/api/projects/{project.pk}/{route}/").data["id"]
        claim()
        assert client.post(f"/api/projects/{project.pk}/{route}/").data["id"] == first


@pytest.mark.parametrize("change", ["approval", "plan", "cancel"])
def test_a_running_training_does_not_answer_once_it_is_out_of_date(project, admin, change):
    case, surgeon, client = make_case(project), make_member(project, "surgeon"), api_client(admin)
    first = enqueue(TRAIN, project, TrainingOptions())
    claim()
    revision = edit(case, surgeon, [(0, 5, "Setup.Scope.No Action")])
    assert enqueue(TRAIN, project, TrainingOptions()) == first
    if change == "approval":
        review.approve(case, surgeon, revision)
    elif change == "plan":
        client.patch(f"/api/projects/{project.pk}/training-plan/", {"reserved_cases": [case.pk]})
    else:
        client.post(f"/api/jobs/{first.pk}/cancel/")
    assert enqueue(TRAIN, project, TrainingOptions()) != first


def test_a_running_pull_answers_only_a_double_click(project, admin):
    first = enqueue(PULL, project, PullOptions(), user=admin)
    claim()
    assert enqueue(PULL, project, PullOptions(), user=admin) == first
    after_a_webhook = enqueue(PULL, project, PullOptions())
    assert after_a_webhook != first
    after_a_webhook.delete()
    Job.objects.update(created_at=timezone.now() - timedelta(minutes=1))
    assert enqueue(PULL, project, PullOptions(), user=admin) != first
