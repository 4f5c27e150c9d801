import os
import sys
from getpass import getpass
from typing import Any

from django.core.management.base import CommandParser

from annotations.errors import Refusal
from annotations.models import Project
from annotations.projects import project_named, save_project
from indexer.label_studio_sync.connecting import connect
from indexer.management.base import ProjectCommand


class Command(ProjectCommand):
    help = (
        "Connects a project to one in Label Studio, and makes the project if it is new. "
        "The token comes from LABEL_STUDIO_API_KEY, or else is asked for."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("url", metavar="URL", help="the project's page, such as https://host/projects/3")
        parser.add_argument("--case-pattern", default="", metavar="REGEX", help="else each new task is a case")
        parser.add_argument("--events", default="", metavar="A,B", help="the controls that mark events")

    def handle(self, *, url: str, case_pattern: str, events: str, **options: Any) -> None:
        # Never an argument, which other users could see and the shell would remember.
        token = os.environ.get("LABEL_STUDIO_API_KEY") or (getpass("Token: ") if sys.stdin.isatty() else "")
        name = options["project"].strip()
        project = project_named(name)
        is_new, project = project is None, project or save_project(Project(name=name))
        try:
            self.stdout.write(f"{project} is connected to {connect(project, url, token, case_pattern, events)}.")
        except Refusal:
            if is_new:
                project.delete()
            raise
