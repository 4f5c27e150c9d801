"""The job that trains the VLM agents."""

from annotations.errors import Refusal
from indexer.forecasting.compact_training import store, summary
from indexer.forecasting.jobs import (
    TRAIN_VLM,
    ForecasterSummary,
    PictureTrainingOptions,
)
from indexer.forecasting.picture_split import PictureSplit
from indexer.jobs.effects import publishing, taking_effect
from indexer.models import Forecaster, Job
from inference.forecast import sampled_scoring
from inference.forecast.closed_loop import Team
from inference.forecast.compact.cross_validation import FRAMES
from inference.forecast.vlm.lora_fit import fit_vlm
from inference.progress import Progress, within


@TRAIN_VLM.handles
def train_vlm(job: Job, options: PictureTrainingOptions, progress: Progress) -> ForecasterSummary:
    return summary(Forecaster.objects.filter(job=job).first() or _train_vlm(job, options, progress))


def _train_vlm(job: Job, options: PictureTrainingOptions, progress: Progress) -> Forecaster:
    split = PictureSplit(job, options, within(progress, 0, 0.02))
    compact, tree, schedule = split.compact, split.corpus.tree, split.schedule
    base = options.base or split.effort.base
    updates = options.updates or split.effort.vlm_updates
    model = fit_vlm(
        base, split.videos, tree, schedule, updates=updates, seed=split.seed, progress=within(progress, 0.02, 0.7)
    )
    row = Forecaster(project=job.project, job=job, kind=Forecaster.Kind.VLM, cohort=compact.cohort, base=base)
    row.label_ids, row.feature_spec, row.scores = split.corpus.label_ids, compact.feature_spec, {}
    if chosen := split.trials(balanced=False):
        teams = {
            "vlm": Team(tree, schedule, model.agents_at),
            "compact": split.compact_team(with_frames=compact.kind == FRAMES),
        }
        board = sampled_scoring.compare_teams(teams, chosen, split.recordings, within(progress, 0.7, 1))
        row.scores = board.scores("vlm")
        # A sample of moments can be easy or hard, so what counts is the lead over compact agents on the same ones.
        row.skill = (compact.skill or 0) + row.scores["skill"] - board.scores("compact")["skill"]
    model.save(row.folder, split.provenance | {"scores": row.scores})
    with publishing(row.folder), taking_effect(job):
        # An admin may have chosen another model meanwhile.
        if not (peer := Forecaster.objects.filter(pk=compact.pk).first()):
            raise Refusal(f"{compact}, which these agents were to join, has been deleted with its model.")
        row.model_version, row.active = peer.model_version, peer.active
        store(row, job, split.provenance["training_revisions"])
    return row
