"""Recognises the annotations that Scopeline pushed, from the annotations alone.

The id of each region starts with a digest of what all the regions said when they were sent. So a push that died before
it could record anything is still found, and so is an edit made since.
"""

import json
from collections.abc import Sequence

from django.utils.crypto import salted_hmac

from annotations.formats.label_studio.writing import Result
from indexer.models import Connection


def signed(results: Sequence[Result], connection: Connection) -> list[Result]:
    signature = _signature(results, connection)
    return [result | {"id": f"{signature}{result['id']}"} for result in results]


def began_as(theirs: Sequence[Result], ours: Sequence[Result], connection: Connection) -> bool:
    """Whether an annotation on the server is these results, edited or not."""
    signature = _signature(ours, connection)
    return any(str(result.get("id")).startswith(signature) for result in theirs)


def is_untouched(theirs: Sequence[Result], connection: Connection) -> bool:
    return began_as(theirs, theirs, connection)


def content(results: Sequence[Result]) -> list[str]:
    """Equal for results that say the same, in whatever order, and whether 2.0 is written so or as 2."""
    values = json.loads(json.dumps([result.get("value") for result in results]), parse_int=float)
    return sorted(json.dumps(value, sort_keys=True) for value in values)


def _signature(results: Sequence[Result], connection: Connection) -> str:
    return salted_hmac(f"label-studio-{connection.pk}", "".join(content(results)), algorithm="sha256").hexdigest()[:12]
