from django.db import models

from annotations.models.projects import Membership


class Turn(models.Model):
    """A member's place in the round of those who are dealt new cases."""

    membership = models.OneToOneField(Membership, models.CASCADE, primary_key=True, related_name="turn")
    place = models.PositiveBigIntegerField(default=0, help_text="The lowest is next, and then goes to the back.")

    def __str__(self) -> str:
        return str(self.membership)
