"""The job that gives a case its model's timeline."""

from functools import partial

import msgspec
import numpy as np

from annotations.errors import Refusal
from annotations.models import Case, Revision
from indexer.features.case_features import CaseFeatures
from indexer.features.grid import SampleGrid
from indexer.features.rough_features import RoughFeatures
from indexer.forecasting import causal, whole_case
from indexer.jobs.kinds import Options
from indexer.models import Job, ModelVersion, Prelabel, Video
from indexer.prelabelling.jobs import ENCODE, PRELABEL, READ, EncodeOptions, EncodeResult, PrelabelResult, ReadResult
from indexer.prelabelling.model_events import predicted_events
from indexer.prelabelling.parallel_encoding import share_out
from indexer.prelabelling.prelabels import decoded, store_prelabel
from indexer.prelabelling.versions import (
    feature_spec,
    fresh_prelabel,
    require_model,
    require_prelabel_wanted,
    unread_videos,
)
from indexer.storage import files
from inference.errors import VideoError
from inference.features.cache import VideoFeatures
from inference.model import Model
from inference.progress import Progress, shares, within
from inference.refining import refined_evidence
from inference.replaying import replay


@PRELABEL.handles
def prelabel(job: Job, options: Options, progress: Progress) -> PrelabelResult:
    assert job.case
    require_prelabel_wanted(job.case)
    case, version = job.case, require_model(job.project)
    if not (made := fresh_prelabel(case, version)):
        made = _predict(job, case, version, progress)
    elif not causal.is_made_by(case, version):
        _replay(case, version, progress)
    elif unencoded := CaseFeatures(case, feature_spec(version)).unencoded():  # as after a restore
        _read(unencoded, version, progress)
    case.refresh_from_db()
    whole_case.prepare(case)
    return PrelabelResult(
        case=case.name,
        id=case.pk,
        model=version.number,
        segments=len(made.revision.segment_rows),
        events=len(made.revision.event_rows),
        confidence=made.confidence,
        unfamiliar=made.unfamiliar,
        current=_is_shown(made.revision, case),
    )


@causal.REPLAY.handles
def replay_case(job: Job, options: Options, progress: Progress) -> causal.ReplayResult:
    """Makes only the causal pre-label, so the case's timelines stay as they are."""
    assert job.case
    require_prelabel_wanted(job.case)
    if not causal.is_made_by(job.case, version := require_model(job.project)):
        _replay(job.case, version, progress)
    return causal.ReplayResult(model=version.number)


def _replay(case: Case, version: ModelVersion, progress: Progress) -> None:
    model, made_from = load_model(version), causal.parts_of(case)
    samples, rough = CaseFeatures(case, model.spec), RoughFeatures(model)
    parts = list(map(rough.of, samples.videos, samples.shares(within(progress, 0, 0.5))))
    causal.store(case, made_from, version, samples.grid, replay(model, parts, within(progress, 0.5, 1)))


@ENCODE.handles
def encode(job: Job, options: EncodeOptions, progress: Progress) -> EncodeResult:
    """Caches one part's features for a pre-label that another worker is making."""
    version, video = ModelVersion.with_deleted.get(pk=options.model), Video.objects.get(pk=options.part)
    return EncodeResult(samples=len(RoughFeatures(load_model(version)).of(video, progress).features))


@READ.handles
def read(job: Job, options: Options, progress: Progress) -> ReadResult:
    """Caches the active model's features for a whole project. One video that cannot be read does not stop the rest."""
    version = require_model(job.project)
    _read(videos := unread_videos(job.project, feature_spec(version)), version, progress)
    return ReadResult(parts=len(videos))


def _read(videos: list[Video], version: ModelVersion, progress: Progress) -> None:
    rough, failures = RoughFeatures(load_model(version)), []
    for video, share in zip(videos, shares(progress, [1] * len(videos)), strict=True):
        try:
            rough.of(video, share)
        except (Refusal, VideoError) as failure:
            failures.append(str(failure))
    if failures:
        raise Refusal("\n".join(failures))


def load_model(version: ModelVersion) -> Model:
    return Model.load(files.fetch(version.folder))


def _is_shown(prelabel: Revision, case: Case) -> bool:
    """Where people had only marked events, its labels are in a revision that has their events too."""
    current = case.current_revision
    return bool(current and (current == prelabel or current.segment_rows == prelabel.segment_rows))


def _predict(job: Job, case: Case, version: ModelVersion, progress: Progress) -> Prelabel:
    model, made_from = load_model(version), causal.parts_of(case)
    case_features, rough = CaseFeatures(case, model.spec, with_patches=model.reads_patches), RoughFeatures(model)
    videos, unencoded = case_features.videos, case_features.unencoded()
    share_out([video for video in unencoded if video != videos[0]], version, case)
    skimming, labelling, detecting = shares(within(progress, 0, 0.98), [6, 4, bool(model.events)])
    parts: list[VideoFeatures] = []
    for count, (video, share) in enumerate(zip(videos, case_features.shares(skimming), strict=True), 1):
        parts.append(rough.of(video, share))
        # After 1, 2, 4, 8... parts, so that all the sketches together cost no more than the last two.
        if count.bit_count() == 1 and any(later in unencoded for later in videos[count:]):
            grid = SampleGrid({each.pk: each.part.duration_us for each in videos[:count]}, model.spec.interval_us)
            segments, _ = decoded(version, grid, model.sketch(np.concatenate([part.features for part in parts])))
            job.show_sketch(msgspec.to_builtins(segments))
    evidence = refined_evidence(model, parts, [partial(rough.refined, video) for video in videos], labelling)
    events = predicted_events(version, model, case, detecting, unfamiliar=evidence.unfamiliar)
    progress(0.98, "Decoding the timeline")
    if made_meanwhile := fresh_prelabel(case, version):  # by another worker, after a double click
        return made_meanwhile
    made = store_prelabel(case, version, case_features.grid, evidence, events)
    # From the frames as they were before refining, which chooses its frames with hindsight.
    causal.store(case, made_from, version, case_features.grid, replay(model, parts))
    return made
