"""What the jobs that train on pictures learn from: the cases of the forecasters in use.

One in five of those with video is kept back to be scored on.
"""

from contextlib import suppress
from dataclasses import dataclass

from annotations.errors import Refusal
from indexer.forecasting import choosing
from indexer.forecasting.corpus import Corpus
from indexer.forecasting.jobs import (
    PictureTrainingOptions,
)
from indexer.models import Forecaster, Job
from indexer.privacy import screening
from inference.devices import best_device
from inference.features.spec import FeatureSpec
from inference.forecast import sampled_scoring
from inference.forecast.case_video import CaseVideo
from inference.forecast.closed_loop import Team, compact_team
from inference.forecast.compact.agents_fit import fit_compact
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
