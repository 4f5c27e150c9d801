from django.db import models

from annotations.models import Case, User


class NoteEdit(models.Model):
    """A person's word on one sentence of a case's operative note. The draft itself is never stored."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="note_edits")
    key = models.CharField(max_length=100, help_text="The paragraph's key, a dot, and the sentence's.")
    text = models.TextField(blank=True, help_text="Empty if the drafted words stand.")
    left_out = models.BooleanField(default=False)
    claim = models.TextField(blank=True, help_text="What the draft said when this was saved; empty for an addition.")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    saved_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["case", "key"], name="one_edit_per_sentence")]

    def __str__(self) -> str:
        return self.key
