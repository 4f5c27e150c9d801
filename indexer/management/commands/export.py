import shlex
import sys
from typing import Any

from django.core.management.base import CommandParser

from annotations import exports
from annotations.errors import Refusal
from annotations.projects import find_project
from indexer.exports import making
from indexer.exports.formats import FORMATS as DATA_SETS
from indexer.jobs.foreground import progress_bar
from indexer.management.base import ProjectCommand
from indexer.storage import files


class Command(ProjectCommand):
    help = "Writes timelines, a data set as a zip, or a case's de-identified video to standard output."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("cases", nargs="*", metavar="CASE", help="all the project's cases, if none is named")
        parser.add_argument("--format", type=str.lower, choices=[*exports.FORMATS, *DATA_SETS], default="csv")
        parser.add_argument("--timeline", choices=exports.TIMELINES, default="current")
        parser.add_argument("--frame-rate", type=float, metavar="N", help="for frames: in place of each video's own")
        parser.add_argument("--approved-only", action="store_true", help="leave out cases that are not approved")
        parser.add_argument(
            "--details", action="store_true", help="for csv and events: add status, surgeon, date, tags and case fields"
        )

    def handle(self, *, cases: list[str], timeline: str, frame_rate: float | None, **options: Any) -> None:
        project, kind = find_project(options["project"]), options["format"]
        details, approved_only = options["details"], options["approved_only"]
        if kind not in DATA_SETS:
            unscreened = exports.unscreened(project, cases, kind, approved_only=approved_only)
            text = exports.export(project, cases, kind, timeline, details=details, approved_only=approved_only)
            self.stdout.write(text, ending="")
            if unscreened:
                names = [case.name for case in unscreened]
                self.stderr.write(
                    "This lacks what the detector would find out of body in cases that are not screened yet. To add "
                    f"it, run this and export again: scopeline screen {shlex.join([*names, '--project', project.name])}"
                )
            return
        if details:
            raise Refusal(exports.NO_DETAILS)
        data_set = DATA_SETS[kind](project, cases, timeline, frame_rate, approved_only)
        if sys.stdout.isatty():
            raise Refusal(f"This format is not text. Send it to a file, as in `> {kind}.{data_set.suffix}`.")
        with files.holding(), progress_bar() as progress:
            making.write(data_set, sys.stdout.buffer, progress)
        if data_set.disclosure:  # the summary says how much video was left out
            self.stderr.write(data_set.summary, str)
