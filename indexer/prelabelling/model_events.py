"""The events of a pre-label."""

import numpy as np

from annotations.models import Case
from annotations.segments import Event
from indexer.features.case_features import CaseFeatures
from indexer.models import ModelVersion
from inference.events.cases import PRESENT
from inference.events.detector import EventDetector
from inference.events.ranges import doubted, shown
from inference.progress import Progress, within
from inference.recording import UNLABELLED, Floats


def predicted_events(
    version: ModelVersion, detector: EventDetector, case: Case, progress: Progress, *, unfamiliar: bool
) -> list[Event]:
    """An event's confidence is the share of it that is expected to be right."""
    samples = CaseFeatures(case, detector.spec, with_patches=detector.reads_patches)
    return [
        Event(each.part, each.start_us, each.end_us, type_id, each.confidence)
        for type_id, own in zip(version.event_type_ids, probabilities(detector, samples, progress), strict=True)
        if type_id is not None
        for each in samples.grid.segments(
            np.where(shown(own), PRESENT, UNLABELLED), doubted(own) if unfamiliar else own
        )
    ]


def probabilities(detector: EventDetector, samples: CaseFeatures, progress: Progress) -> Floats:
    """[types, T]. The timeline's model has left the features in the cache, unless it has an encoder of its own."""
    encoding = 0.8 * bool(samples.unencoded())
    features = samples.features(within(progress, 0, encoding))
    return detector.predict(features, samples.patches(), within(progress, encoding, 1))
