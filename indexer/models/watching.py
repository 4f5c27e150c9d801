"""A watched folder, and what has come of its files. Paths can hold a patient's name, so most are kept as hashes."""

from datetime import timedelta

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.template.defaultfilters import pluralize
from django.utils import timezone

from annotations.models import Case, Part, Project, ScopedQuerySet
from indexer.models.ingest import Operation


def counted(count: int, why: str) -> str:
    return f"{count:,} file{pluralize(count)}: {why}"


class WatchedFolder(models.Model):
    SILENCE = timedelta(minutes=2)
    SHOWN = 200  # of the files that were not taken

    class Grouping(models.TextChoices):
        TIMES = "times", "By the files' names and times"
        FOLDERS = "folders", "One subfolder for each operation"

    project = models.OneToOneField(Project, models.CASCADE, related_name="watched_folder")
    path = models.CharField(max_length=1000)
    grouping = models.CharField(max_length=20, choices=Grouping, default=Grouping.TIMES)
    gap_minutes = models.PositiveSmallIntegerField(
        default=15,
        validators=[MinValueValidator(1), MaxValueValidator(720)],
        help_text="A longer break between two files starts a new operation.",
    )
    quiet_seconds = models.PositiveSmallIntegerField(
        default=30,
        validators=[MinValueValidator(1), MaxValueValidator(3600)],
        help_text="How long a file must stay unchanged before it is taken.",
    )
    skip_present = models.BooleanField(default=False, help_text="Leaves out the files that are there now.")
    changed_at = models.DateTimeField(auto_now=True)

    # What its watcher last found.
    heard_at = models.DateTimeField(null=True, blank=True)
    problem = models.TextField(blank=True, help_text="Why the folder cannot be read.")
    files = models.PositiveIntegerField(default=0)
    waiting = models.PositiveIntegerField(default=0, help_text="Files that are being written, or are yet to be taken.")
    passed_over = models.JSONField(default=list, blank=True, help_text="Sentences about files that are not videos.")

    project_lookup = "project"
    objects = ScopedQuerySet.as_manager()

    def __str__(self) -> str:
        return self.path

    @property
    def trouble(self) -> str:
        if timezone.now() - max(self.heard_at or self.changed_at, self.changed_at) > self.SILENCE:
            return "The folder does not answer, or no cpu worker is running. Its files will be taken when it is back."
        return self.problem

    @property
    def summary(self) -> str:
        if not self.heard_at:
            return "A worker will look at it in a few seconds."
        if not self.files:
            return "It is empty. If it should not be, check that its share is mounted."
        waiting = f"{self.waiting:,} being written or read" if self.waiting else "nothing new"
        return f"It holds {self.files:,} file{pluralize(self.files)}: {waiting}."

    @property
    def latest_cases(self) -> list[Case]:
        operations = self.project.operations.filter(recordings__part__isnull=False).distinct().reverse()
        return [each.case for each in operations.select_related("case")[:5] if each.case]

    @property
    def not_taken(self) -> list["WatchedFile"]:
        return list(self.project.watched_files.exclude(name="").reverse()[: self.SHOWN])

    @property
    def notes(self) -> list[str]:
        """On the files that are not named."""
        rows = self.project.watched_files
        passed_over = rows.filter(outcome=WatchedFile.Outcome.PASSED_OVER).values_list("reason").order_by("reason")
        counts = dict(passed_over.annotate(count=models.Count("pk")))
        counts["these were not taken either, and are too many to list."] = rows.exclude(name="").count() - self.SHOWN
        return [*self.passed_over, *(counted(count, why) for why, count in counts.items() if count > 0)]


class WatchedFile(models.Model):
    """What was decided about a file as it was then. It is looked at again only if it changes."""

    class Outcome(models.TextChoices):
        READING = "reading"
        TAKEN = "taken"
        PASSED_OVER = "passed_over"
        REFUSED = "refused"
        POSTPONED = "postponed"  # for a cause that may pass, such as a full disk

    project = models.ForeignKey(Project, models.CASCADE, related_name="watched_files")
    place = models.CharField(max_length=64, help_text="The hash of its path.")
    size = models.PositiveBigIntegerField()
    modified_ns = models.BigIntegerField()
    outcome = models.CharField(max_length=20, choices=Outcome)
    name = models.TextField(blank=True, help_text="Only while it is listed as not taken.")
    reason = models.TextField(blank=True)
    attempts = models.PositiveSmallIntegerField(default=0, help_text="Readings that began and never ended.")
    copy_folder = models.CharField(max_length=64, blank=True, help_text="In uploads/, while it is being read.")

    project_lookup = "project"
    objects = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["project", "place"], name="one_outcome_per_file")]
        indexes = [models.Index(fields=["project", "outcome"])]

    def __str__(self) -> str:
        return self.name


class Recording(models.Model):
    """A video that was taken from a watched folder. It outlives its part, so that what is deleted stays deleted."""

    operation = models.ForeignKey(Operation, models.CASCADE, related_name="recordings")
    part = models.OneToOneField(Part, models.SET_NULL, null=True, blank=True, related_name="+")
    place = models.CharField(max_length=64, help_text="The hash of its path.")
    folder = models.CharField(max_length=64, db_index=True, help_text="The hash of the folder that it counts as in.")
    series = models.CharField(max_length=64, help_text="The hash of its folder and its name, less counter and time.")
    counter = models.PositiveIntegerField(null=True, blank=True)
    started_at = models.DateTimeField(null=True, blank=True, help_text="None is kept for DICOM.")
    is_stamped = models.BooleanField(default=False, help_text="That time is from its name.")
    duration_us = models.PositiveBigIntegerField()
    fingerprint = models.TextField(help_text="Hashes of its first 1, 2, 4, 8... packets.")
    opening = models.CharField(max_length=16, db_index=True, help_text="The first of those.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"A recording of {self.operation}"
