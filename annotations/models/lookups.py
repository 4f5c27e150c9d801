"""Makes `iexact` and `icontains` ignore the case of every letter. By itself, SQLite knows only A to Z."""

from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.db.models import CharField, TextField, lookups
from django.db.models.sql.compiler import SQLCompiler
from django.dispatch import receiver


class AnyCase(lookups.BuiltinLookup[str]):
    def as_sqlite(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> tuple[str, list[Any]]:
        text, text_params = self.process_lhs(compiler, connection)
        pattern, pattern_params = self.process_rhs(compiler, connection)
        comparison = self.get_rhs_op(connection, f"unicode_lower({pattern})")
        return f"unicode_lower({text}) {comparison}", [*text_params, *pattern_params]


@CharField.register_lookup
@TextField.register_lookup
class IExact(AnyCase, lookups.IExact):
    pass


@CharField.register_lookup
@TextField.register_lookup
class IContains(AnyCase, lookups.IContains):
    pass


@receiver(connection_created)
def _define_unicode_lower(connection: BaseDatabaseWrapper, **_: Any) -> None:
    # Replacing SQLite's own `lower` would corrupt the indexes that were built with it.
    if connection.vendor == "sqlite":
        connection.connection.create_function("unicode_lower", 1, lambda text: text and text.lower())
