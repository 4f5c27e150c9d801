from typing import Any

from django.core.management.base import CommandParser

from annotations.errors import Refusal
from annotations.projects import user_named
from indexer.accounts.people import reset_access
from indexer.management import base
from indexer.models import LogEntry


class Command(base.Command):
    help = "Resets an account's password and second factor, as when the only site admin is locked out."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *, username: str, **options: Any) -> None:
        if not (user := user_named(username)):
            raise Refusal(f"There is no account named “{username}”.")
        LogEntry.objects.create(kind=LogEntry.Kind.COMMAND, text=f"resetaccess {user}")
        self.stdout.write(
            f"{user} can set a new password, once, at this site's address followed by {reset_access(user)}"
        )
