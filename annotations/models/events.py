from django.core.validators import RegexValidator
from django.db import models

from annotations.models.cases import Part
from annotations.models.projects import Project, ScopedQuerySet

# The letters that the editor has no use for.
_LETTERS = "ADEFHPXY"
KEYS = [*_LETTERS, *(f"Shift+{letter}" for letter in _LETTERS)]


class EventType(models.Model):
    """Something that happens during the timeline's segments, and has a lane of its own."""

    class Kind(models.TextChoices):
        RANGE = "range"
        POINT = "point"

    project = models.ForeignKey(Project, models.CASCADE, related_name="event_types")
    name = models.CharField(max_length=100)
    former_names = models.JSONField(default=list, blank=True, help_text="Under which old exports still import.")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.RANGE)
    key = models.CharField(max_length=10, blank=True, help_text="What marks one in the editor.")
    colour = models.CharField(max_length=7, validators=[RegexValidator(r"^#[0-9a-fA-F]{6}\Z")])
    adverse_event = models.BooleanField(default=False)
    out_of_body = models.BooleanField(default=False, editable=False, help_text="The type that every project has.")

    project_lookup = "project"
    objects = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="one_event_type_per_name"),
            models.UniqueConstraint(fields=["project"], condition=models.Q(out_of_body=True), name="one_out_of_body"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_point(self) -> bool:
        return self.kind == self.Kind.POINT


class Detection(models.Model):
    """Where the detector took a part's video to be out of body. This is about the video, so no revision holds it."""

    part = models.OneToOneField(Part, models.CASCADE, primary_key=True, related_name="detection")
    stretch_rows = models.JSONField(help_text="[start_us, end_us, confidence] of each stretch, without a margin.")

    def __str__(self) -> str:
        return str(self.part)
