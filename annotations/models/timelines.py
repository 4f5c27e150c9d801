from typing import Self

from django.db import models

from annotations.models.cases import Case
from annotations.models.projects import ScopedQuerySet, User


class Timeline(models.Model):
    """One source's account of a case: an import, a model, or the edits made here."""

    class Kind(models.TextChoices):
        IMPORTED = "imported"
        PRELABEL = "prelabel"
        EDITED = "edited"

    case = models.ForeignKey(Case, models.CASCADE, related_name="timelines")
    kind = models.CharField(max_length=20, choices=Kind)
    name = models.CharField(max_length=300)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "kind", "name"], name="one_timeline_per_source")]

    def __str__(self) -> str:
        return self.name


class Revision(models.Model):
    """One save of a timeline, never changed afterwards. Read it with `annotations.timelines.read`."""

    timeline = models.ForeignKey(Timeline, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField(help_text="Counts through all the timelines of a case.")
    parent = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    note = models.CharField(max_length=500, blank=True)
    realigned = models.BooleanField(default=False, help_text="An import that only moves its parent's labels in time.")
    created_at = models.DateTimeField(auto_now_add=True)
    # Kept whole rather than as a row per segment, so that an autosave is one insert however long the case.
    segment_rows = models.JSONField(help_text="The fields of each `Segment`, in order.")
    touched_rows = models.JSONField(help_text="[part, start_us, end_us] of each span that a person set or confirmed.")
    event_rows = models.JSONField(default=list, help_text="The fields of each `Event`.")
    event_check_rows = models.JSONField(default=list, help_text="The fields of each `EventCheck`.")

    CONTENT_FIELDS = ("segment_rows", "touched_rows", "event_rows", "event_check_rows")
    project_lookup = "timeline__case__project"
    objects = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["timeline", "number"], name="one_revision_per_number")]

    def __str__(self) -> str:
        return f"Revision {self.number}"

    @classmethod
    def blank(cls) -> Self:
        """Stands in for the revision of a case that has none. It is never saved."""
        return cls(segment_rows=[], touched_rows=[])
