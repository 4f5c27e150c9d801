from django.core.validators import RegexValidator
from django.db import models
from django.utils import timezone

from annotations.models.projects import Project, ScopedQuerySet


class Label(models.Model):
    """One valid label path.

    Revisions and models name labels by id, so a label in use is never deleted. One that was merged, or the former name
    of one that was renamed, stays as an alias that points at its successor.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="labels")
    path = models.JSONField()
    key = models.TextField(blank=True, help_text="The path without case or spacing. Empty if the name was reused.")
    alias_of = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="aliases")
    colour = models.CharField(max_length=7, blank=True, validators=[RegexValidator(r"^#[0-9a-fA-F]{6}\Z")])
    out_of_body = models.BooleanField(default=False)
    adverse_event = models.BooleanField(default=False)
    idle = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    project_lookup = "project"
    objects = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["project", "key"], condition=~models.Q(key=""), name="one_label_per_key")
        ]

    def __str__(self) -> str:
        return ".".join(self.path)


class Renaming(models.Model):
    """A phase, task or label that took another name. Aliases cover only the labels that were under it at the time."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="renamings")
    old_path = models.JSONField()
    new_path = models.JSONField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{'.'.join(self.old_path)} to {'.'.join(self.new_path)}"
