import math

from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotations.models import Case, Project, ScopedQuerySet, User


class Job(models.Model):
    """The truth about one long task. A Celery message only says "look at this row"."""

    class Kind(models.TextChoices):
        INGEST = "ingest", "Add cases"
        PREVIEW = "preview", "Preview an import"
        PULL = "pull", "Pull from Label Studio"
        PUSH = "push", "Push to Label Studio"
        DATASET = "dataset", "Export a data set"
        PLAYBACK = "playback", "Prepare playback"
        TRAIN = "train"
        PRELABEL = "prelabel", "Pre-label"
        EVALUATE = "evaluate"
        CUT = "cut", "Cut clips"
        ENCODE = "encode", "Encode a part"
        READ = "read", "Read video for More like this"
        IMPORT_MODEL = "import_model", "Import a model"
        FORECAST = "forecast"
        EVALUATE_FORECASTS = "evaluate_forecasts", "Evaluate forecasts"
        TRAIN_VLM = "train_vlm", "Train VLM agents"
        TRAIN_GENERATOR = "train_generator", "Train the generator"

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        SUCCEEDED = "succeeded"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNFINISHED = (State.QUEUED, State.RUNNING)

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    case = models.ForeignKey(Case, models.CASCADE, null=True, blank=True, related_name="jobs")
    kind = models.CharField(max_length=20, choices=Kind)
    options = models.JSONField(default=dict)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")

    state = models.CharField(max_length=20, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveSmallIntegerField(default=0)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True, help_text="What the job is doing, or why it failed.")
    curves = models.JSONField(default=dict, help_text="Series of values by name, which grow while the job runs.")
    sketch = models.JSONField(default=list, help_text="What a running pre-label has made of the first parts.")
    result = models.JSONField(default=dict)
    cancel_requested = models.BooleanField(default=False)

    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    heartbeat_at = models.DateTimeField(default=timezone.now, help_text="While queued: when it was last sent.")

    project_lookup = "project"
    objects = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.case}" if self.case else self.get_kind_display()

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])

    def plot(self, series: str, value: float) -> None:
        """Adds to a curve. The job's heartbeat stores it."""
        if math.isfinite(value):
            self.curves.setdefault(series, []).append(round(value, 4))

    def show_sketch(self, segments: list[dict[str, object]]) -> None:
        """It is no revision, so that nobody's edit builds on half a pre-label. It goes when the job ends."""
        Job.objects.filter(pk=self.pk, state=self.State.RUNNING).update(sketch=segments)

    @property
    def unfinished(self) -> bool:
        return self.state in self.UNFINISHED

    @property
    def seconds_left(self) -> int | None:
        if self.state != self.State.RUNNING or self.started_at is None or self.progress < 0.05:
            return None
        return round((timezone.now() - self.started_at).total_seconds() * (1 / self.progress - 1))
