import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotations.formats.taxonomies import reading
from annotations.projects import find_project
from annotations.taxonomy import adding
from annotations.taxonomy.built_in import BUILT_IN
from annotations.taxonomy.lookup import Taxonomy
from annotations.taxonomy.paths import title
from indexer.management.base import ProjectCommand


class Command(ProjectCommand):
    help = "Adds labels from a list, a table, a Label Studio config or another project. Alone, it lists the labels."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        source = parser.add_mutually_exclusive_group()
        source.add_argument("file", nargs="?", metavar="FILE", help="or - for standard input")
        source.add_argument("--copy", metavar="PROJECT", help="copy the labels of another project")
        source.add_argument("--taxonomy", type=str.lower, choices=BUILT_IN, help="add a built-in taxonomy")
        parser.add_argument("--dry-run", action="store_true", help="only say what would be added")

    def handle(self, *, file: str | None, copy: str | None, taxonomy: str | None, **options: Any) -> str:
        project = find_project(options["project"])
        if file:
            with sys.stdin.buffer if file == "-" else Path(file).open("rb") as stream:
                offer = reading.read_file(stream.read(reading.MAX_BYTES + 1))
        elif copy:
            offer = adding.Offer.of_project(find_project(copy))
        elif taxonomy:
            offer = adding.Offer.of_built_in(taxonomy)
        else:
            return "\n".join("    " * (len(path) - 1) + path[-1] for path in Taxonomy(project).tree)
        outcome = adding.add(project, offer, dry_run=options["dry_run"])
        return "\n".join([*_lines(outcome), *["Nothing was stored."] * options["dry_run"]])


def _lines(outcome: adding.Outcome) -> Iterator[str]:
    yield from (f"New label: {title(path)}" for path in outcome.added)
    yield from (f"New definition: {title(path)}" for path in outcome.defined)
    yield from (f"New event type: {name}" for name in outcome.event_types)
    yield from outcome.notes
    yield f"Labels: {len(outcome.added)} new, {len(outcome.present)} there already."
