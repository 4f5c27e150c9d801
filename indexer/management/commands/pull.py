from typing import Any

from annotations.projects import find_project
from indexer.label_studio_sync.jobs import PULL, PullOptions
from indexer.management.base import JobCommand
from indexer.management.commands.ingest import describe


class Command(JobCommand):
    help = "Fetches the new and changed tasks of the connected Label Studio project, with their videos."

    def handle(self, *, project: str, **options: Any) -> None:
        self.report(self.start(PULL, find_project(project), PullOptions()), _describe)


def _describe(result: dict[str, Any]) -> str:
    lines = [f"{result['changed']} of {result['tasks']} tasks were new or had changed."]
    if result["removed"]:
        lines.append(f"Tasks that were not pulled, because their parts were deleted here: {result['removed']}.")
    return "\n".join([*lines, describe(result)]).strip()
