"""The job that gives a case its model's timeline."""

from typing import Any

import msgspec
import numpy as np

from annotations.errors import Refusal
from annotations.models import Case
from indexer.features.case_features import CaseFeatures, part_features
from indexer.features.grid import SampleGrid
from indexer.forecasting import whole_case
from indexer.models import Job, ModelVersion, Prelabel, Video
from indexer.prelabelling.parallel_encoding import share_out
from indexer.prelabelling.prelabels import decoded, store_prelabel
from indexer.prelabelling.versions import feature_spec, fresh_prelabel, require_model, unread_videos
from indexer.storage import files
from inference.errors import VideoError
from inference.model import Model
from inference.progress import Progress, within
from inference.recording import Floats


def prelabel(job: Job, progress: Progress) -> dict[str, Any]:
    assert job.case
    case, version = job.case, require_model(job.project)
    if not (made := fresh_prelabel(case, version)):
        made = _predict(job, case, version, progress)
    elif (footage := CaseFeatures(case, feature_spec(version))).unencoded():  # as after a restore
        footage.features(progress)
    case.refresh_from_db()
    whole_case.prepare(case)
    return {
        "case": case.name,
        "id": case.pk,
        "model": version.number,
        "segments": len(made.revision.segment_rows),
        "confidence": made.confidence,
        "unfamiliar": made.unfamiliar,
        "current": case.current_revision_id == made.pk,
    }


def encode(job: Job, progress: Progress) -> dict[str, Any]:
    """Caches one part's features for a pre-label that another worker is making. Options: `part` and `model`."""
    spec = feature_spec(ModelVersion.with_deleted.get(pk=job.options["model"]))
    features = part_features(Video.objects.get(pk=job.options["part"]), spec, progress)
    return {"samples": len(features)}


def read(job: Job, progress: Progress) -> dict[str, Any]:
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
    return {"parts": len(videos)}


def _predict(job: Job, case: Case, version: ModelVersion, progress: Progress) -> Prelabel:
    model = Model.load(files.fetch(version.folder))
    footage = CaseFeatures(case, model.spec)
    unencoded = footage.unencoded()
    share_out([video for video in unencoded if video != footage.videos[0]], version, case)
    parts: dict[int, Floats] = {}
    for count, (video, features) in enumerate(footage.features_by_part(within(progress, 0, 0.95)), 1):
        parts[video.pk] = features.astype(np.float16)  # as in the cache
        # After 1, 2, 4, 8... parts, so that all the sketches together cost no more than the last two.
        if count.bit_count() == 1 and any(later in unencoded for later in footage.videos[count:]):
            grid = SampleGrid({part: footage.grid.durations[part] for part in parts}, model.spec.interval_us)
            segments, _ = decoded(version, grid, model.predict(np.concatenate(list(parts.values()))))
            job.show_sketch(msgspec.to_builtins(segments))
    progress(0.98, "Decoding the timeline")
    if made_meanwhile := fresh_prelabel(case, version):  # by another worker, after a double click
        return made_meanwhile
    return store_prelabel(case, version, footage.grid, model.predict(np.concatenate(list(parts.values()))))
