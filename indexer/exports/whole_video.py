"""A whole operation as one de-identified MP4."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from shutil import copyfileobj
from typing import IO

from annotations.errors import Refusal
from annotations.models import Case
from annotations.segments import clock
from indexer.exports.data_set import DataSet, Tools
from indexer.media.shots import Cue
from indexer.privacy.visibility import Visibility, require_free_to_leave
from indexer.storage import drafts
from inference.progress import Progress


@dataclass
class WholeVideo(DataSet):
    title = "The whole operation"
    description = (
        "One MP4 at the recording's own length and size, with a chapter for each phase. What is out of body is black, "
        "text is covered, and it carries no sound, metadata or names."
    )
    button = "Export the video"
    suffix = "mp4"
    holds_one_case = True

    def __post_init__(self) -> None:
        if len(set(self.case_names)) != 1:
            raise Refusal("A video is of one case. Name exactly one.")
        if self.timeline != "current":
            raise Refusal("A video takes its chapters from the current timeline only.")
        self._case = self.chosen_cases()[0]
        require_free_to_leave(self._case)
        if not self._case.parts.filter(video__isnull=False).exists():
            raise Refusal(f"{self._case} has no video.")

    @property
    def shown_cases(self) -> list[Case]:
        return [self._case]

    @property
    def fingerprint(self) -> str:
        facts = self._visibility.facts(self._visibility.whole), self._chapters()
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    @property
    def disclosure(self) -> str:
        return f"all of {self._case.name}"

    @property
    def summary(self) -> str:
        visibility = self._visibility
        hidden_us = sum(span.duration_us for span in visibility.hidden)
        text = f"{clock(visibility.layout.duration_us)} in all. Black as out of body or near it: {clock(hidden_us)}."
        if missing_us := sum(span.duration_us for span in visibility.whole if span.part not in visibility.playbacks):
            text += f" Black because a part has no video: {clock(missing_us)}."
        return text

    def write(self, target: IO[bytes], tools: Tools, progress: Progress) -> None:
        pieces = [(self._visibility, span) for span in self._visibility.whole]
        with drafts.folder() as folder:  # an MP4 cannot be written to a pipe
            tools.cut(pieces, folder / "video.mp4", progress, chapters=self._chapters(), true_size=True)
            with (folder / "video.mp4").open("rb") as video:
                copyfileobj(video, target)

    @cached_property
    def _visibility(self) -> Visibility:
        self._case.refresh_from_db()  # screening may have taken a while
        return Visibility(self._case)

    def _chapters(self) -> list[Cue]:
        """One for each stay in a phase, which lasts until the next. Without labels, one for each part."""
        layout, labels = self._visibility.layout, self._visibility.taxonomy.labels
        stays = groupby(self._visibility.segments, key=lambda segment: labels[segment.label].path[0])
        starts = [(layout.start(next(segments)), phase) for phase, segments in stays]
        starts = starts or [(at_us, f"Part {number}") for number, at_us in enumerate(layout.offsets.values(), 1)]
        if starts[0][0] > 0:
            starts.insert(0, (0, "Unlabelled"))
        return [Cue(start, end, title) for (start, title), (end, _) in pairwise([*starts, (layout.duration_us, "")])]
