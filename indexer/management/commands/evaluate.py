from typing import Any

from django.core.management.base import CommandParser

from annotations.errors import Refusal
from annotations.projects import find_project
from indexer.forecasting import terminal
from indexer.management.base import JobCommand
from indexer.models import Job
from indexer.training.terminal import LEARNING_OPTIONS, add_learning_arguments, score_table


class Command(JobCommand):
    help = "Scores STALNet, or the forecaster, by holding out whole cases, one at a time or in folds."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_learning_arguments(parser)
        parser.add_argument("--forecast", action="store_true", help="score the forecaster instead of STALNet")
        terminal.add_horizons_argument(parser)

    def handle(self, *, project: str, **options: Any) -> None:
        found, chosen = find_project(project), {name: options[name] for name in LEARNING_OPTIONS}
        if options["forecast"]:
            horizons = terminal.checked_horizons(options["horizons"])
            job = self.start(Job.Kind.EVALUATE_FORECASTS, found, horizons=horizons, **chosen)
            self.report(job, terminal.describe_evaluation)
        elif options["horizons"]:
            raise Refusal("--horizons has no effect without --forecast.")
        else:
            self.report(self.start(Job.Kind.EVALUATE, found, **chosen), score_table)
