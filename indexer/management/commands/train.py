from typing import Any

from django.core.management.base import CommandParser

from annotations.projects import find_project
from indexer.forecasting import terminal
from indexer.management.base import JobCommand
from indexer.models import Job
from indexer.training.terminal import LEARNING_OPTIONS, add_learning_arguments, describe_model


class Command(JobCommand):
    help = "Trains STALNet and the forecaster on a project's imported and approved timelines."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_learning_arguments(parser)
        parser.add_argument("--exclude", action="append", metavar="CASE", help="leave a case out; may be repeated")
        parser.add_argument("--activate", action="store_true", help="use the new model, whatever its scores")
        terminal.add_horizons_argument(parser)
        terminal.add_tuning_arguments(parser)

    def handle(self, *, project: str, **options: Any) -> None:
        found = find_project(project)
        if options["vlm"] is not None:
            job = self.start(Job.Kind.TRAIN_VLM, found, **terminal.tuning_options(options, "vlm"))
            self.report(job, terminal.describe_forecaster)
        elif options["generator"] is not None:
            job = self.start(Job.Kind.TRAIN_GENERATOR, found, **terminal.tuning_options(options, "generator"))
            self.report(job, terminal.describe_generator)
        else:
            terminal.refuse_tuning_options(options)
            chosen = {name: options[name] for name in (*LEARNING_OPTIONS, "exclude", "activate")}
            horizons = terminal.checked_horizons(options["horizons"])
            self.report(self.start(Job.Kind.TRAIN, found, horizons=horizons, **chosen), _describe)


def _describe(result: dict[str, Any]) -> str:
    stalnet = describe_model(result) if result["id"] else result["verdict"]
    return f"{stalnet}\n{terminal.describe_forecaster(result['forecasters'][0])}"
