"""Writes the log: `events` says what each route does, and signals say what happens to accounts."""

import re
from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple

from allauth.mfa import signals as second_factor
from allauth.mfa.models import Authenticator
from allauth.socialaccount import signals as linked_logins
from django.contrib.auth.signals import user_logged_in, user_logged_out, user_login_failed
from django.core.cache import caches
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve
from django.utils import timezone
from django.utils.text import capfirst

from annotations.models import Case, Comment, EventType, Label, Part, Project, Revision, SourceExport, User
from annotations.projects import user_named
from annotations.signals import access_changed
from indexer.audit.events import EVENTS, Event
from indexer.models import (
    AllowedFolder,
    Clip,
    Collection,
    Download,
    Job,
    LogEntry,
    ModelVersion,
    Rectangle,
    ReplacedVideo,
)

Kind = LogEntry.Kind

REPEAT_SECONDS = 600
# The word before a route's id: its model, what to call a row, and the lookup that gives the row's name.
SUBJECTS: dict[str, tuple[Any, str, str]] = {
    "projects": (Project, "the project", "name"),
    "cases": (Case, "the case", "name"),
    "parts": (Part, "the case", "case__name"),
    "replaced-videos": (ReplacedVideo, "the case", "part__case__name"),
    "revisions": (Revision, "the case", "timeline__case__name"),
    "comments": (Comment, "a comment on the case", "part__case__name"),
    "labels": (Label, "the label", "key"),
    "event-types": (EventType, "the event type", "name"),
    "source-exports": (SourceExport, "the original export", "name"),
    "folders": (AllowedFolder, "the permission to read", "path"),
    "rectangles": (Rectangle, "rectangle", "pk"),
    "collections": (Collection, "the collection", "name"),
    "clips": (Clip, "a clip in the collection", "collection__name"),
    "downloads": (Download, "download", "pk"),
    "models": (ModelVersion, "model", "number"),
    "jobs": (Job, "job", "pk"),
}


class Subject(NamedTuple):
    project_id: int | None = None
    name: str = ""


def audit(handle: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        if not (event := _event(request)):
            return handle(request)
        address = re.search(r"/([\w-]+)/(\d{1,18})/", request.path_info)
        subject = None if event.repeats else _subject(address)  # before the request deletes or renames it
        response = handle(request)
        if response.status_code >= 300 or not request.user.is_authenticated:
            return response
        # Repeats are remembered here first, so that most of them cost no query.
        key = f"{request.user.pk}:{event.kind}:{address[0] if address else ''}"
        if not event.repeats or caches["process"].add(key, True, REPEAT_SECONDS):
            _record(event, request.user, subject or _subject(address), getattr(response, "audit_note", ""))
        return response

    return middleware


def shape(route: str) -> str:
    """A route as `events` spells it."""
    return re.sub(r"\(\?P<.*?\)|<[^>]+>", "{}", route)


def _event(request: HttpRequest) -> Event | None:
    try:
        route = "/" + shape(resolve(request.path_info).route)
    except Resolver404:
        return None
    # A page shows the same whatever the method, and so does the API for HEAD.
    return EVENTS.get(f"{request.method} {route}", EVENTS.get(f"GET {route}"))


def _subject(address: re.Match[str] | None) -> Subject:
    if not address or address[1] not in SUBJECTS:
        return Subject()
    model, noun, name = SUBJECTS[address[1]]
    row = model._base_manager.filter(pk=address[2]).values_list(model.project_lookup, name).first()
    return Subject(row[0], f"{noun} {row[1]}") if row else Subject(name=f"{noun} (deleted)")


def _record(event: Event, user: User, subject: Subject, note: str) -> None:
    text = ": ".join(filter(None, [capfirst(event.text.format(subject.name)), note]))
    entry = {"project_id": subject.project_id, "user": user, "kind": event.kind, "text": text}
    recent = LogEntry.objects.filter(created_at__gte=timezone.now() - timedelta(seconds=REPEAT_SECONDS))
    if not event.repeats or not recent.filter(**entry).exists():
        LogEntry.objects.create(**entry)


@receiver(user_logged_in)
def _signed_in(user: User, **_: Any) -> None:
    LogEntry.objects.create(user=user, kind=Kind.SIGNED_IN)


@receiver(user_logged_out)
def _signed_out(user: User | None, **_: Any) -> None:
    if user:
        LogEntry.objects.create(user=user, kind=Kind.SIGNED_OUT)


@receiver(user_login_failed)
def _refused(credentials: dict[str, str], **_: Any) -> None:
    # What was typed is not kept unless it names an account: people type passwords into the wrong box.
    user = user_named(credentials.get("username", ""))
    LogEntry.objects.create(user=user, kind=Kind.REFUSED, text="A wrong password." if user else "An unknown name.")


@receiver(second_factor.authentication_failed)
def _refused_code(user: User, **_: Any) -> None:
    LogEntry.objects.create(user=user, kind=Kind.REFUSED, text="A wrong code.")


@receiver(access_changed)
def _access_changed(user: User, what: str, **_: Any) -> None:
    LogEntry.objects.create(user=user, kind=Kind.ACCESS, text=what)


@receiver(second_factor.authenticator_added)
@receiver(second_factor.authenticator_reset)
def _factor_added(user: User, authenticator: Authenticator, **_: Any) -> None:
    _access_changed(user, f"Set up a second factor: {authenticator.get_type_display()}")


@receiver(second_factor.authenticator_removed)
def _factor_removed(user: User, authenticator: Authenticator, **_: Any) -> None:
    _access_changed(user, f"Removed a second factor: {authenticator.get_type_display()}")


@receiver(linked_logins.social_account_added)
def _login_linked(sociallogin: Any, **_: Any) -> None:
    _access_changed(sociallogin.user, "Linked a single sign-on login")


@receiver(linked_logins.social_account_removed)
def _login_unlinked(socialaccount: Any, **_: Any) -> None:
    _access_changed(socialaccount.user, "Unlinked a single sign-on login")
