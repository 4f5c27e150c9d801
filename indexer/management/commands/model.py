import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotations.errors import Refusal
from annotations.models import Project
from annotations.projects import find_project
from indexer.jobs.kinds import as_json
from indexer.management.base import JobCommand
from indexer.models import ModelVersion
from indexer.prelabelling import versions
from indexer.training import model_files
from indexer.training.jobs import IMPORT_MODEL, ModelImportOptions
from indexer.training.terminal import describe_model


class Command(JobCommand):
    help = "Lists a project's models, makes one active, deletes one, or moves one between sites as a single file."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--number", type=int, metavar="N", help="which model; the active one if not given")
        use = parser.add_mutually_exclusive_group()
        use.add_argument("--activate", action="store_true", help="use that model, or the imported one")
        use.add_argument("--delete", action="store_true", help="delete that model, which must be inactive")
        files = parser.add_mutually_exclusive_group()
        files.add_argument("--export", type=Path, metavar="FILE", dest="target")
        files.add_argument("--import", type=Path, metavar="FILE", dest="source")

    def handle(self, *, activate: bool, delete: bool, target: Path | None, source: Path | None, **options: Any) -> None:
        project = find_project(options["project"])
        if source and delete:
            raise Refusal("--delete goes with --number, not with --import.")
        if source:
            self._import(project, source, activate=activate)
            return
        if activate or delete or target:
            version = _chosen(project, options["number"])
            if activate:
                self._activate(version)
            if target:
                with target.open("xb") as file:
                    model_files.write(version, file)
            if delete:
                versions.delete(version)
        found = [versions.describe(version) for version in project.model_versions.all()]
        lines = [f"Model {each.number}{' (active)' * each.active}: {each.verdict}" for each in found]
        self.show(list(map(as_json, found)), "\n".join(lines) or f"{project} has no model yet.")

    @property
    def _can_ask(self) -> bool:
        return sys.stdin.isatty() and sys.stdout.isatty() and not (self.queue or self.json)

    def _import(self, project: Project, source: Path, *, activate: bool) -> None:
        options = ModelImportOptions(
            file=str(source.absolute()), name=source.name, activate=activate, ask=self._can_ask
        )
        job = self.start(IMPORT_MODEL, project, options)
        self.report(job, describe_model)
        if self._can_ask and (model := IMPORT_MODEL.result_of(job)).new_labels:
            self._activate(_chosen(project, model.number))

    def _activate(self, version: ModelVersion) -> None:
        if self._can_ask and (labels := versions.describe(version).new_labels):
            self.stdout.write("\n".join([f"{version.project} lacks these labels of {version}:", *labels]))
            if input(f"Add them, and make {version} active? [y/N] ").strip().lower() not in ("y", "yes"):
                self.stdout.write(f"No label was added, and {version} is not active.")
                return
        versions.activate(version, None)


def _chosen(project: Project, number: int | None) -> ModelVersion:
    if number is None:
        return versions.require_model(project)
    if version := project.model_versions.filter(number=number).first():
        return version
    raise Refusal(f"{project} has no model {number}.")
