"""The job that gives a case its model's timeline."""

import msgspec
import numpy as np

from annotations import timelines
from annotations.errors import Refusal
from annotations.models import Case, Revision
from indexer.features.case_features import CaseFeatures, part_features
from indexer.features.grid import SampleGrid
from indexer.forecasting import whole_case
from indexer.jobs.kinds import Options
from indexer.models import Job, ModelVersion, Prelabel, Video
from indexer.prelabelling.jobs import ENCODE, PRELABEL, READ, EncodeOptions, EncodeResult, PrelabelResult, ReadResult
from indexer.prelabelling.model_events import predicted_events
from indexer.prelabelling.parallel_encoding import share_out
from indexer.prelabelling.prelabels import decoded, store_prelabel
from indexer.prelabelling.versions import feature_spec, fresh_prelabel, reads_patches, require_model, unread_videos
from indexer.storage import files
from inference.errors import VideoError
from inference.model import Model
from inference.progress import Progress, shares, within
from inference.recording import Floats


@PRELABEL.handles
def prelabel(job: Job, options: Options, progress: Progress) -> PrelabelResult:
    assert job.case
    timelines.require_prelabel_wanted(job.case)
    case, version = job.case, require_model(job.project)
    if not (made := fresh_prelabel(case, version)):
        made = _predict(job, case, version, progress)
    elif (case_features := CaseFeatures(case, feature_spec(version))).unencoded():  # as after a restore
        case_features.features(progress)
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


@ENCODE.handles
def encode(job: Job, options: EncodeOptions, progress: Progress) -> EncodeResult:
    """Caches one part's features for a pre-label that another worker is making."""
    version, video = ModelVersion.with_deleted.get(pk=options.model), Video.objects.get(pk=options.part)
    features = part_features(video, feature_spec(version), progress, with_patches=reads_patches(version))
    return EncodeResult(samples=len(features))


@READ.handles
def read(job: Job, options: Options, progress: Progress) -> ReadResult:
    """Caches the active model's features for a whole project. One video that cannot be read does not stop the rest."""
    spec = feature_spec(require_model(job.project))
    videos, failures = unread_videos(job.project, spec), []
    for index, video in enumerate(videos):
        try:
            part_features(video, spec, within(progress, index / len(videos), (index + 1) / len(videos)))
        except (Refusal, VideoError) as failure:
            failures.append(str(failure))
    if failures:
        raise Refusal("\n".join(failures))
    return ReadResult(parts=len(videos))


def _is_shown(prelabel: Revision, case: Case) -> bool:
    """Where people had only marked events, its labels are in a revision that has their events too."""
    current = case.current_revision
    return bool(current and (current == prelabel or current.segment_rows == prelabel.segment_rows))


def _predict(job: Job, case: Case, version: ModelVersion, progress: Progress) -> Prelabel:
    model = Model.load(files.fetch(version.folder))
    case_features = CaseFeatures(case, model.spec, with_patches=model.reads_patches)
    encoding = 0.8 if case_features.with_patches else 0.95
    unencoded = case_features.unencoded()
    share_out([video for video in unencoded if video != case_features.videos[0]], version, case)
    parts: dict[int, Floats] = {}
    for count, (video, features) in enumerate(case_features.features_by_part(within(progress, 0, encoding)), 1):
        parts[video.pk] = features
        # After 1, 2, 4, 8... parts, so that all the sketches together cost no more than the last two.
        if count.bit_count() == 1 and any(later in unencoded for later in case_features.videos[count:]):
            grid = SampleGrid({part: case_features.grid.durations[part] for part in parts}, model.spec.interval_us)
            segments, _ = decoded(version, grid, model.sketch(np.concatenate(list(parts.values()))))
            job.show_sketch(msgspec.to_builtins(segments))
    features = np.concatenate(list(parts.values()))
    sizes = [1 + 9 * model.classifier.reads_patches, 10 * bool(model.events)]
    labelling, detecting = shares(within(progress, encoding, 0.98), sizes)
    evidence, events = model.predict(features, case_features.patches(), labelling), []
    if model.events:
        events = predicted_events(version, model.events, case, detecting, unfamiliar=evidence.unfamiliar)
    progress(0.98, "Decoding the timeline")
    if made_meanwhile := fresh_prelabel(case, version):  # by another worker, after a double click
        return made_meanwhile
    return store_prelabel(case, version, case_features.grid, evidence, events)
