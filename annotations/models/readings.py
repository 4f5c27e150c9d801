from django.db import models

from annotations.models.cases import Case
from annotations.models.projects import User
from annotations.models.timelines import Revision, Timeline


class Reading(models.Model):
    """One person's part in a blind double reading. Who reads is no secret, and their timeline is."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="readings")
    reader = models.ForeignKey(User, models.PROTECT, related_name="readings")
    timeline = models.OneToOneField(Timeline, models.CASCADE, related_name="reading")
    revision = models.ForeignKey(
        Revision, models.SET_NULL, null=True, blank=True, related_name="+", help_text="The newest of its timeline."
    )
    with_prelabel = models.BooleanField()
    finished_at = models.DateTimeField(null=True, blank=True)
    note = models.TextField(blank=True, help_text="What the reader said on handing it in.")
    withdrawn = models.BooleanField(default=False, help_text="Someone else took over, or the reading was given up.")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["case", "reader"], name="one_reading_per_reader")]

    def __str__(self) -> str:
        return f"{self.reader}'s reading"
