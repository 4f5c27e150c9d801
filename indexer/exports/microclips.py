"""A training set in the manner of TEMSET-24K: short clips of one label each, and a table of their labels.

It leaves the site, so it holds only what `Visibility` has cleared, and no sound, metadata, case name or file name.
"""

import csv
import hashlib
import io
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import IO
from zipfile import ZipFile, ZipInfo

from annotations import timelines
from annotations.errors import Refusal
from annotations.formats.spreadsheets import inert, seconds
from annotations.models import Case, Label
from annotations.segments import SECOND, Segment, Span, clock
from annotations.taxonomy.lookup import Taxonomy
from indexer.exports.data_set import ALL_HIDDEN, DataSet, Tools, anonymous_name
from indexer.privacy.visibility import Visibility
from indexer.storage import drafts
from inference.progress import Progress, within

LONGEST_US = 30 * SECOND
SHORTEST_US = SECOND // 2


@dataclass(frozen=True)
class Microclip:
    visibility: Visibility
    span: Span
    label: Label

    @property
    def case(self) -> str:
        return anonymous_name(self.visibility.case)

    @property
    def start_us(self) -> int:
        return self.visibility.layout.start(self.span)

    @property
    def name(self) -> str:
        return f"{self.case}/{self.start_us // 1000:08}.mp4"


@dataclass
class MicroclipSet(DataSet):
    title = "Training set of microclips"
    description = (
        "Clips of up to 30 seconds from imported and approved timelines, with a table of their labels. They carry no "
        "sound, metadata or names, what is out of body is left out, and text is covered."
    )
    button = "Export microclips"

    def __post_init__(self) -> None:
        if self.timeline != "current":
            raise Refusal("Microclips are cut from imported and approved timelines only.")
        self._taxonomy = Taxonomy(self.project)
        chosen = self.anonymous_cases()
        if self.case_names and (untrusted := next((case for case in chosen if not case.trusted_revision_id), None)):
            raise Refusal(f"{untrusted} has no imported or approved timeline.")
        self._cases = [case for case in chosen if case.trusted_revision_id]

    @property
    def shown_cases(self) -> list[Case]:
        return self._cases

    @cached_property
    def clips(self) -> list[Microclip]:
        return list(self._clips())

    @property
    def fingerprint(self) -> str:
        """Changes with anything that decides which frames the set holds, or their labels."""
        # Not `clips`, since cutting them may have hidden more.
        facts = [(clip.visibility.facts([clip.span]), str(clip.label)) for clip in self._clips()]
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    @property
    def disclosure(self) -> str:
        return ", ".join(dict.fromkeys(f"{clip.visibility.case.name} as {clip.case}" for clip in self.clips))

    @property
    def summary(self) -> str:
        kept_us = sum(clip.span.duration_us for clip in self.clips)
        labelled_us = sum(segment.duration_us for _, segment in self._labelled)
        return (
            f"{len(self.clips)} clips, {clock(kept_us)} in all. Left out as out of body or near it, not checked for "
            f"that, or under half a second: {clock(labelled_us - kept_us)}."
        )

    def write(self, target: IO[bytes], tools: Tools, progress: Progress) -> None:
        if not self._labelled:
            raise Refusal("No imported or approved timeline has its video.")
        if not self.clips:
            raise Refusal(ALL_HIDDEN)
        with ZipFile(target, "w") as archive, drafts.folder() as folder:
            archive.writestr(ZipInfo("labels.csv"), self._table())
            for index, clip in enumerate(self.clips):
                share = within(progress, index / len(self.clips), (index + 1) / len(self.clips))
                tools.cut([(clip.visibility, clip.span)], file := folder / "clip.mp4", share)
                archive.writestr(ZipInfo(clip.name), file.read_bytes())

    @cached_property
    def _labelled(self) -> list[tuple[Visibility, Segment]]:
        """The trusted segments that have video."""
        found = []
        for case in self._cases:
            case.refresh_from_db()  # screening may have taken a while
            if case.trusted_revision:
                visibility = Visibility(case, self._taxonomy)
                segments = timelines.read(case.trusted_revision, visibility.layout, self._taxonomy).segments
                found += [(visibility, segment) for segment in segments if segment.part in visibility.playbacks]
        return found

    def _clips(self) -> Iterator[Microclip]:
        for visibility, segment in self._labelled:
            for span in (span for span in visibility.cleared([segment]) if span.duration_us >= SHORTEST_US):
                count = math.ceil(span.duration_us / LONGEST_US)
                edges = [span.start_us + span.duration_us * step // count for step in range(count + 1)]
                for start, end in pairwise(edges):
                    yield Microclip(visibility, Span(span.part, start, end), self._taxonomy.labels[segment.label])

    def _table(self) -> str:
        text, levels = io.StringIO(), [level.lower() for level in self._taxonomy.levels]
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["file", "case", "start", "duration", "label", *levels])
        for clip in self.clips:
            names = [str(clip.label), *clip.label.path, *[""] * (len(levels) - len(clip.label.path))]
            times = map(seconds, (clip.start_us, clip.span.duration_us))
            writer.writerow([clip.name, clip.case, *times, *map(inert, names)])
        return text.getvalue()
