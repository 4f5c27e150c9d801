from django.core.validators import RegexValidator
from django.db import models
from django.utils import timezone

from annotations.models.cases import Part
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
    position = models.PositiveIntegerField(null=True, blank=True, help_text="Where people see it. Empty is last.")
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


class Definition(models.Model):
    """What a label means. It goes by name, because a phase or a task can have one too, and they have no rows."""

    TEXTS = ("meaning", "starts", "ends")

    project = models.ForeignKey(Project, models.CASCADE, related_name="definitions")
    key = models.TextField(help_text="As a label's, or the start of several.")
    meaning = models.TextField(blank=True)
    starts = models.TextField(blank=True)
    ends = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_definition_per_key")]

    def __str__(self) -> str:
        return self.key


class Example(models.Model):
    """A clip that shows what a definition means. It starts in part time, so it stays on its picture."""

    definition = models.OneToOneField(Definition, models.CASCADE, related_name="example")
    part = models.ForeignKey(Part, models.CASCADE, related_name="examples")
    start_us = models.PositiveBigIntegerField()
    duration_us = models.PositiveBigIntegerField(help_text="May run into later parts.")
    chosen_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Example of {self.definition}"
