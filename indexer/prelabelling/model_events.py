"""The events of a pre-label."""

import numpy as np

from annotations.models import Case
from annotations.segments import Event
from indexer.features.case_features import CaseFeatures
from indexer.features.rough_features import RoughFeatures
from indexer.models import ModelVersion
from inference.events.cases import PRESENT
from inference.events.detector import EventDetector
from inference.events.ranges import doubted, shown
from inference.model import Model
from inference.progress import Progress, silent, within
from inference.recording import UNLABELLED, Floats
from inference.refining import joined


def predicted_events(
    version: ModelVersion, model: Model, case: Case, progress: Progress, *, unfamiliar: bool
) -> list[Event]:
    """An event's confidence is the share of it that is expected to be right."""
    if not (detector := model.events):
        return []
    samples = CaseFeatures(case, detector.spec, with_patches=detector.reads_patches)
    if detector.spec == model.spec:
        rough = RoughFeatures(model)
        found = detector.predict(*joined([rough.of(video, silent) for video in samples.videos]), progress)
    else:
        found = probabilities(detector, samples, progress)
    return [
        Event(each.part, each.start_us, each.end_us, type_id, each.confidence)
        for type_id, own in zip(version.event_type_ids, found, strict=True)
        if type_id is not None
        for each in samples.grid.segments(
            np.where(shown(own), PRESENT, UNLABELLED), doubted(own) if unfamiliar else own
        )
    ]


def probabilities(detector: EventDetector, samples: CaseFeatures, progress: Progress) -> Floats:
    """[types, T], from exact features.

    The timeline's model has left the features in the cache, unless it has an encoder of its own.
    """
    encoding = 0.8 * bool(samples.unencoded())
    features = samples.features(within(progress, 0, encoding))
    return detector.predict(features, samples.patches(), within(progress, encoding, 1))
