from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import msgspec
from django.db import models
from django.db.models.functions import Length

from annotations.compression import compress, decompress, is_outworn
from annotations.models.cases import Case
from annotations.models.projects import SharedManager, User

Row = Sequence[Any]


class Rows(NamedTuple):
    """A revision's content. Each row is the fields of a `Segment`, a `Span`, an `Event` or an `EventCheck`."""

    segments: Sequence[Row]
    touched: Sequence[Row]
    events: Sequence[Row] = ()
    event_checks: Sequence[Row] = ()


class Timeline(models.Model):
    """One source's account of a case: an import, a model, a blind reader, or the edits made here."""

    class Kind(models.TextChoices):
        IMPORTED = "imported"
        PRELABEL = "prelabel"
        EDITED = "edited"
        READING = "reading"

    case = models.ForeignKey(Case, models.CASCADE, related_name="timelines")
    kind = models.CharField(max_length=20, choices=Kind)
    name = models.CharField(max_length=300)
    label_ids = models.JSONField(default=list, help_text="Every label that any of its revisions has used.")
    private_to = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")

    project_lookup, private_lookup = "case__project", "private_to"
    objects = SharedManager["Timeline"]()
    with_private = models.Manager["Timeline"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "kind", "name"], name="one_timeline_per_source")]

    def __str__(self) -> str:
        return self.name

    def append(self, rows: Rows, **fields: Any) -> "Revision":
        """Stores a revision, in little more room than what it changes. The case must be locked."""
        if not (used := {row[3] for row in rows.segments}).issubset(self.label_ids):
            self.label_ids = sorted(used.union(self.label_ids))
            self.save(update_fields=["label_ids"])
        reference, text = self._reference(), msgspec.json.encode(rows, enc_hook=float)  # for NumPy's floats
        compressed = compress(text, reference.text() if reference else b"")
        return self.revisions.create(compressed=compressed, reference=reference, **fields)

    def _reference(self) -> "Revision | None":
        revisions = Revision.with_private.filter(timeline=self)
        if not (newest := revisions.filter(reference=None).first()):
            return None
        dependent = revisions.filter(reference=newest).aggregate(size=models.Sum(Length("compressed"), default=0))
        return None if is_outworn(len(newest.compressed), dependent["size"]) else newest


class Revision(models.Model):
    """One save of a timeline, never changed afterwards. Read it with `annotations.timelines.read`."""

    timeline = models.ForeignKey(Timeline, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField(help_text="Counts through all the timelines of a case that its author saw.")
    parent = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    note = models.CharField(max_length=500, blank=True)
    realigned = models.BooleanField(default=False, help_text="An import that only moves its parent's labels in time.")
    created_at = models.DateTimeField(auto_now_add=True)
    compressed = models.BinaryField(default=b"", help_text="Its `Rows`, as JSON.")
    reference = models.ForeignKey(
        "self",
        models.RESTRICT,
        null=True,
        blank=True,
        related_name="+",
        help_text="An earlier revision of its timeline that it was compressed against, and that stands alone.",
    )

    CONTENT_FIELDS = ("compressed",)
    project_lookup, private_lookup = "timeline__case__project", "timeline__private_to"
    objects = SharedManager["Revision"]()
    with_private = models.Manager["Revision"]()

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["timeline", "number"], name="one_revision_per_number")]

    def __str__(self) -> str:
        return f"Revision {self.number}"

    @classmethod
    def blank(cls) -> Self:
        """Stands in for the revision of a case that has none. It is never saved."""
        return cls(compressed=compress(msgspec.json.encode(Rows([], []))))

    @cached_property
    def rows(self) -> Rows:
        return Rows(*msgspec.json.decode(self.text()))

    def text(self) -> bytes:
        return decompress(self.compressed, self.reference.text() if self.reference else b"")

    @property
    def segment_rows(self) -> Sequence[Row]:
        return self.rows.segments

    @property
    def touched_rows(self) -> Sequence[Row]:
        return self.rows.touched

    @property
    def event_rows(self) -> Sequence[Row]:
        return self.rows.events

    @property
    def event_check_rows(self) -> Sequence[Row]:
        return self.rows.event_checks
