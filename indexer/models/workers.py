from django.db import models


class Worker(models.Model):
    """A running worker says here, every few seconds, that it is alive."""

    name = models.CharField(max_length=300, primary_key=True)
    queue = models.CharField(max_length=20)
    seen_at = models.DateTimeField()
    card = models.CharField(max_length=200, default="", db_default="")  # its GPU, if it has one
    problem = models.TextField(default="", db_default="")  # why it does not use that GPU
    decoding_problem = models.TextField(default="", db_default="")  # why it does not decode video on it

    def __str__(self) -> str:
        return self.name

    @property
    def machine(self) -> str:
        return self.name.rpartition("@")[2]
