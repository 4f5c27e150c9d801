"""The names that Label Studio gives to a video, and how they lead back to the file."""

import re
import unicodedata
from base64 import urlsafe_b64decode
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts", ".mkv", ".webm", ".wmv", ".mxf"}
)
_MEDIA_KEY = re.compile(r"(video|audio)(?!.?labels).*|\$undefined\$", re.IGNORECASE)
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}[-_](?=.)")
_UPLOADED = re.compile(r"(^|/data/)upload/")
_COUNTER = re.compile(r"[^\d]*\d{1,5}")
_RANDOM_ENDING = re.compile(r"(.+)_[a-z0-9]{7}")
# An upload's whole path is cut to 100 characters, which leaves at least this many of its name.
_CUT_NAME_LENGTH = 60


def media_url(data: Mapping[str, Any]) -> str:
    """The data key is whatever the labelling config names, so the video is known by its looks."""
    texts = {key: text.strip() for key, text in data.items() if isinstance(text, str) and "<" not in text}
    found = [text for text in texts.values() if is_video(source_path(text))]
    found += [text for key, text in texts.items() if text and _MEDIA_KEY.fullmatch(key)]
    # An address, rather than a title or a file name beside it.
    return min(found, key=lambda text: "/" not in text, default="")


def source_path(url: str) -> str:
    """The path of the file that a task's URL points at."""
    try:
        parts = urlsplit(url)
        query = parse_qs(parts.query)
        if "fileuri" in query:  # cloud storage, behind Label Studio's own address
            return unquote(urlsplit(urlsafe_b64decode(query["fileuri"][0]).decode()).path)
    except ValueError:
        return url
    return (query.get("d") or query.get("filepath") or [unquote(parts.path)])[0]


def task_name(path: str, file_upload: str | int | None) -> str:
    """The name that a task's video had before it was uploaded."""
    if isinstance(file_upload, str) and is_video(file_upload):
        return without_prefix(PureWindowsPath(file_upload).name)
    # Only uploads get a prefix. Elsewhere the same shape is part of the name, as in 20240518-a.mp4.
    name = PureWindowsPath(path).name
    return without_prefix(name) if _UPLOADED.search(path) else name


def folders(path: str) -> tuple[str, ...]:
    """Those that a task's video lies in. An upload's say nothing about it."""
    return () if _UPLOADED.search(path) else tuple(re.findall(r"([^/\\]+)[/\\]", path))


def is_counter(name: str) -> bool:
    """Such as VID001.mp4 or 00002.MTS, which a recorder gives to a part of every operation."""
    return _COUNTER.fullmatch(stem(name)) is not None


def without_prefix(name: str) -> str:
    return _UPLOAD_PREFIX.sub("", name)


def copied_from_uploads(names: Sequence[str]) -> bool:
    """Whether files on disk still carry their upload prefixes. A date has that shape too, but no letters."""
    return all(map(_UPLOAD_PREFIX.match, names)) and not all(name[:8].isdigit() for name in names)


def is_video(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in VIDEO_SUFFIXES


def stem(name: str) -> str:
    return PurePosixPath(name).stem if is_video(name) else name


def match_key(name: str) -> str:
    """Equal for a file and its upload, whose name Label Studio has cleaned and which may be a converted copy."""
    return re.sub(r"[^-\w.]", "", unicodedata.normalize("NFC", stem(name)).strip().replace(" ", "_")).casefold()


def was_cut(task_key: str) -> bool:
    return len(task_key) >= _CUT_NAME_LENGTH and _RANDOM_ENDING.fullmatch(task_key) is not None


def may_stand_for(task_key: str, file_key: str) -> bool:
    """Label Studio ends a name with seven random characters if it is too long or, in old versions, taken."""
    kept = _RANDOM_ENDING.fullmatch(task_key)
    return kept is not None and (file_key.startswith(kept[1]) if was_cut(task_key) else file_key == kept[1])
