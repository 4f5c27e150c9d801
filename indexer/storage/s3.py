"""Every request that Scopeline makes of S3. boto3 is imported only once there is one to make."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any
from uuid import UUID

from django.conf import settings

from annotations.errors import Unavailable
from indexer.models import StoredFile

BYTES_PER_READ = 2**20
PROBE = UUID(int=0)


def upload(key: UUID, content: IO[bytes]) -> None:
    with _storage() as storage:
        storage.save(key.hex, content)


def download(stored: StoredFile, target: Path) -> None:
    """The copy has the original's time, by which it is recognised, and which some cache keys include."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with _storage() as storage:  # boto3 writes under another name, and then renames
        storage.bucket.meta.client.download_file(storage.bucket_name, stored.key.hex, str(target))
    os.utime(target, ns=(stored.modified_ns, stored.modified_ns))


def stream(stored: StoredFile) -> io.BufferedReader:
    """Seekable, and transfers only what is read. The files of django-storages download everything first."""
    return io.BufferedReader(_Ranges(stored), BYTES_PER_READ)


def remove(key: UUID) -> None:
    with _storage() as storage:
        storage.delete(key.hex)


def keys() -> set[str]:
    with _storage() as storage:
        return set(storage.listdir("")[1]) - {PROBE.hex}


def require_writable() -> None:
    upload(PROBE, io.BytesIO())
    remove(PROBE)


class _Ranges(io.RawIOBase):
    def __init__(self, stored: StoredFile) -> None:
        self._key, self._size, self._position = stored.key.hex, stored.size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        end = min(self._position + len(buffer), self._size)
        if end <= self._position:
            return 0
        with _storage() as storage:
            wanted = {"Bucket": storage.bucket_name, "Key": self._key, "Range": f"bytes={self._position}-{end - 1}"}
            content = storage.bucket.meta.client.get_object(**wanted)["Body"].read()
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)


@contextmanager
def _storage() -> Iterator[Any]:
    from boto3.exceptions import Boto3Error
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield _connect(**settings.BUCKET)
    except (Boto3Error, BotoCoreError, ClientError) as error:
        where = "{bucket_name} at {endpoint_url}".format(**settings.BUCKET)
        raise Unavailable(f"The bucket {where} cannot be used: {error}") from error


@cache
def _connect(**bucket: str) -> Any:
    from botocore.config import Config
    from storages.backends.s3 import S3Storage

    config = Config(
        connect_timeout=5,
        retries={"mode": "standard", "total_max_attempts": 3},
        max_pool_connections=32,
        defaults_mode="legacy",  # "auto" would ask the EC2 metadata service where this machine is
        # Many servers other than Amazon's refuse its newer checksums.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    # Given both keys, boto3 looks for no others. Nor may a token or a profile that was meant for another program count.
    return S3Storage(**bucket, client_config=config, security_token=None, session_profile=None)
