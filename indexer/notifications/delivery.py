"""Sends the notices that are due, from the workers.

One process at a time sends, and marks each message as soon as it is accepted. If that acceptance is lost, the message
is offered again under the same id, by which mail systems know a repeat.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from threading import Lock, Thread
from uuid import UUID, uuid4

from django.conf import settings
from django.core.mail.backends.smtp import EmailBackend
from django.db import connection
from django.db.models import F, Q
from django.utils import timezone

from annotations.errors import Refusal, Unavailable
from indexer.jobs import chores, runner
from indexer.models import Notice, Subscription
from indexer.models.notifications import NoticeQuerySet
from indexer.notifications import mail, outbox, webhooks, wording
from indexer.storage.locks import held

logger = logging.getLogger(__name__)

DIGEST_HOUR = 7
FIRST_WAIT = timedelta(seconds=15)
LONGEST_WAIT_FOR_A_SERVER = timedelta(minutes=10)
LONGEST_WAIT_AFTER_A_REFUSAL = timedelta(hours=6)

Message = Sequence[Notice]

_sending = Lock()


def deliver_in_background() -> None:
    """The chore. A server that hangs must not hold up the other chores."""
    if _has_work() and _sending.acquire(blocking=False):
        # Not a daemon, so that a worker which is stopping finishes the message in hand.
        Thread(target=_deliver_and_rest, name="notices", daemon=False).start()


def deliver() -> None:
    if _has_work():
        with held("notices"):
            due = _due().select_related("recipient__subscription", "webhook", "case", "job")
            _send_emails(list(_messages(due.filter(webhook=None))))
            _post(list(_messages(due.filter(recipient=None))))


def _has_work() -> bool:
    outbox.announce_failures()
    if (expired := Notice.objects.filter(created_at__lt=timezone.now() - outbox.LIFE)).exists():
        expired.delete()
    return _due().exists()


def _deliver_and_rest() -> None:
    try:
        with chores.surviving("of sending notices"):
            deliver()
    finally:
        _sending.release()
        connection.close()


def _due() -> NoticeQuerySet:
    now = timezone.now()
    for_the_next_digest = Q(
        ~Q(topic__in=Notice.PASSWORD_TOPICS),
        recipient__subscription__frequency=Subscription.Frequency.DAILY,
        created_at__gte=last_digest_time(now),
    )
    due = Notice.objects.unsent().exclude(retry_at__gt=now).exclude(for_the_next_digest)
    return due if settings.SMTP else due.filter(recipient=None)


def last_digest_time(now: datetime) -> datetime:
    local = timezone.localtime(now)
    today = local.replace(hour=DIGEST_HOUR, minute=0, second=0, microsecond=0)
    return today if today <= local else today - timedelta(days=1)


def _messages(notices: Iterable[Notice]) -> Iterator[Message]:
    """What is due for one person or channel goes together, but a message that was once offered stays as it was."""
    groups = defaultdict(list)
    for notice in notices:
        alone = notice.pk if notice.topic in Notice.PASSWORD_TOPICS else None
        groups[notice.recipient_id, notice.webhook_id, notice.message_id, alone].append(notice)
    for group in groups.values():
        size = webhooks.MOST_LINES if group[0].webhook_id else len(group)
        yield from (group[first : first + size] for first in range(0, len(group), size))


def _send_emails(messages: Sequence[Message]) -> None:
    if not (messages := [wanted for message in messages if (wanted := _drop_unwanted(message))]):
        return
    try:
        with mail.connected() as server:
            for message in messages:
                _offer(message, partial(_email, server, message))
    except Refusal as failure:
        _postpone([notice for message in messages for notice in message], failure)


def _email(server: EmailBackend, message: Message, message_id: UUID) -> None:
    recipient = message[0].recipient
    assert recipient
    mail.send(server, recipient.email, *wording.email(recipient, message), message_id)


def _drop_unwanted(message: Message) -> Message:
    assert message[0].recipient
    wanted = outbox.still_wanted(message[0].recipient, message)
    _rows(set(message) - set(wanted)).delete()
    return wanted


def _post(messages: Sequence[Message]) -> None:
    down: dict[int | None, Unavailable] = {}
    for message in messages:
        channel = message[0].webhook_id
        try:
            if channel not in down:
                _offer(message, partial(_to_channel, message))
        except Unavailable as failure:
            down[channel] = failure
        if channel in down:
            _postpone(message, down[channel])


def _to_channel(message: Message, message_id: UUID) -> None:
    webhook = message[0].webhook
    assert webhook
    webhooks.post(webhook, wording.lines(message))


def _offer(message: Message, send: Callable[[UUID], None]) -> None:
    """A refusal concerns this message alone. `Unavailable` concerns the rest too, and is left to the caller."""
    message_id = message[0].message_id or uuid4()
    if runner.shutting_down.is_set() or not _rows(message).update(message_id=message_id):
        return
    try:
        send(message_id)
    except Unavailable:
        raise
    except Refusal as refusal:
        _postpone(message, refusal)
    else:
        _rows(message).update(sent_at=timezone.now(), problem="")


def _postpone(notices: Message, failure: Refusal) -> None:
    """Even a refusal is tried again: "relaying denied" sounds final, and is mended on the server."""
    logger.warning("A notification must wait. %s", failure)
    longest = LONGEST_WAIT_FOR_A_SERVER if isinstance(failure, Unavailable) else LONGEST_WAIT_AFTER_A_REFUSAL
    wait = min(longest, FIRST_WAIT * 2 ** min(20, *(notice.attempts for notice in notices)))
    _rows(notices).update(attempts=F("attempts") + 1, retry_at=timezone.now() + wait, problem=str(failure))


def _rows(notices: Iterable[Notice]) -> NoticeQuerySet:
    return Notice.objects.unsent().filter(pk__in=[notice.pk for notice in notices])
