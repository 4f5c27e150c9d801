from pathlib import Path
from typing import Self
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.utils import timezone


class StoredFileQuerySet(models.QuerySet["StoredFile"]):
    def at(self, path: Path) -> Self:
        """The file itself, or all those in a folder."""
        name = settings.HOME.name_of(path)
        return self.filter(models.Q(name=name) | models.Q(name__startswith=f"{name}/")).order_by("name")

    def discard(self) -> None:
        self.update(name=None, discard_at=timezone.now())

    def due(self) -> Self:
        return self.filter(discard_at__lte=timezone.now())


class StoredFile(models.Model):
    """An object in the bucket. Its key is random, since files are often named after patients, and is written once."""

    key = models.UUIDField(primary_key=True, default=uuid4)
    name = models.TextField(
        null=True,
        blank=True,
        unique=True,
        help_text="Relative to SCOPELINE_HOME. Null until it has arrived, and once discarded.",
    )
    size = models.PositiveBigIntegerField()
    modified_ns = models.BigIntegerField()
    discard_at = models.DateTimeField(null=True, db_index=True)

    objects = StoredFileQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name or str(self.key)

    @property
    def path(self) -> Path:
        assert self.name
        return Path(settings.HOME.root, self.name)


class Removal(models.Model):
    """What a deletion has yet to remove. It is written in the deletion's transaction, so a crash forgets nothing."""

    class Kind(models.TextChoices):
        FILE = "file", "A file or folder"
        DERIVED = "derived", "All that was made from a video"
        ROWS = "rows", "What deleted rows leave in SQLite's files"

    kind = models.CharField(max_length=10, choices=Kind)
    name = models.TextField(blank=True, help_text="A path relative to SCOPELINE_HOME, or a video's SHA-256.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name or self.get_kind_display()
