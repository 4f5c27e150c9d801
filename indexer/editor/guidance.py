"""Guided correction: a pre-label's evidence, decoded again around what a person has corrected."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from annotations import timelines
from annotations.errors import Refusal
from annotations.models import Case
from annotations.segments import Layout, Segment, Span, subtract
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.grid import SampleGrid
from indexer.prelabelling.prelabels import Classes
from indexer.prelabelling.versions import latest_prelabel
from indexer.storage import files
from inference.decoding.evidence import Decoding, Evidence, decode
from inference.decoding.guidance import next_check
from inference.errors import InferenceError
from inference.recording import UNLABELLED

MAX_SUGGESTIONS = 9


@dataclass(frozen=True)
class Advice:
    segments: list[Segment]
    next: Span | None
    confidence: list[dict[str, object]]


class Guide:
    def __init__(self, case: Case) -> None:
        if not (prelabel := latest_prelabel(case)):
            raise Refusal(f"{case} has not been pre-labelled, so there is no model to ask.")
        self.layout, self.taxonomy = case.layout(), Taxonomy(case.project)
        self.grid = SampleGrid(dict(prelabel.parts), prelabel.interval_us)
        self._file = prelabel.evidence_file
        self.classes = Classes(prelabel.model, _evidence(self._file), self.taxonomy)

    def advise(self, content: timelines.Content, *, decode_again: bool) -> Advice:
        """What to check next and how sure the model is. `decode_again` first relabels what is untouched."""
        grid, evidence = self.grid, _evidence(self._file)
        shown, touched = grid.rasterise(content.segments, self.classes.by_label), grid.mask(content.touched)
        touched |= ~np.isin(grid.parts, list(self.layout.durations))  # nobody can check a part that was removed
        pinned = np.where(touched, shown, UNLABELLED)
        decoding = decode(evidence, pinned) if touched.any() else _unpinned(self._file)
        if decode_again:
            shown = np.where(touched, shown, decoding.labels)
        confidence = np.where(touched, 1, self.classes.probability(decoding, shown))
        # A gap or an unknown label cannot be pinned, but a person has seen it all the same.
        sample = next_check(evidence, decoding, np.where(touched, decoding.labels, UNLABELLED))
        segments = content.segments
        if decode_again:
            free = grid.segments(np.where(touched, UNLABELLED, self.classes.label_ids[shown]), confidence)
            segments = _weave(subtract(segments, free), free, self.layout)
        percent = np.rint(confidence * 100).astype(int)
        return Advice(
            segments=segments,
            next=None if sample is None else grid.span(sample),
            confidence=[
                {"part": part, "interval_us": grid.interval_us, "values": percent[samples].tolist()}
                for part, samples in grid.slices.items()
            ],
        )

    def suggestions(self, start_us: int, end_us: int) -> list[tuple[int, float]]:
        """The likeliest labels for a stretch of case time, by the model alone."""
        end_us = max(end_us, start_us + 1)
        spans = [Span(part, max(0, start_us - at), end_us - at) for part, at in self.layout.offsets.items()]
        samples = self.grid.mask(self.layout.fit(span for span in spans if span.end_us > 0))
        if not samples.any():
            return []
        label_ids, owners = np.unique(self.classes.label_ids, return_inverse=True)
        probability = np.bincount(owners, weights=_unpinned(self._file).posterior[samples].mean(axis=0))
        best = np.argsort(-probability, kind="stable")[:MAX_SUGGESTIONS]
        return [(int(label_ids[index]), round(float(probability[index]), 4)) for index in best]


def _weave(kept: list[Segment], decoded: list[Segment], layout: Layout) -> list[Segment]:
    """Joins a person's stretch to the model's where they agree, so that a pin does not cut its segment."""
    by_model = set(decoded)
    woven: list[Segment] = []
    previous = None
    for piece in layout.fit([*kept, *decoded]):
        meets = previous and (previous.part, previous.end_us, previous.label) == (
            piece.part,
            piece.start_us,
            piece.label,
        )
        if meets and (piece in by_model or previous in by_model):
            woven[-1] = replace(woven[-1], end_us=piece.end_us, confidence=_mean_confidence(woven[-1], piece))
        else:
            woven.append(piece)
        previous = piece
    return woven


def _mean_confidence(*pieces: Segment) -> float:
    certainty = [1 if piece.confidence is None else piece.confidence for piece in pieces]
    return round(float(np.average(certainty, weights=[piece.duration_us for piece in pieces])), 3)


# An evidence file never changes, and one person asks about the same case many times a minute.
@lru_cache(maxsize=8)
def _evidence(file: Path) -> Evidence:
    try:
        return Evidence.load(files.fetch(file))
    except InferenceError as error:
        raise Refusal(str(error)) from error


@lru_cache(maxsize=8)
def _unpinned(file: Path) -> Decoding:
    return decode(_evidence(file))
