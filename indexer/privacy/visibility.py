"""Which pictures of a case may be shown outside the editor, and which may leave."""

from collections.abc import Iterable
from functools import cached_property

from annotations import review, timelines
from annotations.errors import Refusal
from annotations.models import Case, Revision, Status, Timeline
from annotations.segments import SECOND, Segment, Span, subtract, union
from annotations.taxonomy.lookup import Taxonomy
from indexer.media.playback import Playback
from indexer.media.shots import Shot
from indexer.models import Video

# Boundaries are placed by hand or by a model, and are often a second or so out.
MARGIN_US = 2 * SECOND


class Visibility:
    def __init__(self, case: Case, taxonomy: Taxonomy | None = None) -> None:
        self.case, self.layout, self.taxonomy = case, case.layout(), taxonomy or Taxonomy(case.project)
        self._current = self._read(case.current_revision)

    @property
    def segments(self) -> list[Segment]:
        return self._current.segments

    @cached_property
    def hidden(self) -> list[Span]:
        """What is flagged out of body, with a margin that runs across joins.

        The last approved or imported timeline counts too, so an edit uncovers nothing until it is approved.
        """
        case, layout, segments = self.case, self.layout, self.segments
        if case.trusted_revision_id != case.current_revision_id:
            segments = segments + self._read(case.trusted_revision).segments
        return union(
            span
            for segment in segments
            if self.taxonomy.labels[segment.label].out_of_body
            for span in layout.between(layout.start(segment) - MARGIN_US, layout.end(segment) + MARGIN_US)
        )

    def visible(self, spans: Iterable[Span]) -> list[Span]:
        return subtract(spans, self.hidden)

    def unchecked(self, spans: Iterable[Span]) -> list[Span]:
        """What a person must look at before it leaves."""
        return subtract(self.visible(spans), self._checked)

    def cleared(self, spans: Iterable[Span]) -> list[Span]:
        """What may leave as it is."""
        visible = self.visible(spans)
        return subtract(visible, subtract(visible, self._checked))

    def shots(self, spans: Iterable[Span]) -> list[Shot]:
        """The spans as `indexer.media.cutting` takes them."""
        shots = []
        for span in spans:
            if span.part not in self.playbacks:
                raise Refusal(f"{self.case} has no video for part {list(self.layout.offsets).index(span.part) + 1}.")
            hidden = [each for each in self.hidden if each.part == span.part]
            shots.append(Shot(self.playbacks[span.part].file, span, hidden))
        return shots

    def video_hash(self, part_id: int) -> str | None:
        return self.playbacks[part_id].video.sha256 if part_id in self.playbacks else None

    @cached_property
    def playbacks(self) -> dict[int, Playback]:
        return {video.pk: Playback(video) for video in Video.objects.filter(part__case=self.case)}

    @cached_property
    def _checked(self) -> list[Segment]:
        """What a person labelled or approved while the taxonomy gave them a way to say "out of body" there.

        A gap never counts: leaving a stretch unlabelled is a common way to skip what is outside the patient.
        """
        approval = review.approvals(self.case).last() if self.case.status == Status.APPROVED else None
        by_people = timelines.history(self.case).exclude(timeline__kind=Timeline.Kind.PRELABEL)
        if approval:
            seen, moments = self.segments, [approval.created_at]
        else:
            seen = subtract(self.segments, subtract(self.segments, self._current.touched))
            moments = list(by_people.values_list("created_at", flat=True))
        seen_at, replaced = min(moments, default=None), self.case.parts_replaced_since(*moments)
        seen = [segment for segment in seen if segment.part not in replaced]
        labels = self.taxonomy.labels
        phases = {
            each.path[0] for each in labels.values() if each.out_of_body and seen_at and each.created_at <= seen_at
        }
        # A phase that is out of body as a whole can interrupt any other.
        anywhere = phases - {each.path[0] for each in labels.values() if not each.out_of_body}
        return [segment for segment in seen if anywhere or labels[segment.label].path[0] in phases]

    def _read(self, revision: Revision | None) -> timelines.Content:
        return timelines.read(revision, self.layout, self.taxonomy) if revision else timelines.Content([])
