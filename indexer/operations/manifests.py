"""What a backup says that it holds, and whether it still does."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from safetensors import SafetensorError, safe_open

from annotations.errors import Refusal
from indexer.storage import files

FORMAT_VERSION = 1
MANIFEST = "backup.json"
TABLES, FILES = "tables", "files"
# What cannot be made again. Features and playback copies can, from the videos.
KEPT = ("uploads", "demo", "models", "evidence")
NEWER = "{} was made by a newer Scopeline. Upgrade this one first."


class Manifest(msgspec.Struct):
    format_version: int
    migrations: list[tuple[str, str]]
    rows: dict[str, int]
    sha256: dict[str, str] | None = None  # by path within the backup; the first release wrote none


def write(folder: Path, migrations: list[tuple[str, str]], rows: dict[str, int]) -> None:
    hashes = {str(file.relative_to(folder)): _sha256(file) for file in files.on_disk(folder)}
    manifest = Manifest(FORMAT_VERSION, migrations, rows, hashes)
    (folder / MANIFEST).write_text(json.dumps(msgspec.to_builtins(manifest), indent=1))


def read(folder: Path) -> Manifest:
    try:
        found = json.loads((folder / MANIFEST).read_bytes())
        if found["format_version"] != FORMAT_VERSION:
            raise Refusal(NEWER.format(folder))
        return msgspec.convert(found, Manifest)
    except (OSError, ValueError, KeyError, TypeError, msgspec.ValidationError) as error:
        raise Refusal(f"{folder} is not a whole Scopeline backup: its {MANIFEST} is missing or damaged.") from error


def is_kept(location: str) -> bool:
    """Whether a backup takes the file that a row names."""
    return Path(location).parts[0] in KEPT


def damaged_files(folder: Path, manifest: Manifest) -> list[Path]:
    """Those that are missing or have changed. Nothing can be restored without the tables, so it refuses over one."""
    hashes = manifest.sha256
    for table, rows in manifest.rows.items():
        file = folder / TABLES / table
        if not (_has_hash(file, hashes.get(f"{TABLES}/{table}")) if hashes else _has_rows(file, rows)):
            raise Refusal(f"The table {file} is missing or damaged. Nothing was restored.")
    if hashes is None:
        return sorted(set(_damaged_by_rows(folder)))
    of_files = {folder / name: sha256 for name, sha256 in hashes.items() if name.startswith(f"{FILES}/")}
    return [file for file, sha256 in of_files.items() if not _has_hash(file, sha256)]


def _damaged_by_rows(folder: Path) -> Iterator[Path]:
    """For the first release, whose tables and layout these are. Its rows hold each video's hash, and name the rest."""

    def rows(*tables: str) -> Iterator[dict[str, Any]]:
        for table in tables:
            with (folder / TABLES / f"indexer_{table}").open("rb") as lines:
                yield from map(msgspec.json.decode, lines)

    home = folder / FILES
    for video in rows("video"):
        if is_kept(video["location"]) and not _has_hash(home / video["location"], video["sha256"]):
            yield home / video["location"]
    named = [home / "evidence" / f"{prelabel['uuid']}.safetensors" for prelabel in rows("prelabel")]
    for model in rows("modelversion", "forecaster", "previewgenerator"):
        encoder = ["encoder/config.json", "encoder/model.safetensors"] if model.get("fine_tuned") else []
        named += [home / "models" / model["uuid"] / name for name in ("model.json", "model.safetensors", *encoder)]
    yield from (file for file in named if not _opens(file))


def _has_hash(file: Path, sha256: str | None) -> bool:
    return file.is_file() and _sha256(file) == sha256


def _has_rows(file: Path, rows: int) -> bool:
    try:
        with file.open("rb") as lines:
            return sum(1 for _ in map(msgspec.json.decode, lines)) == rows
    except (FileNotFoundError, ValueError, msgspec.DecodeError):
        return False


def _opens(file: Path) -> bool:
    """Neither format opens when it is cut short."""
    try:
        if file.suffix == ".json":
            json.loads(file.read_bytes())
        else:
            safe_open(file, "numpy")
    except (FileNotFoundError, ValueError, SafetensorError):
        return False
    return True


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
