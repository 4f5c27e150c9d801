"""Labelling from coarse to fine: from rough features first, and then with exact ones wherever they could matter."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from inference.decoding.evidence import Decoding, Evidence, decode
from inference.events.ranges import shown
from inference.features.cache import VideoFeatures
from inference.features.patches import PatchFiles
from inference.model import Model
from inference.progress import Progress, shares, silent, within
from inference.recording import Floats, Labels, Patches

FRAMES_PER_SHORTEST_LABEL = 3
MIN_SKIMMED_LABEL, MAX_GAP = 4, 10  # samples
# A label that is less likely than this may give way to a closer look, and the more so the less has been seen of it.
DOUBTFUL, DOUBTFUL_IN_WIDE_GAP = 0.5, 0.75
WIDE_GAP = 7  # samples

# Gives some samples of one part their own frames, and returns all of its features.
Refine = Callable[[NDArray[np.intp], Progress], VideoFeatures]


def max_gap(model: Model) -> int:
    """How many samples apart the frames of rough features may be, so that no usual segment fits between them."""
    levels = model.sketch(model.familiarity.landmarks[:1]).levels
    shortest = 1 / (1 - min(level.transitions.step.diagonal().min() for level in levels))
    if model.events:
        shortest = min(shortest, model.events.briefest if model.events.spec == model.spec else 1)
    if shortest < MIN_SKIMMED_LABEL:
        return 1
    return int(np.clip(round(shortest / FRAMES_PER_SHORTEST_LABEL), 2, MAX_GAP))


def rounds(model: Model) -> int:
    """A long label's boundary may move out of the gap that was refined. A patch network ties short ones to frames."""
    return 1 if model.reads_patches else 2


def refined_evidence(
    model: Model, parts: Sequence[VideoFeatures], refiners: Sequence[Refine], progress: Progress = silent
) -> Evidence:
    """For a case, given each part's features and a way to refine them."""
    parts = list(parts)
    is_rough = any(part.offsets_us.any() for part in parts)
    first, *later = shares(progress, [1, *[3] * rounds(model) * is_rough])
    evidence = model.predict(*joined(parts), first)
    for share in later:
        # An unfamiliar recording is in doubt all over, and no closer look would change that.
        decoding = decode(replace(evidence, unfamiliar=False))
        offsets_us = np.concatenate([part.offsets_us for part in parts])
        wanted = worth_refining(decoding, offsets_us)
        if model.events:
            wanted |= worth_refining_for_events(model.events.predict(*joined(parts)), offsets_us)
        if not wanted.any():
            break
        by_part = np.split(wanted, np.cumsum([len(part.features) for part in parts])[:-1])
        for number, own in enumerate(shares(within(share, 0, 0.8), [mask.sum() for mask in by_part])):
            if by_part[number].any():
                parts[number] = refiners[number](np.flatnonzero(by_part[number]), own)
        evidence = model.predict(*joined(parts), within(share, 0.8, 1))
    return evidence


def worth_refining(decoding: Decoding, offsets_us: NDArray[np.int64]) -> NDArray[np.bool_]:
    """The samples that borrow a frame, in every gap that holds a boundary or a doubt."""
    return _in_open_gaps(decoding.labels, decoding.confidence, offsets_us)


def worth_refining_for_events(probabilities: Floats, offsets_us: NDArray[np.int64]) -> NDArray[np.bool_]:
    """The same for the ranges of any type, given their probabilities [types, T]."""
    of_types = [_in_open_gaps(shown(own) * 1, np.maximum(own, 1 - own), offsets_us) for own in probabilities]
    return np.asarray(np.any(of_types, axis=0))


def _in_open_gaps(labels: Labels, confidence: Floats, offsets_us: NDArray[np.int64]) -> NDArray[np.bool_]:
    gaps, changes = gap_numbers(offsets_us), np.diff(labels) != 0
    doubtful = np.where(np.bincount(gaps)[gaps] >= WIDE_GAP, DOUBTFUL_IN_WIDE_GAP, DOUBTFUL)
    is_open = (confidence < doubtful) | np.append(changes, False) | np.append(False, changes)
    return np.asarray(np.isin(gaps, gaps[is_open]) & (offsets_us != 0))


def gap_numbers(offsets_us: NDArray[np.int64]) -> NDArray[np.intp]:
    """The samples between two frames that have been looked at share a number. An exact sample has its own."""
    passes_a_frame = (offsets_us[:-1] >= 0) & (offsets_us[1:] <= 0)
    return np.cumsum(np.append(False, passes_a_frame | (offsets_us[:-1] == 0) | (offsets_us[1:] == 0)))


def joined(parts: Sequence[VideoFeatures]) -> tuple[Floats, Patches | None]:
    """A case's features and patches, as models take them."""
    patches = [part.patches for part in parts if part.patches is not None]
    return np.concatenate([part.features for part in parts]), PatchFiles(patches) if patches else None
