"""The one rule for which pictures of a case may be shown outside the editor, and which may leave."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from django.conf import settings
from django.db.models import Q, QuerySet

from annotations.errors import Refusal
from annotations.models import Case, Status
from annotations.segments import SECOND, Segment, Span, intersect, subtract, union
from annotations.taxonomy.lookup import Taxonomy
from indexer.media.playback import Playback
from indexer.media.shots import Shot
from indexer.models import Rectangle, Screening, Video
from indexer.privacy import findings
from indexer.privacy.testimony import Testimony
from inference.screening.covers import Box, Cover, without

# Boundaries are placed by hand or by a model, and are often a second or so out.
MARGIN_US = 2 * SECOND


def rectangles_of(case: Case) -> QuerySet[Rectangle]:
    return case.project.rectangles.filter(Q(case=case) | Q(case=None))


def require_free_to_leave(case: Case) -> None:
    """To hide what a blind reader has marked would show it to the other reader, so nothing may leave."""
    if case.status == Status.BLIND:
        raise Refusal(
            f"{case} is being read blind, and what its readers mark as out of body is still private. "
            "Its video can leave once both readings are in."
        )


class Visibility:
    def __init__(self, case: Case, taxonomy: Taxonomy | None = None) -> None:
        self.case, self.layout, self.taxonomy = case, case.layout(), taxonomy or Taxonomy(case.project)
        self.testimony = Testimony(case, self.taxonomy)
        # In this order, so that a screening which ends in between leaves its part hidden, and not without findings.
        parts = set(findings.unscreened(Video.objects.filter(part__case=case)).values_list("pk", flat=True))
        self.screenings: dict[int, Screening] = findings.current().filter(part__case=case).in_bulk()
        self.unscreened = [span for span in self.whole if span.part in parts]
        self.hidden = self._hidden()

    @property
    def segments(self) -> list[Segment]:
        return self.testimony.current.segments

    @property
    def whole(self) -> list[Span]:
        return self.layout.between(0, self.layout.duration_us)

    @cached_property
    def playbacks(self) -> dict[int, Playback]:
        return {video.pk: Playback(video) for video in Video.objects.filter(part__case=self.case)}

    def visible(self, spans: Iterable[Span]) -> list[Span]:
        return subtract(spans, self.hidden)

    def unchecked(self, spans: Iterable[Span]) -> list[Span]:
        """What no person has seen and vouched for."""
        return subtract(self.visible(spans), self.testimony.checked)

    def cleared(self, spans: Iterable[Span]) -> list[Span]:
        """What the detector or else a person has found to be inside the body."""
        return subtract(self.visible(spans), self.unchecked(span for span in self.whole if not self.detects(span.part)))

    def is_real(self, part: int) -> bool:
        """Whether it has video that was not generated, and so may show a patient."""
        is_drawn = settings.GENERATED_VIDEO or (part in self.screenings and self.screenings[part].generated)
        return part in self.playbacks and not is_drawn

    def detects(self, part: int) -> bool:
        """Whether the out-of-body detector has a say in this part."""
        return self.is_real(part) and self.case.project.detects_out_of_body

    def covers(self, span: Span) -> list[Cover]:
        """Over the text that was found, as admins have corrected it."""
        found = findings.covers_of(self.screenings[span.part]) if span.part in self.screenings else []
        covers = without(found, self._drawn(Rectangle.Kind.SHOW, span)) + self._drawn(Rectangle.Kind.COVER, span)
        return [cover for cover in covers if cover.start_us < span.end_us and span.start_us < cover.end_us]

    def shot(self, span: Span) -> Shot:
        """From the video that the editor plays."""
        if span.part not in self.playbacks:
            raise Refusal(f"{self.case} has no video for part {list(self.layout.offsets).index(span.part) + 1}.")
        return Shot(
            self.playbacks[span.part].file,
            span,
            hidden=[each for each in self.hidden if each.part == span.part],
            # All the part's, since a frame can be on screen from before the span.
            covers=self.covers(Span(span.part, 0, self.layout.durations[span.part])),
            exempt=self._drawn(Rectangle.Kind.SHOW, span),
            watched=[each for each in self.testimony.uncovered if each.part == span.part],
            endoscopic=self.detects(span.part),
        )

    def facts(self, spans: Sequence[Span]) -> object:
        """All that decides what these spans show. Its `repr` changes whenever their pictures might."""
        return [
            (
                self.playbacks[span.part].video.sha256 if span.part in self.playbacks else None,
                self.detects(span.part),
                (span, self.visible([span]), intersect([span], self.testimony.uncovered)),
                (self.covers(span), self._drawn(Rectangle.Kind.SHOW, span)),
            )
            for span in spans
        ]

    def add_glimpses(self, part: int, out_of_body: Sequence[Span], covers: Sequence[Cover]) -> None:
        """What cutting has found is hidden everywhere from now on."""
        if not (out_of_body or covers):
            return
        with findings.updating(self.playbacks[part].video) as stored:
            # Not in place of this one, which would also bring in what another cut has found meanwhile.
            for screening in (stored, self.screenings[part]):
                screening.glimpses += [[span.start_us, span.end_us] for span in out_of_body]
                screening.glimpsed_text += findings.as_rows(covers)
        self.hidden = self._hidden()

    def _hidden(self) -> list[Span]:
        """Where the detector or a person says so, with a margin that runs across joins, and all that is unscreened."""
        layout, uncovered = self.layout, self.testimony.uncovered
        screenings = self.screenings.values() if self.case.project.detects_out_of_body else []
        detected = [Span(each.pk, start, end) for each in screenings for start, end, _ in each.out_of_body]
        widened = (
            wider
            for span in self.testimony.marked + subtract(detected, uncovered)
            for wider in layout.between(layout.start(span) - MARGIN_US, layout.end(span) + MARGIN_US)
        )
        # These were found frame by frame.
        glimpses = [Span(each.pk, *row) for each in screenings for row in each.glimpses]
        return union([*widened, *subtract(glimpses, uncovered), *self.unscreened])

    @cached_property
    def _rectangles(self) -> list[Rectangle]:
        return list(rectangles_of(self.case))

    def _drawn(self, kind: Rectangle.Kind, span: Span) -> list[Cover]:
        boxes = (Box(each.left, each.top, each.right, each.bottom) for each in self._rectangles if each.kind == kind)
        return [Cover(box, 0, self.layout.durations[span.part]) for box in boxes]
