import sys
from typing import Any

from django.core.management.base import CommandParser

from annotations import exports
from annotations.errors import Refusal
from annotations.projects import find_project
from indexer.management.base import ProjectCommand
from inference.progress import silent

ARCHIVES = ("frames", "microclips")


class Command(ProjectCommand):
    help = "Writes timelines to standard output. The formats frames and microclips are zip files."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("cases", nargs="*", metavar="CASE", help="all the project's cases, if none is named")
        parser.add_argument("--format", type=str.lower, choices=[*exports.FORMATS, *ARCHIVES], default="csv")
        parser.add_argument("--timeline", choices=exports.TIMELINES, default="current")
        parser.add_argument("--frame-rate", type=float, metavar="N", help="for frames: in place of each video's own")

    def handle(self, *, cases: list[str], timeline: str, frame_rate: float | None, **options: Any) -> None:
        project, kind = find_project(options["project"]), options["format"]
        if kind not in ARCHIVES:
            self.stdout.write(exports.export(project, cases, kind, timeline), ending="")
            return
        if sys.stdout.isatty():
            raise Refusal(f"This format is a zip file. Send it to one, as in `> {kind}.zip`.")
        from indexer.exports import (
            frames,  # they load the video libraries
            microclips,  # they load the video libraries
        )

        if kind == "frames":
            frames.write(project, cases, timeline, frame_rate, sys.stdout.buffer, silent)
        elif timeline != "current":
            raise Refusal("Microclips are cut from imported and approved timelines only.")
        else:
            clips = microclips.MicroclipSet(project, cases)
            clips.write(sys.stdout.buffer, silent)
            self.stderr.write(clips.summary, str)
