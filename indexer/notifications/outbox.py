"""Decides who is told what. It only writes rows, so no request waits for a mail server."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.dispatch import receiver
from django.utils import timezone

from annotations import reading_work
from annotations.models import Case, Project, Role, Status, User
from annotations.signals import announced, invited
from indexer.models import Job, Notice, Subscription, Webhook
from indexer.storage.locks import until_commit

Topic = Notice.Topic

# A notice is tried for this long, and its row is then deleted.
LIFE = timedelta(days=7)
OLD_NEWS = timedelta(days=1)
RESET_INTERVAL = timedelta(minutes=10)


@receiver(announced)
def _announced(topic: str, case: Case, people: Iterable[User], by: User | None, **_: Any) -> None:
    _store((person for person in people if person != by), case.project_id, topic=topic, case=case)


@receiver(invited)
def send_password_link(user: User, **_: Any) -> bool:
    """Whether it could be. The link is made when the email is sent, so the database never holds it."""
    if not (settings.SMTP and user.email and user.is_active):
        return False
    user.notices.unsent().filter(topic__in=Notice.PASSWORD_TOPICS).delete()
    topic = Topic.INVITED if user.is_invited else Topic.RESET
    user.notices.create(topic=topic, password_state=user.get_session_auth_hash())
    return True


@transaction.atomic
def request_reset(name: str) -> None:
    """For a username or an address. Not for an account without a password: an admin may have shut someone out."""
    until_commit("password resets")
    recent = Notice.objects.filter(topic=Topic.RESET, created_at__gt=timezone.now() - RESET_INTERVAL)
    for user in User.objects.filter(Q(username__iexact=name) | Q(email__iexact=name)):
        if user.has_usable_password() and not recent.filter(recipient=user).exists():
            send_password_link(user)


def announce_failures() -> None:
    """Jobs fail in several places, and some with their worker, so they are looked for."""
    unannounced = Job.objects.filter(state=Job.State.FAILED, failure_announced=False)
    for job in unannounced.filter(finished_at__gt=timezone.now() - OLD_NEWS).only("project", "case", "created_by"):
        with transaction.atomic():
            if unannounced.filter(pk=job.pk).update(failure_announced=True):
                _store(_responsible_for(job), job.project_id, topic=Topic.FAILED, job=job, case_id=job.case_id)


def still_wanted(person: User, notices: Sequence[Notice]) -> list[Notice]:
    """Since these were stored, the person may have left a project or opted out, and a case may have moved on."""
    if not (person.is_active and person.email):
        return []
    if notices[0].topic in Notice.PASSWORD_TOPICS:
        return [notice for notice in notices if notice.password_state == person.get_session_auth_hash()]
    if hasattr(person, "subscription") and person.subscription.frequency == Subscription.Frequency.NEVER:
        return []
    projects = set(Project.objects.visible_to(person).values_list("pk", flat=True))
    return [notice for notice in notices if notice.project_id in projects and _is_still_true(notice, person)]


def forget_restored() -> None:
    """The site that made a backup has since sent what was waiting in it."""
    Notice.objects.all().delete()
    Job.objects.filter(state=Job.State.FAILED).update(failure_announced=True)


def _is_still_true(notice: Notice, person: User) -> bool:
    if (case := notice.case) and notice.topic == Topic.ASSIGNED:
        return case.assignee_id == person.pk or reading_work.own(case, person) is not None
    if case and notice.topic == Topic.SUBMITTED:
        return case.status in (Status.SUBMITTED, Status.TO_SETTLE)
    return True


def _responsible_for(job: Job) -> Iterable[User]:
    """Whoever started it; or else the project's admins, or else the site's."""
    people = User.objects.filter(is_active=True)
    members = people.filter(Q(memberships__project=job.project_id) | Q(is_superuser=True))
    return (
        members.filter(pk=job.created_by_id or 0)
        or people.filter(memberships__project=job.project_id, memberships__role=Role.ADMIN)
        or people.filter(is_superuser=True)
    )


def _store(people: Iterable[User], project_id: int, **about: Any) -> None:
    audience: list[dict[str, Any]] = []
    if settings.SMTP:
        reachable = User.objects.filter(pk__in={person.pk for person in people}, is_active=True).exclude(email="")
        willing = reachable.exclude(subscription__frequency=Subscription.Frequency.NEVER)
        audience += [{"recipient": person} for person in willing]
    if settings.WEBHOOK_HOSTS:
        audience += [{"webhook": webhook} for webhook in Webhook.objects.filter(project=project_id)]
    Notice.objects.bulk_create(Notice(project_id=project_id, **about, **each) for each in audience)
