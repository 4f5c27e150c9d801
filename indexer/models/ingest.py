from pathlib import Path, PurePosixPath
from uuid import uuid4

from django.conf import settings
from django.db import models

from annotations.models import Case, Project, ScopedQuerySet, User


class Upload(models.Model):
    """A file on its way in. The row goes when the file has been imported."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="uploads")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    uuid = models.UUIDField(default=uuid4, unique=True)
    name = models.CharField(max_length=1000, help_text="With the folders that it was in, if a folder was chosen.")
    length = models.PositiveBigIntegerField()
    modified = models.CharField(max_length=30, blank=True, help_text="By which its sender recognises the file again.")
    touched_at = models.DateTimeField(auto_now=True)
    sha256 = models.CharField(max_length=64, blank=True, help_text="Once its features are being cached ahead.")

    project_lookup = "project"
    objects = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> Path:
        return Path(settings.HOME.uploads, self.uuid.hex, PurePosixPath(self.name).name)


class AllowedFolder(models.Model):
    """A folder on the server whose files a project's members may register in place."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="allowed_folders")
    path = models.CharField(max_length=1000)

    project_lookup = "project"
    objects = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["path"]
        constraints = [models.UniqueConstraint(fields=["project", "path"], name="one_allowance_per_folder")]

    def __str__(self) -> str:
        return self.path


class Operation(models.Model):
    """An operation that Scopeline has given a study number. The row outlives its case, so no number is used twice."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="operations")
    number = models.PositiveIntegerField()
    case = models.ForeignKey(Case, models.SET_NULL, null=True, blank=True, related_name="+")
    study = models.CharField(max_length=64, blank=True, db_index=True, help_text="The hash of a DICOM study's UID.")
    is_arriving = models.BooleanField(default=False, help_text="From a watched folder, and not yet handed out.")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_operation_per_number")]

    def __str__(self) -> str:
        return self.study_number

    @property
    def study_number(self) -> str:
        return f"Study-{self.number:04}"

    @property
    def case_name(self) -> str:
        return self.case.name if self.case else self.study_number
