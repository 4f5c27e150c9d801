from django.db import models

from annotations.models import Case, Part, Project, ScopedQuerySet, User


class Screening(models.Model):
    """What the detectors found in a part's video. It says where text is, and never what the text says."""

    part = models.OneToOneField(Part, models.CASCADE, primary_key=True, related_name="screening")
    sha256 = models.CharField(max_length=64, db_index=True)
    generated = models.BooleanField(default=False, help_text="The demo drew this video, so it needs no screening.")
    out_of_body_version = models.PositiveSmallIntegerField(default=0, help_text="Of the detector; 0 until it has run.")
    out_of_body = models.JSONField(default=list, help_text="[start_us, end_us, confidence] of each stretch.")
    text_version = models.PositiveSmallIntegerField(default=0)
    text = models.JSONField(default=list, help_text="The fields of each `Cover`.")
    glimpses = models.JSONField(default=list, help_text="[start_us, end_us] that cutting has found out of body.")
    glimpsed_text = models.JSONField(default=list, help_text="The covers that cutting has added.")

    def __str__(self) -> str:
        return f"Screening of part {self.part_id}"


class Viewing(models.Model):
    """What one person has played of a part's video in the editor."""

    part = models.ForeignKey(Part, models.CASCADE, related_name="viewings")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    sha256 = models.CharField(max_length=64)
    spans = models.JSONField(default=list, help_text="[start_us, end_us] of each.")
    busy_until = models.DateTimeField(help_text="The earliest moment by which they can have played all this.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["part", "user", "sha256"], name="one_viewing_per_person")]

    def __str__(self) -> str:
        return f"{self.user} on part {self.part_id}"


class Rectangle(models.Model):
    """An admin's word on an area of the picture, in one case or in all. Its edges are fractions of the picture."""

    class Kind(models.TextChoices):
        COVER = "cover", "Always covered"
        SHOW = "show", "Never covered"

    project = models.ForeignKey(Project, models.CASCADE, related_name="rectangles")
    case = models.ForeignKey(Case, models.CASCADE, null=True, blank=True, related_name="rectangles")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.COVER)
    left = models.FloatField()
    top = models.FloatField()
    right = models.FloatField()
    bottom = models.FloatField()

    project_lookup = "project"
    objects = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        area = f"{self.left:.0%} to {self.right:.0%} across and {self.top:.0%} to {self.bottom:.0%} down"
        return f"{self.get_kind_display()} in {self.case or 'every case'}: {area}"
