from datetime import datetime

from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotations import viewer
from annotations.models.projects import Project, ScopedQuerySet, User
from annotations.segments import Layout


class Status(models.TextChoices):
    UNLABELLED = "unlabelled"
    PRELABELLED = "prelabelled", "Pre-labelled"
    IN_CORRECTION = "in_correction", "In correction"
    BLIND = "blind", "Being read blind"
    TO_SETTLE = "to_settle", "To settle"
    SUBMITTED = "submitted"
    APPROVED = "approved"
    IMPORTED = "imported"


class Case(models.Model):
    """One operation."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="cases")
    name = models.CharField(max_length=200)
    private_name = models.BooleanField(default=False, help_text="Only admins see its name, which may be a patient's.")
    surgeon = models.CharField(max_length=100, blank=True)
    operated_on = models.DateField(null=True, blank=True)
    status = models.CharField(max_length=20, choices=Status, default=Status.UNLABELLED)
    assignee = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="assigned_cases")
    current_revision = models.ForeignKey("Revision", models.SET_NULL, null=True, blank=True, related_name="+")
    trusted_revision = models.ForeignKey(
        "Revision",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The last approved revision, or else the imported one. Nothing else trains or scores a model.",
    )
    import_fixes = models.JSONField(
        default=dict, blank=True, help_text="Corrections that were made in previews, and hold for later imports too."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    project_lookup = "project"
    objects = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["name", "pk"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_case_per_name")]

    def __str__(self) -> str:
        return self.stand_in if self.private_name and not viewer.sees_file_names(self.project_id) else self.name

    def get_absolute_url(self) -> str:
        return reverse("case", args=[self.pk])

    @property
    def stand_in(self) -> str:
        return f"Case #{self.pk}"

    @property
    def shown_surgeon(self) -> str:
        """Nothing, if the viewer may not know who operated."""
        return self.surgeon if viewer.sees_surgeon(self.project_id, self.surgeon) else ""

    @property
    def holds_human_work(self) -> bool:
        return self.status not in (Status.UNLABELLED, Status.PRELABELLED)

    def layout(self) -> Layout:
        return Layout({part.pk: part.duration_us for part in self.parts.all()})

    def parts_replaced_since(self, *moments: datetime) -> set[int]:
        """The ids of the parts that have another video now than they had at any of these moments."""
        former = FormerVideo.objects.filter(part__case=self).order_by("pk")
        replaced = set()
        since: dict[int, datetime] = {}
        for part, until, then, now in former.values_list("part", "until", "sha256", "part__video__sha256"):
            if then != now and any(since.get(part, moment) <= moment < until for moment in moments):
                replaced.add(part)
            since[part] = until
        return replaced

    def lock(self) -> None:
        """Reloads the case, and keeps other writers off it until the transaction ends."""
        self.refresh_from_db(from_queryset=Case.objects.select_for_update())


class Part(models.Model):
    """One file of a case's recording. Its labels may arrive before its video."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="parts")
    name = models.CharField(max_length=255)
    aliases = models.JSONField(default=list, blank=True, help_text="Other file names under which it has arrived.")
    moved_from = models.TextField(blank=True, help_text="Its id in the preview in which it was moved to this case.")
    position = models.PositiveIntegerField()
    duration_us = models.PositiveBigIntegerField()

    project_lookup = "case__project"
    objects = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["case", "name"], name="one_part_per_name"),
            models.CheckConstraint(condition=models.Q(duration_us__gt=0), name="part_has_a_duration"),
        ]

    def __str__(self) -> str:
        return self.name if viewer.sees_file_names(self.case.project_id) else f"Part {self.position + 1}"


class FormerVideo(models.Model):
    """Which pictures a part used to show. Whoever labelled or approved it at that time vouched for those alone."""

    part = models.ForeignKey(Part, models.CASCADE, related_name="former_videos")
    sha256 = models.CharField(max_length=64, blank=True, help_text="Empty if it is not known.")
    until = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.part} until {self.until}"


class SourceExport(models.Model):
    """A Label Studio export, byte for byte as it was ingested."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="source_exports")
    cases = models.ManyToManyField(Case, related_name="source_exports")
    name = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64)
    content = models.BinaryField()
    read_as = models.JSONField(default=dict, blank=True, help_text="The `frame_rate` and `levels` that were asked for.")
    created_at = models.DateTimeField(auto_now_add=True)

    project_lookup = "project"
    objects = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["project", "sha256"], name="one_copy_per_export")]

    def __str__(self) -> str:
        return self.name
