import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from django.core.management.base import CommandParser

from annotations.errors import Refusal
from annotations.formats.listings import Role, Unit
from annotations.models import Project
from annotations.projects import project_named, save_project
from annotations.taxonomy.built_in import BUILT_IN
from indexer.ingest.choices import Choices
from indexer.ingest.jobs import INGEST, ImportOptions
from indexer.management.base import JobCommand


class Command(JobCommand):
    help = "Adds cases from folders of video parts and their labels. Makes the project if it is new."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("paths", nargs="+", metavar="PATH", help="a case folder, a folder of them, or a file")
        parser.add_argument("--taxonomy", type=str.lower, choices=BUILT_IN, help="start from a built-in taxonomy")
        parser.add_argument("--frame-rate", type=float, metavar="N", help="the rate of frame numbers")
        parser.add_argument("--levels", default="", metavar="A,B", help="the controls to read, coarsest first")
        parser.add_argument("--events", default="", metavar="A,B", help="the controls or columns that mark events")
        parser.add_argument(
            "--column",
            action="append",
            default=[],
            metavar="HEADING=ROLE",
            help=f"what a table's column holds: {', '.join(get_args(Role))}",
        )
        parser.add_argument("--time-unit", choices=get_args(Unit), help="of a table's times, if its headings name none")
        parser.add_argument("--time-zero", metavar="TIME", help="a table's time at the first frame, such as 09:12:30")
        parser.add_argument(
            "--match", action="append", default=[], metavar="TASK=VIDEO", help="a task's video, if named otherwise"
        )
        grouping = parser.add_mutually_exclusive_group()
        grouping.add_argument("--case", metavar="NAME", help="everything is one case")
        grouping.add_argument("--case-per-task", action="store_true", help="each task or video is a case")
        grouping.add_argument("--case-pattern", metavar="REGEX", help="its first group, in a file's name, is the case")

    def handle(self, *, paths: list[str], taxonomy: str | None, match: list[str], **options: Any) -> None:
        if unpaired := [pair for pair in match if "=" not in pair]:
            raise Refusal(f"--match takes a task's file name, “=” and a video's, not “{unpaired[0]}”.")
        columns = {
            heading: role.strip().lower() for heading, _, role in (each.rpartition("=") for each in options["column"])
        }
        if "" in columns or not set(columns.values()) <= set(get_args(Role)):
            raise Refusal(f"--column takes a heading, “=” and one of {', '.join(get_args(Role))}.")
        choices = Choices(
            case=options["case"] or "",
            case_per_task=options["case_per_task"],
            case_pattern=options["case_pattern"] or "",
            frame_rate=options["frame_rate"],
            levels=[name for name in options["levels"].split(",") if name.strip()],
            events=[name for name in options["events"].split(",") if name.strip()],
            columns=columns,
            time_unit=options["time_unit"],
            time_zero=options["time_zero"],
            matches=dict(pair.split("=", 1) for pair in match),
        )
        name = options["project"].strip()
        project = project_named(name) or Project(name=name)
        is_new = project.pk is None
        project.built_in_taxonomy = taxonomy or project.built_in_taxonomy
        save_project(project)

        job = self.start(INGEST, project, ImportOptions(paths=absolute(paths), choices=choices))
        if is_new and not job.unfinished and not project.cases.exists():
            project.delete()
        self.report(job, describe)


def absolute(paths: list[str]) -> list[str]:
    # Not resolved: a case is named after the folder as the user wrote it, even if that is a link.
    return [os.path.normpath(Path(path).absolute()) for path in paths]


def describe(result: dict[str, Any]) -> str:
    return "\n".join(_lines(result))


def _lines(result: dict[str, Any]) -> Iterator[str]:
    for case in result["cases"]:
        if not case["error"]:
            yield f"{case['case']}: {case['outcome']}, {len(case['parts'])} parts, {case['videos']} with video"
            yield from (f"    {line}" for line in case["summary"])
    yield from (f"Not used: {line}" for line in result.get("unused", []))
    if stored := [case for case in result["cases"] if case["parts"]]:
        levels = ", ".join(f"{count} {level.lower()}s" for level, count in result["levels"].items())
        parts = sum(len(case["parts"]) for case in stored)
        yield f"{len(stored)} cases, {parts} parts. The taxonomy has {result['labels']} labels: {levels}."
