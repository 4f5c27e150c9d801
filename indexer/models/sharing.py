from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.urls import reverse

from annotations.models import Case, Part, Project, ScopedQuerySet, User


class Collection(models.Model):
    """Clips that are played one after another."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="collections")
    name = models.CharField(max_length=200)
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")

    project_lookup = "project"
    objects = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("collection", args=[self.pk])


class Download(models.Model):
    """Clips cut into one MP4, for the person who asked for it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="downloads")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    uuid = models.UUIDField(default=uuid4, unique=True)
    captions = models.BooleanField(default=False)
    job = models.OneToOneField("Job", models.SET_NULL, null=True, blank=True, related_name="download")
    fingerprint = models.CharField(max_length=64, blank=True, help_text="Of the frames in the file, once it is cut.")
    previewed = models.BooleanField(default=False)
    confirmed = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    project_lookup = "project"
    objects = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"clips-{self.pk}.mp4"

    def get_absolute_url(self) -> str:
        return reverse("download", args=[self.pk])

    @property
    def file(self) -> Path:
        return Path(settings.HOME.downloads, f"{self.uuid}.mp4")


class Clip(models.Model):
    """A stretch of a case, in a collection or a download. It starts in part time, so it stays on its picture."""

    collection = models.ForeignKey(Collection, models.CASCADE, null=True, blank=True, related_name="clips")
    download = models.ForeignKey(Download, models.CASCADE, null=True, blank=True, related_name="clips")
    position = models.PositiveIntegerField()
    part = models.ForeignKey(Part, models.CASCADE, related_name="clips")
    start_us = models.PositiveBigIntegerField()
    duration_us = models.PositiveBigIntegerField(help_text="May run into later parts.")
    lead_in_us = models.PositiveBigIntegerField(default=0, db_default=0, help_text="How much is played before it.")
    title = models.CharField(max_length=200, blank=True)

    project_lookup = "collection__project"
    objects = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["position", "pk"]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(collection=None) ^ models.Q(download=None), name="clip_has_one_holder"
            )
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def case(self) -> Case:
        return self.part.case

    def in_case_time(self) -> tuple[int, int]:
        """Its start and end, without the lead-in."""
        layout = self.case.layout()
        start_us = layout.offsets[self.part_id] + self.start_us
        return start_us, min(start_us + self.duration_us, layout.duration_us)
