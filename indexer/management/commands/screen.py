from typing import Any

from django.template.defaultfilters import pluralize

from annotations.models import Project
from annotations.projects import project_named, save_project
from annotations.segments import clock
from indexer.management.case_commands import CaseCommand
from indexer.privacy.jobs import SCREEN


class Command(CaseCommand):
    help = "Finds out-of-body stretches and text in the picture. A folder is ingested first, and a new project made."
    kind = SCREEN

    def handle(self, *, targets: list[str], **options: Any) -> None:
        existing = project_named(name := options["project"].strip())
        project = existing or save_project(Project(name=name))
        try:
            self.run_on(project, targets)
        finally:
            if not existing and not project.cases.exists():
                project.delete()

    def describe(self, result: dict[str, Any]) -> str:
        stretches, areas = result["out_of_body"], result["text_areas"]
        return (
            f"{result['case']}: {stretches} stretch{pluralize(stretches, 'es')} out of body "
            f"({clock(result['out_of_body_us'])} in all), {areas} area{pluralize(areas)} of text."
        )
