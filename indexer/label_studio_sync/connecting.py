"""Connecting a project to Label Studio, and the two secrets that this takes."""

import hashlib
import re
import secrets
from typing import TYPE_CHECKING

from cryptography.fernet import InvalidToken
from django.db import transaction
from django.views.decorators.debug import sensitive_variables

from annotations.errors import Refusal
from annotations.models import Project
from indexer.ingest.choices import Choices
from indexer.models import Connection
from indexer.storage.sealing import vault

if TYPE_CHECKING:
    from indexer.label_studio_sync.client import Server

# As a browser shows it on any of the project's pages. There is no room for a user name or a password.
_PROJECT_URL = re.compile(r"(https?://[\w.:\[\]-]+(?:/[\w.~-]+)*?)/projects/(\d{1,9})(?:[/?#]\S*)?", re.IGNORECASE)


@sensitive_variables()
def connect(
    project: Project, project_url: str, token: str, case_pattern: str = "", event_controls: str = ""
) -> Connection:
    """Tries the token first. An empty one keeps the stored token, but only for the same server."""
    if not (match := _PROJECT_URL.fullmatch(project_url.strip())) or len(match[1]) > 500:
        raise Refusal("Give the address of the project's page in Label Studio, such as https://host/projects/3.")
    url, remote_id, token = match[1], int(match[2]), token.strip()
    Choices(case_pattern=case_pattern)  # refuses a pattern that is not one
    connection = Connection.objects.filter(project=project).first() or Connection(project=project)
    if not token and connection.url != url:
        raise Refusal("Give a token for this server. A stored one is never sent to another.")
    if token and not re.fullmatch(r"[\w.=-]+", token, re.ASCII):
        raise Refusal("That is not a token. Copy one from Account & Settings in Label Studio.")

    is_another = (connection.url, connection.remote_id) != (url, remote_id)
    connection.url, connection.remote_id, connection.case_pattern = url, remote_id, case_pattern
    reads_otherwise, connection.event_controls = connection.event_controls != event_controls, event_controls
    if token:
        connection.sealed_token = vault("label-studio").encrypt(token.encode()).decode()
    with open_server(connection) as server:
        connection.title, _ = server.project()
    with transaction.atomic():
        if is_another:  # the old one's task ids and password mean nothing there
            connection.tasks.all().delete()
            connection.backend_digest = ""
        connection.save()
        if reads_otherwise:
            connection.tasks.exclude(part=None).update(version="")
    return connection


def connection_of(project: Project) -> Connection:
    if connection := Connection.objects.filter(project=project).first():
        return connection
    raise Refusal(f"{project} is not connected to Label Studio.")


@sensitive_variables()
def open_server(connection: Connection) -> "Server":
    from indexer.label_studio_sync.client import Server  # slow, and most processes never need it

    try:
        token = vault("label-studio").decrypt(connection.sealed_token).decode()
    except InvalidToken:
        raise Refusal("The site's secret key has changed since the token was stored. Connect again.") from None
    return Server(connection.url, token, connection.remote_id)


def issue_backend_password(connection: Connection) -> str:
    """Any earlier one stops working."""
    password = secrets.token_urlsafe(32)
    connection.backend_digest = _digest(password)
    connection.save(update_fields=["backend_digest"])
    return password


def connection_for(password: str) -> Connection | None:
    # It is long and random, so a quick hash is safe. A slow one would miss Label Studio's one-second time-out.
    return Connection.objects.filter(backend_digest=_digest(password)).select_related("project").first()


def _digest(password: str) -> str:
    return hashlib.sha256(password.encode()).hexdigest()
