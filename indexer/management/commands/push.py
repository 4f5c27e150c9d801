from typing import Any

from annotations.projects import find_project
from indexer.jobs.kinds import Options
from indexer.label_studio_sync.jobs import PUSH
from indexer.management.base import JobCommand


class Command(JobCommand):
    help = "Sends pre-labels as predictions, and approved timelines as annotations, to the connected Label Studio."

    def handle(self, *, project: str, **options: Any) -> None:
        self.report(self.start(PUSH, find_project(project), Options()), _describe)


def _describe(result: dict[str, Any]) -> str:
    sent = f"Sent {result['predictions']} predictions and {result['annotations']} annotations."
    return "\n".join([sent, *result["notes"]])
