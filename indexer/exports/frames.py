"""A label for every frame, as phase recognition data sets give them."""

import csv
import io
import re
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from numpy.typing import NDArray

from annotations import exports
from annotations.errors import Refusal
from annotations.formats.label_studio.config import check_rate
from annotations.formats.spreadsheets import inert, seconds
from annotations.models import Part
from annotations.segments import SECOND, Segment
from annotations.taxonomy.lookup import Taxonomy
from indexer.exports.data_set import DataSet, Tools
from indexer.media.sources import verified_path
from inference.progress import Progress
from inference.video.probing import index_packets


class FrameLabels(DataSet):
    """A table for each part. Without a frame rate, its rows are the video's own frames."""

    title = "Per-frame labels"
    description = "A zip with a table for each part. Parts without video need a rate."
    button = "Export frame labels"
    takes_frame_rate = True

    @property
    def summary(self) -> str:
        return "A label for each frame of each labelled case."

    def write(self, target: IO[bytes], tools: Tools, progress: Progress) -> None:
        check_rate(self.frame_rate)
        taxonomy = Taxonomy(self.project)
        cases = exports.select(taxonomy, self.chosen_cases(), self.timeline, must_have=bool(self.case_names))
        parts = [(each, part) for each in cases for part in each.case.parts.all()]
        if not parts:
            raise Refusal(f"{self.project} has no labels to export.")
        if not self.frame_rate and (part := next((part for _, part in parts if not hasattr(part, "video")), None)):
            raise Refusal(f"{part.case} has no video for {part}, and so no frames. Give a frame rate for the export.")
        with ZipFile(target, "w", ZIP_DEFLATED) as archive:
            for index, (each, part) in enumerate(parts):
                progress(index / len(parts), f"Listing the frames of {part}")
                table = _table(part, each.segments_of(part), taxonomy, self.frame_rate)
                archive.writestr(f"{_file_name(each.case.name)}/{_file_name(part.name)}.csv", table)


def _table(part: Part, segments: list[Segment], taxonomy: Taxonomy, rate: float | None) -> str:
    starts = _frame_times(part, rate)
    # A frame has the label of its middle, which rounding at its edges cannot change.
    middles = (starts + np.append(starts[1:], part.duration_us)) // 2
    labels = np.full(len(starts), "", dtype=object)
    for segment in segments:
        first, stop = np.searchsorted(middles, [segment.start_us, segment.end_us])
        labels[first:stop] = inert(str(taxonomy.labels[segment.label]))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["frame", "time", "label"])
    writer.writerows(zip(range(len(starts)), map(seconds, starts.tolist()), labels, strict=True))
    return text.getvalue()


def _frame_times(part: Part, rate: float | None) -> NDArray[np.int64]:
    if rate:
        times: NDArray[np.int64] = np.rint(np.arange(0, part.duration_us, SECOND / rate)).astype(np.int64)
        return times[times < part.duration_us]
    index = index_packets(verified_path(part.video))
    return np.sort(index.time_us[index.is_shown])


def _file_name(name: str) -> str:
    """Escaped rather than dropped, so that different names stay different and none leaves its folder."""
    return re.sub(r'^\.|[%/\\:*?"<>|]', lambda match: f"%{ord(match[0]):02X}", name)
