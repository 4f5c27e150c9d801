from typing import Any

from django.db import models
from django.db.models.signals import pre_delete
from django.dispatch import receiver

from annotations.models import Part, Project


class Connection(models.Model):
    """A project's counterpart on a Label Studio server."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="label_studio")
    url = models.CharField(max_length=500)
    sealed_token = models.TextField(help_text="Encrypted with the site's secret key.")
    remote_id = models.PositiveIntegerField()
    title = models.TextField(blank=True)
    case_pattern = models.CharField(max_length=1000, blank=True, help_text="If empty, a new task is a new case.")
    event_controls = models.CharField(
        max_length=1000, blank=True, help_text="The controls whose regions are events, separated by commas."
    )
    config = models.TextField(blank=True, help_text="The labelling config at the last pull.")
    backend_digest = models.CharField(max_length=64, blank=True, help_text="Of the ML backend's password.")

    def __str__(self) -> str:
        return f"“{self.title}” at {self.url}"

    @property
    def events(self) -> list[str]:
        return [name.strip() for name in self.event_controls.split(",") if name.strip()]

    @property
    def project_url(self) -> str:
        return f"{self.url}/projects/{self.remote_id}"


class LinkedTask(models.Model):
    """A task that has been pulled."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="tasks")
    remote_id = models.PositiveBigIntegerField()
    part = models.ForeignKey(Part, models.SET_NULL, null=True, blank=True, related_name="linked_tasks")
    path = models.TextField(help_text="Of its video, as Label Studio knows it.")
    version = models.CharField(max_length=50, blank=True, help_text="Its `updated_at`. Empty if it is due again.")
    digest = models.CharField(max_length=64, blank=True, help_text="Of what its annotations said.")
    annotated = models.BooleanField(default=False)
    removed = models.BooleanField(default=False, help_text="Its part was deleted here, so it is not pulled again.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["connection", "remote_id"], name="one_link_per_task")]

    def __str__(self) -> str:
        return f"Task {self.remote_id}"


@receiver(pre_delete, sender=Part)
def _part_deleted(instance: Part, **_: Any) -> None:
    """Only the task's number stays, so that the patient's video does not come back. Its path may name the patient."""
    instance.linked_tasks.update(removed=True, path="", digest="")
