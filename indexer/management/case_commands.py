"""Commands that run a job on each of some cases."""

from pathlib import Path
from typing import Any, ClassVar

from django.core.management.base import CommandParser

from annotations.errors import Refusal
from annotations.models import Project
from indexer.ingest.jobs import INGEST, ImportOptions
from indexer.jobs.foreground import raise_if_failed, run_in_foreground
from indexer.jobs.kinds import JobKind, Options
from indexer.management.base import JobCommand
from indexer.management.commands.ingest import absolute
from indexer.models import Job


class CaseCommand(JobCommand):
    """A target that is not the name of a case is ingested first."""

    kind: ClassVar[JobKind[Options, Any]]

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("targets", nargs="+", metavar="CASE_OR_FOLDER")

    def describe(self, result: dict[str, Any]) -> str:
        raise NotImplementedError

    def run_on(self, project: Project, targets: list[str]) -> None:
        known = set(project.cases.filter(name__in=targets).values_list("name", flat=True))
        paths = [target for target in targets if target not in known]
        if missing := [path for path in paths if not Path(path).exists()]:
            raise Refusal(f"“{missing[0]}” is neither a case of {project} nor a folder.")

        to_ingest = ImportOptions(paths=absolute(paths), prelabel=False)
        ingests = [run_in_foreground(INGEST, project, to_ingest)] if paths else []
        known.update(case["case"] for job in ingests for case in job.result.get("cases", []) if not case["error"])
        jobs = []
        for case in project.cases.filter(name__in=known):
            jobs.append(self.start(self.kind, project, Options(), case))
            if jobs[-1].state == Job.State.CANCELLED:
                break
        if shown := [job for job in jobs if job.unfinished or job.result]:
            results = [job.result or {"case": str(job.case), "job": job.pk, "state": job.state} for job in shown]
            self.show(results, "\n".join(map(self._line, results)))
        raise_if_failed(*ingests, *jobs)

    def _line(self, result: dict[str, Any]) -> str:
        return f"{result['case']}: queued as job {result['job']}." if "job" in result else self.describe(result)
