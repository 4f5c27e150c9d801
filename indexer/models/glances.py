from django.db import models

from annotations.models import Label, Part, User


class Glance(models.Model):
    """A person's answer about one still, down to a level above the last. It checks nothing, so no revision holds it."""

    part = models.ForeignKey(Part, models.CASCADE, related_name="glances")
    sha256 = models.CharField(max_length=64, blank=True, help_text="Of the video that the still came from.")
    start_us = models.BigIntegerField()
    end_us = models.BigIntegerField()
    label = models.ForeignKey(Label, models.CASCADE, related_name="+")
    level = models.PositiveSmallIntegerField()
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    screen = models.CharField(max_length=64, help_text="Names the answers that were given, and are undone, together.")

    def __str__(self) -> str:
        return f"{self.user} on part {self.part_id}"
