from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from indexer.management import base
from indexer.models import LogEntry, Video
from indexer.operations.backups import back_up
from indexer.operations.doctor import examine
from indexer.operations.manifests import is_kept


class Command(base.Command):
    help = "Writes the database, uploaded videos and models to a new folder. Safe while the site runs."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *, folder: Path, **options: Any) -> None:
        rows = back_up(folder.absolute())
        LogEntry.objects.create(kind=LogEntry.Kind.COMMAND, text=f"backup {folder}")
        self.stdout.write(f"{folder} holds {rows['annotations_case']} cases. It is patient data: keep it as safe.")
        if in_place := sum(not is_kept(location) for location in Video.objects.values_list("location", flat=True)):
            self.stdout.write(
                f"{in_place} videos are registered in place and were not copied. Back up their folders too."
            )
        if not (files := examine("Files")).ok:
            self.stderr.write(f"The backup is only as whole as the site. {files.text}")
