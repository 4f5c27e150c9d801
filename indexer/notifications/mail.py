"""The hospital's SMTP server."""

import smtplib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.smtp import EmailBackend

from annotations.errors import Refusal, Unavailable
from indexer.models import Notice
from indexer.storage.failures import without_number

TIMEOUT_SECONDS = 30


@contextmanager
def connected() -> Iterator[EmailBackend]:
    server = EmailBackend(**settings.SMTP, timeout=TIMEOUT_SECONDS)
    try:
        with _explained():
            server.open()
        yield server
    finally:
        with suppress(OSError):  # what it has accepted is sent, however the conversation ends
            server.close()


def send(server: EmailBackend, address: str, subject: str, body: str, message_id: UUID) -> None:
    """Raises `Unavailable` if the server is at fault, and a plain `Refusal` if it only declines this message."""
    domain = settings.DEFAULT_FROM_EMAIL.rpartition("@")[2].rstrip(">")
    headers = {
        "Message-ID": f"<{message_id}@{domain}>",
        # No out-of-office replies, by the standard and by Exchange's own header.
        "Auto-Submitted": "auto-generated",
        "X-Auto-Response-Suppress": "All",
    }
    with _explained():
        EmailMessage(subject, body, to=[address], headers=headers, connection=server).send()


def check() -> str:
    """For `scopeline doctor`. It goes as far as offering the sender's address, and sends nothing."""
    if not settings.SMTP:
        return "off; set SCOPELINE_SMTP_HOST to turn it on"
    with connected() as server, _explained():
        assert isinstance(server.connection, smtplib.SMTP)
        server.connection.ehlo_or_helo_if_needed()
        code, answer = server.connection.mail(settings.DEFAULT_FROM_EMAIL)
        if code != 250:
            raise smtplib.SMTPSenderRefused(code, answer, settings.DEFAULT_FROM_EMAIL)
    if problem := Notice.objects.filter(webhook=None).problem():
        raise Refusal(f"The server answers now, but some email is waiting for another try. {problem}")
    return f"{settings.SMTP['host']} takes mail from {settings.DEFAULT_FROM_EMAIL}, with links to {settings.SITE_URL}"


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except smtplib.SMTPRecipientsRefused as error:
        ((address, (code, answer)),) = error.recipients.items()
        raise Refusal(f"The mail server refuses the address {address} ({_quoted(code, answer)}).") from None
    except smtplib.SMTPDataError as error:
        raise Refusal(f"The mail server refuses a message ({_quoted(error.smtp_code, error.smtp_error)}).") from None
    except OSError as error:
        server = f"The mail server at {settings.SMTP['host']}, port {settings.SMTP['port']},"
        raise Unavailable(f"{server} {_meaning(error)}") from None
    except ValueError:
        raise Refusal("An email address, or the SMTP user or password, has characters that SMTP forbids.") from None


def _meaning(error: OSError) -> str:
    match error:
        case smtplib.SMTPAuthenticationError():
            return "does not accept SCOPELINE_SMTP_USER and SCOPELINE_SMTP_PASSWORD."
        case smtplib.SMTPSenderRefused():
            return f"takes no mail from SCOPELINE_MAIL_FROM ({_quoted(error.smtp_code, error.smtp_error)})."
        case ssl.SSLCertVerificationError():
            return f"has a certificate that this machine does not trust ({error.verify_message})."
        case smtplib.SMTPNotSupportedError() | ssl.SSLError():
            return f"is set up otherwise ({error}) Check SCOPELINE_SMTP_SECURITY and SCOPELINE_SMTP_USER."
        case smtplib.SMTPResponseException():
            return f"answered {_quoted(error.smtp_code, error.smtp_error)}."
    return f"cannot be reached ({without_number(error)})."


def _quoted(code: int, answer: bytes | str) -> str:
    text = answer.decode(errors="replace") if isinstance(answer, bytes) else answer
    return " ".join([str(code), *text.replace("\0", "").split()])[:200]
