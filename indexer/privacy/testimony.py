"""What people have said about where a case is out of body, and how far they looked."""

from functools import cached_property

from annotations import timelines
from annotations.models import Case, Revision, Status
from annotations.segments import Segment, Span, intersect, subtract, union
from annotations.taxonomy.lookup import Taxonomy
from indexer.privacy import viewing


class Testimony:
    def __init__(self, case: Case, taxonomy: Taxonomy) -> None:
        self._case, self._layout, self._taxonomy = case, case.layout(), taxonomy
        self._types = {each.pk for each in taxonomy.event_types.values() if each.out_of_body}
        self.current = self._read(case.current_revision)

    @cached_property
    def marked(self) -> list[Span]:
        """The last approved or imported timeline counts too, so an edit takes nothing back until it is approved."""
        is_trusted = self._case.trusted_revision_id == self._case.current_revision_id
        return self.marked_in(self.current) + (
            [] if is_trusted else self.marked_in(self._read(self._case.trusted_revision))
        )

    def marked_in(self, content: timelines.Content) -> list[Span]:
        """By an event, or by a flagged label."""
        flagged = [segment for segment in content.segments if self._taxonomy.labels[segment.label].out_of_body]
        return union([*flagged, *(event for event in content.events if event.type in self._types)])

    @cached_property
    def uncovered(self) -> list[Span]:
        """Where the detector is overruled: a person who has played it has saved it as inside the body."""
        if not (inside := self._called_inside(self.current)):
            return []
        history = timelines.history(self._case)
        vouched = (
            intersect(played, self._called_inside(self._read(history.filter(author=user_id).first())))
            for user_id, played in self._played.items()
        )
        return intersect(inside, (span for spans in vouched for span in spans))

    @cached_property
    def checked(self) -> list[Span]:
        """What a person has labelled, confirmed or approved, if somebody has seen its pictures.

        A gap never counts: leaving a stretch unlabelled is a common way to skip what is outside the patient.
        """
        segments = self.current.segments
        vouched = segments if self._case.status == Status.APPROVED else intersect(segments, self.current.touched)
        seen = [*self._labelled_elsewhere(), *(span for spans in self._played.values() for span in spans)]
        return union([*intersect(vouched, seen), *self.uncovered])

    @cached_property
    def _played(self) -> dict[int, list[Span]]:
        return viewing.played_by_each(self._case)

    def _called_inside(self, content: timelines.Content) -> list[Span]:
        return subtract(
            union(each for each in content.event_checks if each.type in self._types), self.marked_in(content)
        )

    def _labelled_elsewhere(self) -> list[Segment]:
        """Imported labels of this very video, made while the taxonomy had a way to say "out of body" there."""
        if not (imported := timelines.trusted_import(self._case)):
            return []
        moments = list(imported.timeline.revisions.values_list("created_at", flat=True))
        labels, replaced = self._taxonomy.labels, self._case.parts_replaced_since(*moments)
        phases = {each.path[0] for each in labels.values() if each.out_of_body and each.created_at <= min(moments)}
        # A phase that is out of body as a whole can interrupt any other.
        anywhere = phases - {each.path[0] for each in labels.values() if not each.out_of_body}
        return [
            segment
            for segment in self._read(imported).segments
            if segment.part not in replaced and (anywhere or labels[segment.label].path[0] in phases)
        ]

    def _read(self, revision: Revision | None) -> timelines.Content:
        return timelines.read(revision, self._layout, self._taxonomy) if revision else timelines.Content([])
