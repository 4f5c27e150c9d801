from typing import Any

from django.core.management.base import CommandParser

from annotations.errors import Refusal
from annotations.projects import find_project
from indexer.forecasting import terminal
from indexer.management.base import JobCommand
from indexer.training import arguments
from indexer.training.jobs import EVALUATE, EVALUATE_FORECASTS, ForecastEvaluationOptions, LearningOptions
from indexer.training.terminal import describe_evaluation


class Command(JobCommand):
    help = "Scores STALNet, or the forecaster, by holding out whole cases, one at a time or in folds."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        arguments.add_learning_arguments(parser)
        parser.add_argument("--forecast", action="store_true", help="score the forecaster instead of STALNet")
        arguments.add_horizons_argument(parser)
        parser.add_argument(
            "--no-as-it-looked", action="store_true", help="score forecasts only from true labels, which is quicker"
        )

    def handle(self, *, project: str, **options: Any) -> None:
        found = find_project(project)
        if options["horizons"] and not options["forecast"]:
            raise Refusal("--horizons has no effect without --forecast.")
        if options["no_as_it_looked"] and not options["forecast"]:
            raise Refusal("--no-as-it-looked has no effect without --forecast.")
        chosen = arguments.chosen(options)
        if options["forecast"]:
            asked = ForecastEvaluationOptions(**chosen, as_it_looked=not options["no_as_it_looked"])
            self.report(self.start(EVALUATE_FORECASTS, found, asked), terminal.describe_evaluation)
        else:
            self.report(self.start(EVALUATE, found, LearningOptions(**chosen)), describe_evaluation)
