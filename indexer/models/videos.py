import hashlib
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import models

from annotations import viewer
from annotations.models import Part, ScopedQuerySet


class VideoFile(models.Model):
    """A row about a file that is only ever read."""

    location = models.TextField(help_text="Absolute if registered in place; else relative to SCOPELINE_HOME.")
    sha256 = models.CharField(max_length=64, db_index=True)
    size = models.PositiveBigIntegerField()
    modified_ns = models.BigIntegerField()
    info = models.JSONField(help_text="What `inference.video.probing.probe` found.")

    project_lookup = "part__case__project"
    objects = ScopedQuerySet.as_manager()

    class Meta:
        abstract = True

    @property
    def path(self) -> Path:
        return Path(settings.HOME.root, self.location)

    @property
    def memo_file(self) -> Path:
        """Where this machine notes the hash and `info` of the file as it is now."""
        identity = ascii((self.location, self.size, self.modified_ns))
        return Path(settings.HOME.scratch, "examined", hashlib.sha256(identity.encode()).hexdigest())

    @property
    def facts(self) -> dict[str, Any]:
        """What another row needs to be about the same file."""
        return {field.name: getattr(self, field.name) for field in VideoFile._meta.fields}


class Video(VideoFile):
    """The file behind a part."""

    part = models.OneToOneField(Part, models.CASCADE, primary_key=True, related_name="video")

    def __str__(self) -> str:
        return str(self.part)


class ReplacedVideo(VideoFile):
    """A file that was behind a part. It is kept for a while, so that a mistake can be undone."""

    KEPT_FOR = timedelta(days=30)

    part = models.ForeignKey(Part, models.CASCADE, related_name="replaced_videos")
    replaced_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        is_named = viewer.sees_file_names(self.part.case.project_id)
        return self.path.name if is_named else f"an earlier video of {self.part}"

    @property
    def kept_until(self) -> datetime:
        return self.replaced_at + self.KEPT_FOR


def video_files(**lookups: Any) -> list[VideoFile]:
    """The rows of both kinds. A file that any of them names must stay."""
    return [*Video.objects.filter(**lookups), *ReplacedVideo.objects.filter(**lookups)]
