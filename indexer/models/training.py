from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.template.defaultfilters import pluralize
from django.urls import reverse

from annotations.models import Case, Project, Revision, ScopedQuerySet

ScopedManager = models.Manager.from_queryset(ScopedQuerySet)


class UndeletedManager(ScopedManager["ModelVersion"]):
    def get_queryset(self) -> ScopedQuerySet["ModelVersion"]:
        return super().get_queryset().filter(deleted=False)


class ModelVersion(models.Model):
    """A trained STALNet. A deleted one keeps a bare row, for its pre-labels and so that its number is not reused."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="model_versions")
    number = models.PositiveIntegerField()
    uuid = models.UUIDField(default=uuid4, unique=True)
    active = models.BooleanField(default=False)
    deleted = models.BooleanField(default=False)
    encoder = models.CharField(max_length=500)
    preset = models.CharField(max_length=30, default="default")
    fine_tuned = models.BooleanField(default=False)
    label_ids = models.JSONField(help_text="The label behind each of the model's paths, which may be renamed later.")
    waiting_labels = models.JSONField(
        default=list, help_text="An imported model's labels as text. They become `label_ids` when it is first active."
    )
    event_type_ids = models.JSONField(
        default=list, help_text="The type behind each event that it detects. An imported model gets them when active."
    )
    event_scores = models.JSONField(default=list, help_text="For each of those; see `inference.events.scores`.")
    imported_sha256 = models.CharField(max_length=64, blank=True, help_text="Of the weights, if it came as a file.")
    synthetic = models.BooleanField(default=False, help_text="It learned from generated video.")
    case_count = models.PositiveIntegerField(default=0, help_text="Learned from here, including those deleted since.")
    training_revisions = models.ManyToManyField(Revision, related_name="trained_models")
    scores = models.JSONField(help_text="On cases held out during training. Empty if there was only one case.")
    report = models.JSONField(default=dict, help_text="The same by level and class; see `inference.evaluation.report`.")
    video_hashes = models.JSONField(default=list, help_text="What it learned from, even on another site.")
    comparison = models.JSONField(default=dict, help_text="Against the then active model, on cases new to both.")
    job = models.OneToOneField("Job", models.SET_NULL, null=True, blank=True, related_name="model_version")
    created_at = models.DateTimeField(auto_now_add=True)

    project_lookup = "project"
    objects = UndeletedManager()
    with_deleted = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="one_model_per_number"),
            models.UniqueConstraint(fields=["project"], condition=models.Q(active=True), name="one_active_model"),
        ]

    def __str__(self) -> str:
        return f"Model {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("model", args=[self.pk])

    @property
    def imported(self) -> bool:
        return not self.case_count

    @property
    def waiting_event_types(self) -> list[str]:
        """The names of an imported model's event types, until it is first active."""
        return [] if self.event_type_ids else [row["name"] for row in self.event_scores]

    @property
    def verdict(self) -> str:
        """What its comparison showed, in a sentence."""
        if not self.comparison:
            return "It was the project's first model." if self.number == 1 else "No other model was active."
        rival, cases = f"Model {self.comparison['against']}", self.comparison["cases"]
        if not cases:
            return f"No labelled case is new to both it and {rival}, so an admin decides between them."
        outcome = "no worse than" if self.comparison["no_worse"] else "worse than"
        return f"It was {outcome} {rival} on {cases} case{pluralize(cases)} that neither learned from."

    @property
    def folder(self) -> Path:
        return Path(settings.HOME.models, str(self.uuid))


class HeldOutCase(models.Model):
    """How a model did on one of its training cases while that case was held out."""

    model = models.ForeignKey(ModelVersion, models.CASCADE, related_name="held_out_cases")
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="+")
    stretch_rows = models.JSONField(help_text="Each is an `indexer.training.held_out.Stretch`.")
    disputed_rows = models.JSONField(help_text="The stretches whose imported label the model strongly doubts.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.model} on {self.revision.timeline.case}"


class TrainingPlan(models.Model):
    """A project's standing choices about retraining."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="training_plan")
    retrain_every = models.PositiveSmallIntegerField(default=0, help_text="Approved cases. 0 means only when asked.")
    reserved_cases = models.ManyToManyField(
        Case, blank=True, related_name="reserving_plans", help_text="Never trained on, so that models can be compared."
    )
    changed_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Training plan of {self.project}"


class Prelabel(models.Model):
    """What a model saw when it made a revision, kept so that the case can be decoded again around corrections."""

    revision = models.OneToOneField(Revision, models.CASCADE, primary_key=True, related_name="prelabel")
    model = models.ForeignKey(ModelVersion, models.RESTRICT, related_name="prelabels")
    uuid = models.UUIDField(default=uuid4, unique=True)
    parts = models.JSONField(help_text="[part, duration_us] of the parts with video, in the order that it saw them.")
    interval_us = models.PositiveIntegerField()
    confidence = models.FloatField(default=0, help_text="The share of the case that the model expects to be right.")
    unfamiliar = models.BooleanField(default=False, help_text="The recording is unlike the training data.")

    class Meta:
        ordering = ["-revision_id"]

    def __str__(self) -> str:
        return f"{self.model}, {self.revision}"

    @property
    def evidence_file(self) -> Path:
        return Path(settings.HOME.evidence, f"{self.uuid}.safetensors")
