from typing import Any

from django.core.management.base import CommandParser

from annotations.projects import find_project
from indexer.forecasting import terminal
from indexer.forecasting.jobs import TRAIN_GENERATOR, TRAIN_VLM
from indexer.management.base import JobCommand
from indexer.training import arguments
from indexer.training.jobs import TRAIN, TrainingOptions
from indexer.training.terminal import describe_model


class Command(JobCommand):
    help = "Trains STALNet and the forecaster on a project's imported and approved timelines."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        arguments.add_learning_arguments(parser)
        parser.add_argument("--exclude", action="append", metavar="CASE", help="leave a case out; may be repeated")
        parser.add_argument("--activate", action="store_true", help="use the new model, whatever its scores")
        arguments.add_horizons_argument(parser)
        arguments.add_tuning_arguments(parser)

    def handle(self, *, project: str, **options: Any) -> None:
        found = find_project(project)
        if options["vlm"] is not None:
            job = self.start(TRAIN_VLM, found, arguments.tuning_options(options, "vlm"))
            self.report(job, terminal.describe_forecaster)
        elif options["generator"] is not None:
            job = self.start(TRAIN_GENERATOR, found, arguments.tuning_options(options, "generator"))
            self.report(job, terminal.describe_generator)
        else:
            arguments.refuse_tuning_options(options)
            chosen = TrainingOptions(**arguments.chosen(options, "exclude", "activate"))
            self.report(self.start(TRAIN, found, chosen), _describe)


def _describe(result: dict[str, Any]) -> str:
    stalnet = describe_model(result) if result["id"] else result["verdict"]
    return f"{stalnet}\n{terminal.describe_forecaster(result['forecasters'][0])}"
