from django.db import models

from annotations.models.cases import Case, Part
from annotations.models.projects import SharedManager, User
from annotations.models.timelines import Revision


class ReviewEvent(models.Model):
    class Kind(models.TextChoices):
        SUBMITTED = "submitted"
        APPROVED = "approved"
        SENT_BACK = "sent_back"

    case = models.ForeignKey(Case, models.CASCADE, related_name="review_events")
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="review_events")
    kind = models.CharField(max_length=20, choices=Kind)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    note = models.TextField(blank=True)
    withdrawn = models.BooleanField(default=False, help_text="An approval that a later send-back has cancelled.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["revision", "user"],
                condition=models.Q(kind="approved", withdrawn=False),
                name="one_approval_per_surgeon",
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} by {self.user}"


class Comment(models.Model):
    """A remark on a moment or a range. A reply shares the place of the comment that it answers."""

    part = models.ForeignKey(Part, models.CASCADE, related_name="comments")
    start_us = models.PositiveBigIntegerField()
    duration_us = models.PositiveBigIntegerField(default=0, help_text="0 for a moment. May run into later parts.")
    parent = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="replies")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    text = models.TextField(max_length=10_000)
    resolved = models.BooleanField(default=False)
    private_to = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    project_lookup, private_lookup = "part__case__project", "private_to"
    objects = SharedManager["Comment"]()
    with_private = models.Manager["Comment"]()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.text


class EditingTime(models.Model):
    """How long a person has been active in a case's editor."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="editing_times")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    seconds = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "user"], name="one_editing_time_per_user")]

    def __str__(self) -> str:
        return f"{self.user}: {self.seconds} s"
