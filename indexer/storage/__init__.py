"""Where a site's files are kept. Other packages use `files`, and never ask which kind of storage is behind it."""

from typing import Any, cast

from django.conf import settings

from indexer.storage.base import Storage
from indexer.storage.bucket import BucketStorage
from indexer.storage.local import LocalStorage


class _ConfiguredStorage:
    """Follows the settings, as Django's `default_storage` does."""

    def __getattr__(self, name: str) -> Any:
        return getattr(BucketStorage() if settings.BUCKET else LocalStorage(), name)


files = cast(Storage, _ConfiguredStorage())
