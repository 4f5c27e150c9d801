"""Between timelines, which are in microseconds of a part, and the models, which see a row of samples."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, chain

import numpy as np
from numpy.typing import NDArray

from annotations.segments import Segment, Span
from inference.recording import UNLABELLED, Labels, runs


class SampleGrid:
    """Parts end to end, each cut into intervals from its own start. A sample shows the middle of its interval."""

    def __init__(self, durations: Mapping[int, int], interval_us: int) -> None:
        self.durations, self.interval_us = durations, interval_us
        counts = [-(-duration // interval_us) for duration in durations.values()]
        firsts = accumulate(counts, initial=0)
        self.slices = {part: slice(at, at + count) for part, at, count in zip(durations, firsts, counts, strict=False)}
        self.parts = np.repeat(list(durations), counts)
        self.starts = np.concatenate([np.arange(count) * interval_us for count in counts])
        self.ends = np.minimum(self.starts + interval_us, np.repeat(list(durations.values()), counts))
        self._middles = (self.starts + self.ends) // 2

    def __len__(self) -> int:
        return len(self.parts)

    def span(self, sample: int) -> Span:
        return Span(int(self.parts[sample]), int(self.starts[sample]), int(self.ends[sample]))

    def samples_in(self, span: Span) -> slice:
        """The samples whose interval overlaps the span."""
        own = self.slices.get(span.part, slice(0, 0))
        first, stop = span.start_us // self.interval_us, -(-span.end_us // self.interval_us)
        return slice(min(own.start + first, own.stop), min(own.start + stop, own.stop))

    def mask(self, spans: Iterable[Span]) -> NDArray[np.bool_]:
        mask = np.zeros(len(self), dtype=bool)
        mask[self._overlaps(list(spans))[0]] = True
        return mask

    def rasterise(self, segments: Iterable[Segment], classes: Mapping[int, int]) -> Labels:
        """Each sample's class, by label id. A gap, or a label that has no class, is unlabelled."""
        listed, labels = list(segments), np.full(len(self), UNLABELLED)
        samples, owners, starts, ends = self._overlaps(listed)
        shown = (starts <= self._middles[samples]) & (self._middles[samples] < ends)
        labels[samples[shown]] = np.array([classes.get(each.label, UNLABELLED) for each in listed])[owners[shown]]
        return labels

    def _overlaps(self, spans: Sequence[Span]) -> tuple[Labels, Labels, Labels, Labels]:
        """`samples_in` for thousands at once: each sample, and the place, start and end of the span that it is in."""
        bounds = {part: (own.start, own.stop) for part, own in self.slices.items()}
        rows = chain.from_iterable((*bounds.get(span.part, (0, 0)), span.start_us, span.end_us) for span in spans)
        low, high, starts, ends = np.fromiter(rows, int).reshape(-1, 4).T
        firsts = np.minimum(low + starts // self.interval_us, high)
        counts = (np.minimum(low - -ends // self.interval_us, high) - firsts).clip(min=0)
        owners = np.repeat(np.arange(len(spans)), counts)
        return (
            np.arange(len(owners)) + (firsts + counts - counts.cumsum())[owners],
            owners,
            starts[owners],
            ends[owners],
        )

    def segments(self, label_ids: Labels, confidence: NDArray[np.floating]) -> list[Segment]:
        """A run of one label that crosses a join is stored in pieces, which share its confidence."""
        segments = []
        for label, first, stop in zip(*(column.tolist() for column in runs(label_ids)), strict=True):
            if label == UNLABELLED:
                continue
            mean = round(float(confidence[first:stop].mean()), 3)
            while first < stop:
                part = int(self.parts[first])
                end = min(stop, self.slices[part].stop)
                segments.append(Segment(part, int(self.starts[first]), int(self.ends[end - 1]), label, mean))
                first = end
        return segments
