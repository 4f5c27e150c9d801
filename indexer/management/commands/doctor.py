import json
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from annotations.errors import Refusal
from indexer.management import base
from indexer.operations.doctor import CHECKS, examine


class Command(base.Command):
    help = "Checks the database, storage, FFmpeg, workers, GPUs, files, encoder and email, and names each fault's fix."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true")

    def prepare_database(self) -> None:
        with suppress(Refusal):  # it is reported among the results
            super().prepare_database()

    def handle(self, **options: Any) -> None:
        results = [examine(name) for name in CHECKS]
        lines = [f"{'ok   ' if each.ok else 'FAULT'} {each.name}: {each.text}" for each in results]
        self.stdout.write(json.dumps(list(map(asdict, results)), indent=2) if options["json"] else "\n".join(lines))
        if faults := [each.name for each in results if not each.ok]:
            raise Refusal(f"These need attention: {', '.join(faults)}.")
