import math

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.module_loading import import_string

from annotations.models import Case, Project, ScopedQuerySet, User


def kind_choices() -> list[tuple[str, str]]:
    """A function, so that a new kind needs no migration."""
    return [(kind.name, kind.title) for kind in map(import_string, settings.JOB_KINDS)]


class Job(models.Model):
    """The truth about one long task. A Celery message only says "look at this row"."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        SUCCEEDED = "succeeded"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNFINISHED = (State.QUEUED, State.RUNNING)

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    case = models.ForeignKey(Case, models.CASCADE, null=True, blank=True, related_name="jobs")
    kind = models.CharField(max_length=20, choices=kind_choices)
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
    failure_announced = models.BooleanField(default=False)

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
