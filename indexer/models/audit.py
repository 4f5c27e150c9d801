from django.db import models

from annotations.models import Project, ScopedQuerySet, User


class LogEntry(models.Model):
    """Who did what. It is text, so that it outlives the cases that it names."""

    class Kind(models.TextChoices):
        VIEWED = "viewed"
        CHANGED = "changed"
        ADDED = "added"
        STARTED = "started"
        CANCELLED = "cancelled"
        ASSIGNED = "assigned"
        SUBMITTED = "submitted"
        SENT_BACK = "sent_back", "Sent back"
        APPROVED = "approved"
        COLLECTED = "collected"
        PREVIEWED = "previewed"
        CONFIRMED = "confirmed"
        DOWNLOADED = "downloaded"
        DELETED = "deleted"
        SIGNED_IN = "signed_in", "Signed in"
        SIGNED_OUT = "signed_out", "Signed out"
        ACCESS = "access", "Changed own access"
        RESET = "reset", "Reset access"
        REFUSED = "refused", "Sign-in refused"
        COMMAND = "command", "Ran a command"

    project = models.ForeignKey(Project, models.CASCADE, null=True, blank=True, related_name="log")
    user = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    kind = models.CharField(max_length=20, choices=Kind)
    text = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    project_lookup = "project"
    objects = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.text
