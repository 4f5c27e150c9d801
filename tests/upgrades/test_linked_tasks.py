"""Release 5ed5954 did not note that a pulled task's part was deleted, so a migration has to work that out."""

from importlib import import_module

import pytest
from django.db.migrations.loader import MigrationLoader

from indexer.models import Connection
from tests.factories import make_case, make_project

MIGRATION = "0007_linked_task_digest_and_removal"
PULLED, DUE_AGAIN = "2026-01-01 00:00:00+00:00", ""


@pytest.mark.parametrize(("has_deleted", "removed"), [(True, {1, 2, 3}), (False, {1, 2})])
def test_tasks_whose_parts_were_deleted_are_marked_with_or_without_labels(db, has_deleted, removed):
    project, other = make_project(), make_project()
    (project if has_deleted else other).log.create(kind="deleted", text="The case a.")
    part = make_case(project).parts.first()
    tasks = Connection.objects.create(project=project, url="https://studio.example.org", remote_id=1).tasks
    rows = [
        (None, True, PULLED),
        (None, True, DUE_AGAIN),
        (None, False, PULLED),
        (None, False, DUE_AGAIN),  # its video could not be downloaded
        (part, True, PULLED),
        (part, False, PULLED),
    ]
    for number, (its_part, annotated, version) in enumerate(rows, 1):
        tasks.create(remote_id=number, part=its_part, annotated=annotated, version=version, path="/patient.mp4")

    apps = MigrationLoader(None).project_state(("indexer", MIGRATION)).apps
    import_module(f"indexer.migrations.{MIGRATION}").mark_removed(apps, None)

    assert {task.remote_id for task in tasks.filter(removed=True)} == removed
    assert {task.remote_id for task in tasks.filter(path="")} == removed
