"""What Scopeline's commands share."""

import getpass
import json
import shlex
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import OperationalError, connection

from annotations.errors import Refusal
from annotations.models import Case, Project
from annotations.projects import project_named
from indexer.jobs.foreground import raise_if_failed, run_in_foreground
from indexer.jobs.kinds import JobKind, OptionsT
from indexer.jobs.queue import enqueue
from indexer.models import Job, LogEntry
from indexer.operations import housekeeping, schema
from indexer.storage import locks
from indexer.storage.failures import explain


class Command(BaseCommand):
    requires_system_checks = []  # they import every view, which would double the start-up time
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--no-color",
        "--force-color",
    }
    # A shared database is migrated by `start` or `migrate` alone, at a moment that its admin chooses.
    migrates_shared_database = False

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            self.prepare_database()
            return super().execute(*args, **options)
        except (Refusal, OSError, UnicodeError) as refusal:
            raise CommandError(explain(refusal)) from refusal

    def prepare_database(self) -> None:
        with ExitStack() as stack:
            try:
                stack.enter_context(locks.held("migrate"))
                if schema.is_up_to_date():
                    return
            except OperationalError as error:
                raise Refusal(f"The database cannot be opened: {error}") from error
            if connection.vendor != "sqlite" and not self.migrates_shared_database:
                raise Refusal("The database is not up to date. Run `scopeline migrate`.")
            call_command("migrate", verbosity=0)


class ProjectCommand(Command):
    """A command on one project, in whose audit log it is recorded."""

    _command_line = ""

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", required=True, metavar="NAME")

    def run_from_argv(self, argv: list[str]) -> None:
        self._command_line = shlex.join(argv[1:])
        super().run_from_argv(argv)

    def execute(self, *args: Any, **options: Any) -> Any:
        result = super().execute(*args, **options)
        housekeeping.tidy_home()  # this machine may run nothing else
        project = project_named(options["project"])
        text = f"{getpass.getuser()}: {self._command_line}".encode(errors="replace").decode()
        LogEntry.objects.create(project=project, kind=LogEntry.Kind.COMMAND, text=text)
        return result


class JobCommand(ProjectCommand):
    """A command that does the same job as a worker would, in the foreground unless told to queue it."""

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--queue", action="store_true", help="hand the job to Celery and return at once")
        parser.add_argument("--json", action="store_true", help="print the result as JSON")

    def execute(self, *args: Any, **options: Any) -> Any:
        self.queue, self.json = options["queue"], options["json"]
        return super().execute(*args, **options)

    def start(self, kind: JobKind[OptionsT, Any], project: Project, options: OptionsT, case: Case | None = None) -> Job:
        if self.queue:
            return enqueue(kind, project, options, case=case)
        return run_in_foreground(kind, project, options, case=case)

    def report(self, job: Job, describe: Callable[[dict[str, Any]], str]) -> None:
        if job.unfinished:
            self.show({"job": job.pk, "state": job.state}, f"Queued as job {job.pk}.")
        elif job.result:
            self.show(job.result, describe(job.result))
        raise_if_failed(job)

    def show(self, data: object, text: str) -> None:
        self.stdout.write(json.dumps(data, ensure_ascii=False, indent=2) if self.json else text)
