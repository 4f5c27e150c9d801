"""The job that runs the loop at one moment, with any kind of agents, and closes it with generated pictures."""

import msgspec

from annotations.models import Revision
from annotations.segments import SECOND
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.case_features import CaseFeatures
from indexer.forecasting import choosing, generators, kept_models, outlook
from indexer.forecasting.generated_frames import require_picture
from indexer.forecasting.jobs import FORECAST, ForecastOptions, ForecastResult
from indexer.forecasting.next_steps import next_steps
from indexer.forecasting.sketchbook import Sketchbook
from indexer.forecasting.so_far import SecondsSoFar
from indexer.models import Forecaster, Job, PreviewGenerator
from indexer.storage import locks
from inference.features.spec import FeatureSpec
from inference.forecast.closed_loop import Team, compact_team
from inference.forecast.loop import at_horizons
from inference.progress import Progress, within


@FORECAST.handles
@kept_models.keeping()
def run(job: Job, options: ForecastOptions, progress: Progress) -> ForecastResult:
    """The result's `changes` and `frames` grow while it runs."""
    assert job.case
    second, taxonomy = options.second, Taxonomy(job.project)
    seconds = SecondsSoFar(
        job.case, Revision.objects.get(pk=options.revision), taxonomy, as_it_looked=options.as_it_looked
    )
    # Labels, flags and parts may have changed while the job waited.
    require_picture(seconds, choosing.labelled_second(seconds, second * SECOND))
    forecaster = choosing.numbered(job.project, options.forecaster)
    if spec := choosing.spec_of(forecaster):
        CaseFeatures(job.case, spec).features(within(progress, 0, 0.1))
    video = seconds.case_video(outlook.recording_for(forecaster, seconds, second))

    team, sketchbook = _team(forecaster), None
    if options.previews:
        row = _generator(job, within(progress, 0.1, 0.8))
        progress(0.8, "Drawing")
        sketchbook = Sketchbook(job, row, forecaster, seconds, video, second)
        for step in next_steps(seconds, second):
            sketchbook.add_change(step, max(team.schedule.sizes))

    step_results = []
    for result in team.roll(video, second, sketchbook):
        progress(0.9 + 0.1 * result.step.number / len(team.schedule.steps), f"Looking {result.step.end} s ahead")
        step_results.append(result)
        if sketchbook:
            sketchbook.add_frame(result)
    forecast = at_horizons(step_results, team.schedule)[0]
    found = outlook.outlook(seconds, second, forecaster, team.schedule.horizons, forecast)
    return ForecastResult(**msgspec.structs.asdict(found), **(sketchbook.contents if sketchbook else {}))


def _generator(job: Job, progress: Progress) -> PreviewGenerator:
    """Of two previews at once, one waits. A second generator would withdraw the first one's pictures."""
    with locks.held(f"generator-{job.project_id}"):
        if row := generators.in_use(job.project):
            return row
        from indexer.forecasting.generator_training import first_generator  # slow to import, and seldom needed

        return first_generator(job, progress)


def _team(forecaster: Forecaster) -> Team:
    if forecaster.kind == Forecaster.Kind.VLM:
        return kept_models.vlm(forecaster.folder)
    return compact_team(choosing.load_compact(forecaster.folder), FeatureSpec(**forecaster.feature_spec))
