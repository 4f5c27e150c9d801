from django.db import models
from django.utils import timezone

from annotations.models import Case, Project, User
from indexer.models.jobs import Job


class Subscription(models.Model):
    """How often a person wants email. Someone without a row gets it at once."""

    class Frequency(models.TextChoices):
        AT_ONCE = "at_once", "At once"
        DAILY = "daily", "Once a day"
        NEVER = "never"

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="subscription")
    frequency = models.CharField(max_length=20, choices=Frequency, default=Frequency.AT_ONCE)

    def __str__(self) -> str:
        return self.get_frequency_display()


class Webhook(models.Model):
    """The chat channel in which a project's news is posted."""

    class Service(models.TextChoices):
        TEAMS = "teams", "Microsoft Teams"
        SLACK = "slack"

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="webhook")
    service = models.CharField(max_length=20, choices=Service)
    host = models.CharField(max_length=300)
    sealed_url = models.TextField(help_text="Encrypted with the site's secret key, since whoever knows it can post.")

    def __str__(self) -> str:
        return f"{self.get_service_display()} at {self.host}"

    @property
    def problem(self) -> str:
        return self.notices.problem()


class NoticeQuerySet(models.QuerySet["Notice"]):
    def unsent(self) -> "NoticeQuerySet":
        return self.filter(sent_at=None)

    def problem(self) -> str:
        """Why some of these are held up, if they are."""
        return self.unsent().exclude(problem="").values_list("problem", flat=True).last() or ""


class Notice(models.Model):
    """One thing that a person or a channel is to be told. It holds no words, so it can give none away."""

    class Topic(models.TextChoices):
        ASSIGNED = "assigned"
        SUBMITTED = "submitted"
        SENT_BACK = "sent_back"
        REPLIED = "replied"
        FAILED = "failed"
        INVITED = "invited"
        RESET = "reset"

    PASSWORD_TOPICS = (Topic.INVITED, Topic.RESET)

    topic = models.CharField(max_length=20, choices=Topic)
    project = models.ForeignKey(Project, models.CASCADE, null=True, blank=True, related_name="+")
    case = models.ForeignKey(Case, models.CASCADE, null=True, blank=True, related_name="+")
    job = models.ForeignKey(Job, models.CASCADE, null=True, blank=True, related_name="+")
    password_state = models.CharField(max_length=64, blank=True, help_text="A link is sent only while this holds.")
    recipient = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="notices")
    webhook = models.ForeignKey(Webhook, models.CASCADE, null=True, blank=True, related_name="notices")

    message_id = models.UUIDField(null=True, blank=True, help_text="Of the message that it was first offered in.")
    attempts = models.PositiveIntegerField(default=0)
    problem = models.TextField(blank=True, help_text="Why the last attempt failed.")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    retry_at = models.DateTimeField(null=True, blank=True)
    sent_at = models.DateTimeField(null=True, blank=True)

    objects = NoticeQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.get_topic_display()}, for {self.recipient or self.webhook}"
