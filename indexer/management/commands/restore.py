from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotations.models import Case, Project
from indexer.management import base
from indexer.media import playback
from indexer.models import Video
from indexer.operations.backups import restore
from indexer.prelabelling.versions import queue_reading


class Command(base.Command):
    help = "Fills a new site from a backup. With DATABASE_URL set, this also moves a site to PostgreSQL."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)
        parser.add_argument("--skip-damaged", action="store_true", help="go without files that are missing or damaged")

    def prepare_database(self) -> None:
        """The backup decides which tables are made first."""

    def handle(self, *, folder: Path, skip_damaged: bool, **options: Any) -> None:
        for file in restore(folder, skip_damaged=skip_damaged):
            self.stderr.write(f"Not restored: {file}")
        for case in Case.objects.filter(pk__in=Video.objects.values("part__case")).select_related("project"):
            playback.request(case, None)
        for project in Project.objects.all():
            queue_reading(project, None)
        self.stdout.write(
            f"Restored {Case.objects.count()} cases. Workers will make their thumbnails and features again."
        )
