from uuid import uuid4

from django.db import models

from annotations.models.cases import Case


class Tag(models.Model):
    case = models.ForeignKey(Case, models.CASCADE, related_name="tags")
    name = models.CharField(max_length=100, db_index=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["case", "name"], name="one_tag_per_name")]

    def __str__(self) -> str:
        return self.name


class PackedTimeline(models.Model):
    """A case's current segments and events as arrays, for search and statistics. See `annotations.packing`."""

    case = models.OneToOneField(Case, models.CASCADE, primary_key=True, related_name="packed")
    stamp = models.CharField(max_length=36, default=uuid4, help_text="New with each write.")
    segments = models.BinaryField()
    events = models.BinaryField(default=b"")
    event_checks = models.BinaryField(default=b"")

    def __str__(self) -> str:
        return str(self.case)
