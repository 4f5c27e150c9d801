from typing import Any

from annotations.projects import find_project
from indexer.management.case_commands import CaseCommand
from indexer.prelabelling.jobs import PRELABEL
from indexer.prelabelling.versions import require_model


class Command(CaseCommand):
    help = "Pre-labels cases with the project's active model. A folder or a video is ingested first."
    kind = PRELABEL

    def handle(self, *, targets: list[str], **options: Any) -> None:
        project = find_project(options["project"])
        require_model(project)
        self.run_on(project, targets)

    def describe(self, result: dict[str, Any]) -> str:
        text = f"{result['case']}: {result['segments']} segments, mean confidence {result['confidence']:.0%}."
        if result["unfamiliar"]:
            text += " This recording is unlike those that the model learned from."
        if not result["current"]:
            text += " The case keeps its own timeline; `export --timeline prelabel` gives this one."
        return text
