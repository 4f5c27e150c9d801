from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from annotations.errors import Refusal
from annotations.projects import project_named
from indexer.ingest import folders
from indexer.management.base import ProjectCommand
from indexer.models import WatchedFolder
from indexer.watching import setting_up

SETTINGS = ("grouping", "gap_minutes", "quiet_seconds", "skip_present")


class Command(ProjectCommand):
    help = "Has the workers add a case for each operation that is recorded to a folder. Alone, it says how that goes."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("path", nargs="?", metavar="FOLDER")
        parser.add_argument("--by", dest="grouping", choices=WatchedFolder.Grouping.values, help="how to group files")
        parser.add_argument("--gap-minutes", type=int, metavar="N", help="the longest break within an operation")
        parser.add_argument("--quiet-seconds", type=int, metavar="N", help="how long a file must stay unchanged")
        parser.add_argument(
            "--skip-present", action="store_true", default=None, help="take only what comes from now on"
        )
        parser.add_argument("--retry", action="store_true", help="try again the files that were not taken")
        parser.add_argument("--stop", action="store_true")

    def handle(self, *, path: str | None, retry: bool, stop: bool, **options: Any) -> None:
        if not (project := project_named(options["project"])):
            raise Refusal(f"There is no project named {options['project']}.")
        settings = {name: options[name] for name in SETTINGS if options[name] is not None}
        if stop:
            setting_up.stop(project)
        elif path or settings or retry:
            with transaction.atomic():
                if path:  # whoever runs a command can read the disk anyway
                    settings["path"] = folders.allow(project, str(Path(path).absolute())).path
                setting_up.watch(project, **settings)
        folder = WatchedFolder.objects.filter(project=project).first()
        self.stdout.write(describe(folder) if folder else "No folder is being watched.")


def describe(folder: WatchedFolder) -> str:
    lines = [f"Watching {folder}. Grouping: {folder.get_grouping_display().lower()}.", folder.trouble or folder.summary]
    lines += [f"Not taken: {each.name}: {each.reason}" for each in folder.not_taken]
    return "\n".join([*lines, *folder.notes])
