"""The jobs that train on pictures: the VLM agents and the generator.

Both take the cases of the forecasters in use, and keep one in five of those with video back to be scored on.
"""

from contextlib import suppress
from dataclasses import dataclass

from annotations.errors import Refusal
from indexer.forecasting import choosing
from indexer.forecasting.compact_training import store, summary
from indexer.forecasting.corpus import Corpus
from indexer.forecasting.generators import is_outdated
from indexer.forecasting.jobs import (
    TRAIN_GENERATOR,
    TRAIN_VLM,
    ForecasterSummary,
    GeneratorSummary,
    PictureTrainingOptions,
)
from indexer.jobs.effects import publishing, taking_effect
from indexer.models import Forecaster, Job, PreviewGenerator
from indexer.privacy import screening
from indexer.storage import removal
from inference.devices import best_device
from inference.features.spec import FeatureSpec
from inference.forecast import sampled_scoring
from inference.forecast.case_video import CaseVideo
from inference.forecast.closed_loop import Team, compact_team
from inference.forecast.compact.agents_fit import fit_compact
from inference.forecast.compact.cross_validation import FRAMES, variants
from inference.forecast.generation.generator_fit import fit_generator
from inference.forecast.generation.perceptual import Perception
from inference.forecast.vlm.lora_fit import fit_vlm
from inference.progress import Progress, within
from inference.recording import Labels

HELD_OUT_EVERY = 5


@dataclass(frozen=True)
class Effort:
    base: str  # the VLM
    vlm_updates: int
    generator_updates: int
    moments: int  # to score on


EFFORTS = {
    "cuda": Effort("Qwen/Qwen2.5-VL-7B-Instruct", vlm_updates=1000, generator_updates=5000, moments=300),
    "cpu": Effort("HuggingFaceTB/SmolVLM-256M-Instruct", vlm_updates=50, generator_updates=800, moments=40),
}


class PictureSplit:
    """What a job learns from, and what it is scored on."""

    def __init__(self, job: Job, options: PictureTrainingOptions, progress: Progress, *, hold_out: bool = True) -> None:
        self.effort, self.seed = EFFORTS[best_device().type], options.seed
        self.compact = next(each for each in choosing.ranked(job.project) if each.kind != Forecaster.Kind.VLM)
        self.schedule = choosing.load_compact(self.compact.folder).schedule
        self.spec = FeatureSpec(**self.compact.feature_spec)
        others = job.project.cases.exclude(pk__in=self.compact.training_revisions.values("timeline__case"))
        # A case that cannot be screened is hidden whole, so it teaches nothing.
        with suppress(Refusal):
            screening.screen(job.project.cases.exclude(pk__in=others), within(progress, 0, 0))
        self.corpus = Corpus(job.project, self.spec, progress, left_out=others)
        if not (videos := self.corpus.case_videos()):
            raise Refusal(
                f"None of the cases that {self.compact} learned from has labelled, screened video from inside the body."
            )
        self.held_out = videos[::HELD_OUT_EVERY] if hold_out and len(videos) > 1 else []
        self.videos = [video for video in videos if video not in self.held_out]
        unseen = [video.recording for video in self.held_out]
        self.recordings = [recording for recording in self.corpus.recordings if recording not in unseen]
        self.provenance = self.corpus.provenance([video.recording for video in self.videos], self.seed)
        self._moments = options.moments or self.effort.moments

    def trials(self, *, balanced: bool) -> list[tuple[CaseVideo, Labels]]:
        if not self.held_out:
            return []
        return list(
            sampled_scoring.sample_moments(
                self.held_out, self.schedule.horizons, self._moments, self.seed, balanced=balanced
            )
        )

    def compact_team(self, *, with_frames: bool) -> Team:
        """Trained again without the held-out cases."""
        model = fit_compact(self.recordings, self.corpus.tree, self.schedule, with_frames=with_frames, seed=self.seed)
        return compact_team(model, self.spec)


@TRAIN_VLM.handles
def train_vlm(job: Job, options: PictureTrainingOptions, progress: Progress) -> ForecasterSummary:
    return summary(Forecaster.objects.filter(job=job).first() or _train_vlm(job, options, progress))


@TRAIN_GENERATOR.handles
def train_generator(job: Job, options: PictureTrainingOptions, progress: Progress) -> GeneratorSummary:
    row = PreviewGenerator.objects.filter(job=job).first() or make_generator(job, options, progress, scored=True)
    cases = sorted(row.training_revisions.values_list("timeline__case__name", flat=True))
    return GeneratorSummary(description=str(row), cases=cases, scores=row.scores)


def make_generator(job: Job, options: PictureTrainingOptions, progress: Progress, *, scored: bool) -> PreviewGenerator:
    split, base = PictureSplit(job, options, within(progress, 0, 0.02), hold_out=scored), options.base
    updates = options.updates or split.effort.generator_updates
    # Before training, so that a failed download wastes none.
    perception = Perception() if split.held_out and options.perceptual else None
    training = within(progress, 0.02, 0.6 if scored else 1)
    generator = fit_generator(
        base, split.videos, split.corpus.tree, split.schedule, updates=updates, seed=split.seed, progress=training
    )
    row = PreviewGenerator(project=job.project, job=job, base=base, label_ids=split.corpus.label_ids, scores={})
    row.concealed = split.corpus.concealed([video.recording for video in split.videos])
    if chosen := split.trials(balanced=True):
        team = split.compact_team(with_frames=FRAMES in variants(split.recordings))
        scoring = within(progress, 0.6, 1)
        row.scores = sampled_scoring.score_generation(team, generator, chosen, split.recordings, scoring, perception)
    generator.save(row.folder, split.provenance | {"scores": row.scores})
    outdated = list(filter(is_outdated, job.project.preview_generators.all()))
    with publishing(row.folder), taking_effect(job):
        removal.discard(*(each.folder for each in outdated))
        PreviewGenerator.objects.filter(pk__in=[each.pk for each in outdated]).delete()
        row.save()
        row.training_revisions.set(split.provenance["training_revisions"])
    return row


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
