from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotations.errors import Refusal
from annotations.projects import find_project
from indexer.ingest.jobs import INGEST, ImportOptions
from indexer.jobs.foreground import raise_if_failed, run_in_foreground
from indexer.jobs.kinds import Options
from indexer.management.base import JobCommand
from indexer.management.commands.ingest import absolute
from indexer.models import Job
from indexer.prelabelling.jobs import PRELABEL
from indexer.prelabelling.versions import require_model


class Command(JobCommand):
    help = "Pre-labels cases with the project's active model. A folder or a video is ingested first."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("targets", nargs="+", metavar="CASE_OR_FOLDER")

    def handle(self, *, targets: list[str], **options: Any) -> None:
        project = find_project(options["project"])
        require_model(project)
        known = set(project.cases.filter(name__in=targets).values_list("name", flat=True))
        paths = [target for target in targets if target not in known]
        if missing := [path for path in paths if not Path(path).exists()]:
            raise Refusal(f"“{missing[0]}” is neither a case of {project} nor a folder.")

        to_ingest = ImportOptions(paths=absolute(paths), prelabel=False)
        ingests = [run_in_foreground(INGEST, project, to_ingest)] if paths else []
        known.update(case["case"] for job in ingests for case in job.result.get("cases", []) if not case["error"])
        jobs = []
        for case in project.cases.filter(name__in=known):
            jobs.append(self.start(PRELABEL, project, Options(), case))
            if jobs[-1].state == Job.State.CANCELLED:
                break
        if shown := [job for job in jobs if job.unfinished or job.result]:
            results = [job.result or {"case": str(job.case), "job": job.pk, "state": job.state} for job in shown]
            self.show(results, "\n".join(map(_describe, results)))
        raise_if_failed(*ingests, *jobs)


def _describe(result: dict[str, Any]) -> str:
    if "job" in result:
        return f"{result['case']}: queued as job {result['job']}."
    text = f"{result['case']}: {result['segments']} segments, mean confidence {result['confidence']:.0%}."
    if result["unfamiliar"]:
        text += " This recording is unlike those that the model learned from."
    if not result["current"]:
        text += " The case keeps its own timeline; `export --timeline prelabel` gives this one."
    return text
