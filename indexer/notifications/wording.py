"""All that a message says. It is made of fixed words and row numbers, and never of anything about a patient."""

from collections.abc import Sequence
from typing import NamedTuple

from django.conf import settings
from django.urls import reverse

from annotations.models import User
from annotations.projects import password_link
from indexer.models import Notice, Operation

Topic = Notice.Topic

_TO_A_CHANNEL: dict[str, str] = {
    Topic.ASSIGNED: "{} has been assigned",
    Topic.SUBMITTED: "{} is ready for review",
    Topic.SENT_BACK: "{} has been sent back",
    Topic.REPLIED: "{} has a new reply to a comment",
}
_TO_A_PERSON = _TO_A_CHANNEL | {Topic.ASSIGNED: "{} has been assigned to you"}


class Line(NamedTuple):
    text: str
    link: str


def lines(notices: Sequence[Notice]) -> list[Line]:
    """Three replies on one case make one line."""
    operations = Operation.objects.filter(case__in={notice.case_id for notice in notices if notice.case_id})
    study_numbers = {operation.case_id: operation.study_number for operation in operations}
    return list(dict.fromkeys(_line(notice, study_numbers.get(notice.case_id)) for notice in notices))


def email(recipient: User, notices: Sequence[Notice]) -> tuple[str, str]:
    """The subject and the body."""
    if notices[0].topic in Notice.PASSWORD_TOPICS:
        return _password_email(recipient, notices[0].topic)
    news = lines(notices)
    subject = news[0].text if len(news) == 1 else f"{len(news)} updates"
    body = "".join(f"{line.text}:\n{line.link}\n\n" for line in news)
    return f"Scopeline: {subject}", f"{body}Choose how often you get these:\n{_link(reverse('email-settings'))}\n"


def _password_email(recipient: User, topic: str) -> tuple[str, str]:
    is_new = topic == Topic.INVITED
    return (
        "You are invited to Scopeline" if is_new else "Choose a new password for Scopeline",
        f"Your username in Scopeline is {recipient.username}. Choose {'a' if is_new else 'a new'} password here:\n"
        f"{_link(password_link(recipient))}\n\n"
        "The link works once, for three days. If you did not expect this email, tell your Scopeline admin.\n",
    )


def _line(notice: Notice, study_number: str | None) -> Line:
    number = study_number or (notice.case.stand_in if notice.case else "")
    if job := notice.job:
        subject = f"{job.get_kind_display()}, {number}" if number else job.get_kind_display()
        return Line(f"Job {job.pk} has failed ({subject})", _link(job.get_absolute_url()))
    assert notice.case
    sentences = _TO_A_PERSON if notice.recipient_id else _TO_A_CHANNEL
    return Line(sentences[notice.topic].format(number), _link(notice.case.get_absolute_url()))


def _link(path: str) -> str:
    """Never from a request's Host header, which its sender chooses."""
    return f"{settings.SITE_URL}{path}"
