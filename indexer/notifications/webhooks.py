"""Posting to a channel of Teams or Slack. The address is a secret, and leads only where a site admin allows."""

from collections.abc import Sequence
from typing import Any

import httpx
from cryptography.fernet import InvalidToken
from django.conf import settings
from django.db import transaction
from django.views.decorators.debug import sensitive_variables

from annotations.errors import Refusal, Unavailable
from annotations.models import Project
from indexer.models import Webhook
from indexer.notifications.wording import Line
from indexer.storage.failures import without_number
from indexer.storage.sealing import vault

TIMEOUT = httpx.Timeout(20, connect=5)
MOST_LINES = 40  # Teams refuses a message of more than 28 KB


@sensitive_variables()
def connect(project: Project, url: str, service: str) -> Webhook:
    """Posts a greeting first, and stores nothing if that fails."""
    sealed_url = vault("webhook").encrypt(url.encode()).decode()
    fields = {"service": service, "host": _allowed_host(url), "sealed_url": sealed_url}
    greeting = Line("Scopeline will post a project's news here", settings.SITE_URL + project.get_absolute_url())
    post(Webhook(**fields), [greeting])
    with transaction.atomic():
        webhook, _ = Webhook.objects.update_or_create(project=project, defaults=fields)
        webhook.notices.unsent().update(retry_at=None, problem="")
    return webhook


@sensitive_variables()
def post(webhook: Webhook, lines: Sequence[Line]) -> None:
    try:
        url = vault("webhook").decrypt(webhook.sealed_url).decode()
    except InvalidToken:
        raise Refusal("The site's secret key has changed since the address was stored. Give it again.") from None
    host = _allowed_host(url)  # it may have been taken off the list since
    payload = _for_teams(lines) if webhook.service == Webhook.Service.TEAMS else _for_slack(lines)
    # A hospital's own authority is in the system's store, which httpx leaves out.
    tls = httpx.create_ssl_context()
    tls.load_default_certs()
    try:
        # Neither the answer's body nor the library's errors are kept, since both may quote the address.
        with httpx.stream("POST", url, json=payload, timeout=TIMEOUT, verify=tls, follow_redirects=False) as reply:
            status = reply.status_code
    except httpx.HTTPError as error:
        cause = without_number(error) if isinstance(error, httpx.NetworkError) else type(error).__name__
        raise Unavailable(f"{host} cannot be reached ({cause}).") from None
    if status >= 500 or status == httpx.codes.TOO_MANY_REQUESTS:
        raise Unavailable(f"{host} is busy or down (it answered {status}).")
    if status >= 300:
        raise Refusal(f"{host} answered {status}. Check the service, and copy the webhook's address again.")


@sensitive_variables()
def _allowed_host(url: str) -> str:
    """As SCOPELINE_WEBHOOK_HOSTS spells it: with a port that is not the usual one, and the scheme if it is http."""
    try:
        address = httpx.URL(url)
    except (httpx.InvalidURL, ValueError):
        address = httpx.URL()
    if address.scheme not in ("https", "http") or not address.raw_host or address.userinfo:
        raise Refusal("Paste the webhook's whole address, which starts with https://.")
    host = ("http://" if address.scheme == "http" else "") + address.netloc.decode()
    if host not in settings.WEBHOOK_HOSTS:
        raise Refusal(f"Scopeline may not post to {host}. A site admin can list it in SCOPELINE_WEBHOOK_HOSTS.")
    return host


def _for_slack(lines: Sequence[Line]) -> dict[str, Any]:
    # Without `unfurl_links`, Slack's servers would try to fetch each page.
    return {"text": "\n".join(f"<{line.link}|{line.text}>" for line in lines), "unfurl_links": False}


def _for_teams(lines: Sequence[Line]) -> dict[str, Any]:
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [{"type": "TextBlock", "wrap": True, "text": f"[{line.text}]({line.link})"} for line in lines],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
    return {"type": "message", "attachments": [attachment]}
