"""Which frames and words a download shows, and whether it may leave."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from annotations.segments import Span, subtract
from annotations.taxonomy.lookup import Taxonomy
from indexer.library import clips
from indexer.media.shots import Cue
from indexer.models import Download
from indexer.privacy.visibility import Visibility
from indexer.storage import files


@dataclass(frozen=True)
class Scene:
    """One clip of a download."""

    card: clips.Card
    visibility: Visibility
    spans: list[Span]
    at_us: int  # where it begins in the file

    @property
    def visible(self) -> list[Span]:
        return self.visibility.visible(self.spans)

    def cues(self, spans: Iterable[Span], text: str = "") -> Iterator[Cue]:
        """What lies inside the scene of these part times, in the time of the file."""
        layout, start_us = self.visibility.layout, self.card.start_us
        for span in spans:
            start, end = max(layout.start(span), start_us), min(layout.end(span), self.card.end_us)
            if start < end:
                yield Cue(start - start_us + self.at_us, end - start_us + self.at_us, text)


class DownloadPlan:
    """What a download would hold if it were cut now."""

    def __init__(self, download: Download) -> None:
        self.download, taxonomy = download, Taxonomy(download.project)
        cards = {clip: card.played for clip, card in clips.cards(download.project, download.clips.all()).items()}
        visibilities = {case: Visibility(case, taxonomy) for case in {clip.case for clip in cards}}
        spans = [visibilities[clip.case].layout.between(card.start_us, card.end_us) for clip, card in cards.items()]
        starts = accumulate((sum(span.duration_us for span in own) for own in spans), initial=0)
        self.scenes = [
            Scene(card, visibilities[clip.case], own, at_us)
            for (clip, card), own, at_us in zip(cards.items(), spans, starts, strict=False)
            if own
        ]

    @cached_property
    def unchecked(self) -> list[Cue]:
        return _joined(cue for scene in self.scenes for cue in scene.cues(scene.visibility.unchecked(scene.spans)))

    @property
    def blanked(self) -> list[Cue]:
        return _joined(cue for scene in self.scenes for cue in scene.cues(subtract(scene.spans, scene.visible)))

    @property
    def unscreened(self) -> bool:
        return any(scene.visibility.unscreened for scene in self.scenes)

    @property
    def covered(self) -> bool:
        """Whether any text is."""
        return any(scene.visibility.covers(span) for scene in self.scenes for span in scene.visible)

    @property
    def fingerprint(self) -> str:
        """Changes with anything that decides which frames and words the file shows."""
        frames = [scene.visibility.facts(scene.spans) for scene in self.scenes]
        return hashlib.sha256(repr((frames, self.chapters(), self.captions())).encode()).hexdigest()

    @cached_property
    def state(self) -> str:
        """`cutting`, `failed`, `outdated`, `unconfirmed` or `ready`."""
        download = self.download
        if not download.fingerprint:
            return "cutting" if download.job and download.job.unfinished else "failed"
        if download.fingerprint != self.fingerprint or not files.exists(download.file):
            return "outdated"
        return "unconfirmed" if self.unchecked and not download.confirmed else "ready"

    def chapters(self) -> list[Cue]:
        """Named by their clips. Case names stay out, because they are often those of files or patients."""
        return [cue for scene in self.scenes for cue in _joined(scene.cues(scene.spans, scene.card.title))]

    def captions(self) -> list[Cue]:
        if not self.download.captions:
            return []
        return _joined(
            cue
            for scene in self.scenes
            for segment in scene.visibility.segments
            for cue in scene.cues([segment], " / ".join(scene.visibility.taxonomy.labels[segment.label].path))
        )


def _joined(cues: Iterable[Cue]) -> list[Cue]:
    joined: list[Cue] = []
    for cue in cues:
        continues = joined and (joined[-1].end_us, joined[-1].text) == (cue.start_us, cue.text)
        joined.append(Cue(joined.pop().start_us, cue.end_us, cue.text) if continues else cue)
    return joined
