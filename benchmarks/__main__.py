import argparse
import os
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from sys import stderr
from tempfile import TemporaryDirectory

import django
from django.core.management import call_command

from benchmarks.environment import use_scratch_site
from benchmarks.figures import Figure, report

NAMES = (
    "as_it_looked",
    "editor",
    "events",
    "forecast",
    "guided",
    "history",
    "ingest",
    "large_library",
    "library",
    "load",
    "long_forecasts",
    "methods",
    "playback",
    "prelabel",
    "previews",
    "redaction",
    "refining",
    "retraining",
    "screening",
    "training",
    "watching",
    "wide",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="the folder of sample data")
    parser.add_argument("--json", action="store_true")
    parser.add_argument(
        "--short", action="store_true", help="a quicker and rougher run, which editor and prelabel have"
    )
    options = parser.parse_args()
    if options.short and options.name not in ("editor", "prelabel"):
        parser.error("Only editor and prelabel have a short run.")

    with TemporaryDirectory(prefix="scopeline-benchmark-") as home, redirect_stdout(stderr):
        use_scratch_site(home)
        os.environ["DJANGO_SETTINGS_MODULE"] = "indexer.settings"
        django.setup()
        call_command("migrate", verbosity=0, skip_checks=True)
        module = import_module(f"benchmarks.{options.name}")
        figures: list[Figure] = (module.run_short if options.short else module.run)(options.data.resolve())

    report(figures, as_json=options.json)


main()
