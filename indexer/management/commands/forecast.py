import math
from typing import Any

import msgspec
from django.core.management.base import CommandParser

from annotations.errors import Refusal
from annotations.projects import find_case, find_project
from annotations.segments import SECOND
from indexer.forecasting import causal, choosing
from indexer.forecasting.generated_frames import change_file, frame_file, run_options
from indexer.forecasting.jobs import FORECAST
from indexer.forecasting.outlook import instant_outlook
from indexer.forecasting.terminal import describe_outlook
from indexer.jobs.foreground import raise_if_failed
from indexer.jobs.kinds import Options
from indexer.management.base import JobCommand
from indexer.models import Job


class Command(JobCommand):
    help = "Forecasts what follows a moment of a case. For teaching and review, not for guiding an operation."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("case", metavar="CASE")
        parser.add_argument("--at", type=float, required=True, metavar="SECONDS", help="in case time")
        parser.add_argument(
            "--as-it-looked", action="store_true", help="start from the video alone, even where a person has checked"
        )
        parser.add_argument("--previews", action="store_true", help="close the loop with generated pictures")
        parser.add_argument("--forecaster", type=int, metavar="N", help="instead of the best on held-out cases")

    def handle(self, *, project: str, case: str, at: float, previews: bool, **options: Any) -> None:
        if not math.isfinite(at * SECOND):
            raise Refusal("--at must be a number of seconds.")
        found = find_case(find_project(project), case)
        seconds = choosing.current_seconds(found, as_it_looked=options["as_it_looked"])
        if seconds.awaits_model(int(at)) and not causal.obstacle(found):
            raise_if_failed(job := self.start(causal.REPLAY, found.project, Options(), found))
            if job.unfinished:
                self.report(job, str)
                return
            seconds = choosing.current_seconds(found, as_it_looked=options["as_it_looked"])
        second = choosing.labelled_second(seconds, round(at * SECOND))
        if options["forecaster"] is not None:
            forecaster = choosing.numbered(found.project, options["forecaster"])
        else:
            forecaster = choosing.watching_forecaster(found.project) if previews else choosing.best(seconds, second)

        if not previews and choosing.is_instant(forecaster, seconds):
            result = msgspec.to_builtins(instant_outlook(seconds, second, forecaster))
            self.show(result, describe_outlook(result))
            return
        job = self.start(FORECAST, found.project, run_options(seconds, second, forecaster, previews=previews), found)
        if job.state != Job.State.SUCCEEDED:
            job.result = {}  # some frames, but no forecast
        for frame in job.result.get("frames", []):
            frame["file"] = str(frame_file(job, frame["seconds"]))
        for change in job.result.get("changes", []):
            change["file"] = change["url"] and str(change_file(job, change["state"]["label"]))
        self.report(job, describe_outlook)
