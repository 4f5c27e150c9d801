from pathlib import Path
from typing import Self
from uuid import uuid4

from django.conf import settings
from django.db import models

from annotations.models import Project, Revision, ScopedQuerySet


class ForecastModule(models.Model):
    """Weights on disk, and what they learned from. Never changed."""

    uuid = models.UUIDField(default=uuid4, unique=True)
    base = models.CharField(max_length=500, blank=True, help_text="The pretrained model that it fine-tunes, if any.")
    label_ids = models.JSONField(help_text="The label behind each of its paths, which may be renamed later.")
    training_revisions = models.ManyToManyField(Revision, related_name="+")
    scores = models.JSONField(help_text="On held-out cases. Empty if there were none.")
    job = models.ForeignKey("Job", models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    project_lookup = "project"

    class Meta:
        abstract = True

    @property
    def folder(self) -> Path:
        return Path(settings.HOME.models, str(self.uuid))


class ForecasterQuerySet(ScopedQuerySet["Forecaster"]):
    def ranked(self) -> Self:
        """Those in use, best first. They are one cohort, since scores on different cases do not compare."""
        return self.filter(active=True).best_first()

    def best_first(self) -> Self:
        return self.order_by(models.F("skill").desc(nulls_last=True), "number")

    def use_only(self, **cohort: object) -> None:
        """Of a project's forecasters. The project must be locked."""
        self.update(active=False)
        self.filter(**cohort).update(active=True)


class Forecaster(ForecastModule):
    """IG-MC's decision module: a controller, and an agent for each level."""

    class Kind(models.TextChoices):
        LABELS = "labels", "Compact agents, from labels"
        FRAMES = "frames", "Compact agents, from labels and frames"
        VLM = "vlm", "VLM agents"

    project = models.ForeignKey(Project, models.CASCADE, related_name="forecasters")
    number = models.PositiveIntegerField()
    cohort = models.PositiveIntegerField(help_text="Equal for forecasters that were given the same cases.")
    model_version = models.ForeignKey(
        "ModelVersion",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="forecasters",
        help_text="The model that its cohort was trained with, and comes into use with.",
    )
    active = models.BooleanField(default=False)
    kind = models.CharField(max_length=20, choices=Kind)
    feature_spec = models.JSONField(help_text="Which cached features it reads, if it reads any.")
    skill = models.FloatField(null=True, help_text="The share of the transition table's log loss that it saves.")

    objects = ForecasterQuerySet.as_manager()

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_forecaster_per_number")]

    def __str__(self) -> str:
        return f"Forecaster {self.number}"


class PreviewGenerator(ForecastModule):
    """IG-MC's visual generation module. A project uses its newest."""

    class Kind(models.TextChoices):
        COLLAGE = "collage", "Collage of real precedents"
        DIFFUSION = "diffusion", "Compact diffusion model"  # without a base, it is from before collages, and unused

    project = models.ForeignKey(Project, models.CASCADE, related_name="preview_generators")
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.DIFFUSION)
    concealed = models.JSONField(default=dict, help_text="By case: what was hidden or covered while it learned.")

    objects = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.base or self.get_kind_display()
