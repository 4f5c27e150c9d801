"""Starting to watch a folder, and changing how."""

from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from annotations.errors import Refusal
from annotations.models import Project
from indexer.ingest import folders
from indexer.models import WatchedFile, WatchedFolder
from indexer.watching import filing


def watch(project: Project, **settings: Any) -> WatchedFolder:
    """What is not given stays as it is. Files that were refused are tried again."""
    if "path" in settings:
        settings["path"] = _allowed(project, settings["path"])
    with transaction.atomic():
        project.lock()
        folder = WatchedFolder.objects.filter(project=project).first() or WatchedFolder(project=project)
        if not folder.pk and not {"path", "grouping"} <= settings.keys():
            raise Refusal("No folder is being watched. To start, give its path and how to group its files.")
        if settings.get("path", folder.path) != folder.path:
            folder.heard_at, folder.problem, folder.files, folder.waiting, folder.passed_over = None, "", 0, 0, []
        for name, value in settings.items():
            setattr(folder, name, value)
        try:
            folder.clean_fields()
        except ValidationError as error:
            raise Refusal(" ".join(f"{name}: {why[0]}" for name, why in error.message_dict.items())) from error
        folder.save()
        _forget_refusals(project)
    return folder


@transaction.atomic
def stop(project: Project) -> None:
    """The cases stay, and so does the note of which files were taken."""
    project.lock()
    WatchedFolder.objects.filter(project=project).delete()
    _forget_refusals(project)
    for operation in project.operations.filter(is_arriving=True):  # nobody is left to wait for their pre-labels
        filing.hand_out(project, operation)


def _forget_refusals(project: Project) -> None:
    outcomes = (WatchedFile.Outcome.REFUSED, WatchedFile.Outcome.POSTPONED)
    project.watched_files.filter(outcome__in=outcomes, copy_folder="").delete()


def _allowed(project: Project, text: str) -> str:
    """Only a site admin decides what a project may read, so it lies in a folder that one has allowed."""
    path = folders.promptly(text, Path(text).resolve) if Path(text).is_absolute() else Path(text)
    folders.require_allowed(project, [path])
    if not folders.promptly(text, path.is_dir):
        raise Refusal(f"{text} is not a folder on the server.")
    return str(path)
