"""Labelling a case as if its video were still being recorded."""

from collections.abc import Sequence

import numpy as np

from inference.decoding.evidence import Decoding
from inference.features.cache import VideoFeatures, without_foresight
from inference.model import Model
from inference.progress import Progress, silent
from inference.refining import joined


def replay(model: Model, parts: Sequence[VideoFeatures], progress: Progress = silent) -> Decoding:
    """See `decode_causally`. In rough features, a sample that borrows a later frame takes the last earlier one."""
    features, patches = joined(parts)
    seen = without_foresight(np.concatenate([part.offsets_us for part in parts]))
    if patches:
        patches.frame_of_sample = patches.frame_of_sample[seen]
    return model.label_causally(features[seen], patches, progress)
