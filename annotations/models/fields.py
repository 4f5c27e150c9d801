from django.db import models

from annotations.models.cases import Case
from annotations.models.projects import Project, ScopedQuerySet


class CaseField(models.Model):
    """Something that a project records about each case, such as a difficulty grade."""

    class Kind(models.TextChoices):
        NUMBER = "number"
        CHOICE = "choice"
        RATING = "rating"

    project = models.ForeignKey(Project, models.CASCADE, related_name="case_fields")
    name = models.CharField(max_length=60)
    kind = models.CharField(max_length=10, choices=Kind)
    choices = models.JSONField(default=list, blank=True)
    lowest = models.PositiveSmallIntegerField(default=1, help_text="Of a rating.")
    highest = models.PositiveSmallIntegerField(default=5, help_text="Of a rating.")

    project_lookup = "project"
    objects = ScopedQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def key(self) -> str:
        """Its name in addresses and in the API, which a renaming does not change."""
        return f"field_{self.pk}"

    @property
    def options(self) -> list[str]:
        """Every value that it can have. A number has no such list."""
        if self.kind == self.Kind.RATING:
            return [str(rating) for rating in range(self.lowest, self.highest + 1)]
        return list(self.choices)


class FieldValue(models.Model):
    """A field that is left empty has no row."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="field_values")
    field = models.ForeignKey(CaseField, models.CASCADE, related_name="values")
    text = models.CharField(max_length=100)
    number = models.FloatField(null=True, blank=True, help_text="The same again for comparing, unless it is a choice.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "field"], name="one_value_per_field")]

    def __str__(self) -> str:
        return self.text
