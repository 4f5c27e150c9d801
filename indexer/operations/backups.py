"""A whole site as a folder, in a form that restores onto either database and into any later release."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from django.conf import settings
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from annotations.errors import Refusal, Unavailable
from indexer.forecasting import withdrawing
from indexer.ingest import uploads
from indexer.notifications import outbox
from indexer.operations import manifests
from indexer.operations.manifests import FILES, KEPT, TABLES
from indexer.storage import drafts, files, removal

# Django fills these itself, or they only matter to the site that is running.
SKIPPED_TABLES = (
    *("auth_permission", "django_content_type", "django_session"),
    *("indexer_removal", "indexer_storedfile", "indexer_worker"),
)
SECRET_KEY = "secret-key"  # stored Label Studio tokens are encrypted with it
DAMAGED_FILES_NAMED = 20
ROWS_PER_BATCH = 200


def back_up(folder: Path) -> dict[str, int]:
    """Safe while the site runs. Returns the rows written for each table."""
    if folder.exists():
        raise Refusal(f"{folder} exists already, and a backup never overwrites.")
    if any(folder.resolve().is_relative_to(settings.HOME.root / name) for name in KEPT):
        raise Refusal(f"{folder} lies inside what is backed up.")
    executor = MigrationExecutor(connection)
    migrations = executor.loader.graph.leaf_nodes()
    drafts.clear_abandoned()  # a killed backup may be taking the room that this one needs
    withdrawing.discard_withdrawn()
    with drafts.writing_beside(folder) as draft:
        (draft / TABLES).mkdir()
        with _snapshot():
            rows = {table: _dump(model, draft / TABLES / table) for table, model in _tables(executor, migrations)}
        # Files come second: one is always written before the row that names it.
        _save_files(draft / FILES)
        manifests.write(draft, migrations, rows)
    return rows


def restore(folder: Path, *, skip_damaged: bool = False) -> list[Path]:
    """Into an empty database: builds the tables as they were, fills them, and migrates them to this release.

    Returns the damaged files that it went without.
    """
    manifest, executor = manifests.read(folder), MigrationExecutor(connection)
    if not set(manifest.migrations) <= set(executor.loader.graph.nodes):
        raise Refusal(manifests.NEWER.format(folder))
    _require_empty(executor)
    damaged = manifests.damaged_files(folder, manifest)
    if damaged and not skip_damaged:
        raise Refusal(_describe_damage(damaged))
    executor.migrate(manifest.migrations)
    if files.strays():
        raise Refusal("The bucket holds objects that deleting a case would never remove. Restore into an empty bucket.")
    tables = dict(_tables(executor, manifest.migrations))
    _restore_files(folder / FILES, set(damaged))
    with transaction.atomic(), connection.cursor() as cursor:
        for table, model in tables.items():
            _load(model, folder / TABLES / table)
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)
    call_command("migrate", verbosity=0, skip_checks=True)
    uploads.discard_unrestored()
    outbox.forget_restored()
    return damaged


def _describe_damage(damaged: list[Path]) -> str:
    named = "".join(f"  {file}\n" for file in damaged[:DAMAGED_FILES_NAMED])
    more = f"  and {len(damaged) - DAMAGED_FILES_NAMED} more\n" if len(damaged) > DAMAGED_FILES_NAMED else ""
    return (
        f"These files of the backup are missing or damaged:\n{named}{more}"
        "Nothing was restored. Use another copy of the backup, or add --skip-damaged to restore all the rest."
    )


def _tables(executor: MigrationExecutor, migrations: list[tuple[str, str]]) -> Iterator[tuple[str, Any]]:
    for model in executor.loader.project_state(migrations).apps.get_models(include_auto_created=True):
        if model._meta.db_table not in SKIPPED_TABLES and not model._meta.proxy:
            yield model._meta.db_table, model


@contextmanager
def _snapshot() -> Iterator[None]:
    """Reads that all see one moment, and hold up no writer."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _dump(model: Any, file: Path) -> int:
    count = 0
    with file.open("wb") as lines:
        for row in model.objects.order_by("pk").values().iterator(ROWS_PER_BATCH):
            lines.write(msgspec.json.encode(row) + b"\n")
            count += 1
    return count


def _load(model: Any, file: Path) -> None:
    fields = {field.attname: field for field in model._meta.concrete_fields}
    for field in fields.values():
        field.auto_now = field.auto_now_add = False  # on the migration state's own copy of the model
    with file.open("rb") as lines:
        while rows := [msgspec.json.decode(line) for line in islice(lines, ROWS_PER_BATCH)]:
            made = (model(**{name: fields[name].to_python(value) for name, value in row.items()}) for row in rows)
            model.objects.bulk_create(made)


def _require_empty(executor: MigrationExecutor) -> None:
    applied = [node for node in executor.loader.applied_migrations if node in executor.loader.graph.nodes]
    if applied and any(model.objects.exists() for _, model in _tables(executor, applied)):
        raise Refusal("This site already holds data. Restore into a new SCOPELINE_HOME, or an empty database.")


def _save_files(target: Path) -> None:
    home = settings.HOME.root
    kept = [file for name in KEPT for file in files.listing(home / name)]
    left_out = {*removal.pending(), *uploads.unfit_for_backups(kept)}
    target.mkdir()
    for file in kept:
        try:
            if left_out.isdisjoint([file, *file.parents]):
                files.copy_out(file, target / file.relative_to(home))
        except (FileNotFoundError, Unavailable):
            if files.exists(file):  # and was not deleted meanwhile
                raise
    if (home / SECRET_KEY).exists():
        shutil.copy2(home / SECRET_KEY, target)


def _restore_files(source: Path, damaged: set[Path]) -> None:
    home = settings.HOME.root
    for file in (file for name in KEPT for file in files.on_disk(source / name) if file not in damaged):
        files.copy_in(file, home / file.relative_to(source))
    if (key := source / SECRET_KEY).exists() and key not in damaged:
        shutil.copy2(key, home)
