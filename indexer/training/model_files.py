"""A model as one file: a zip of JSON and safetensors, so that opening one never runs code."""

import json
import re
from pathlib import Path
from typing import IO, Any
from uuid import uuid4
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.files.base import File
from django.core.files.storage import FileSystemStorage

from annotations.errors import Refusal
from annotations.models import Project, Role, User
from annotations.taxonomy.lookup import Taxonomy
from indexer.jobs.queue import enqueue
from indexer.models import Job, ModelVersion
from indexer.prelabelling.new_labels import named_event_scores
from indexer.storage import files
from indexer.training.jobs import IMPORT_MODEL, ModelImportOptions
from inference.model_folder import DESCRIPTION_FILE

MAX_MODEL_BYTES = 8 * 2**30
MAX_DESCRIPTION_BYTES = 50 * 2**20
MAX_MEMBERS = 20
_MEMBER = re.compile(r"(\w+/)?\w+\.(json|safetensors)", re.ASCII)


def write(version: ModelVersion, target: IO[bytes]) -> None:
    """With the labels' present names, and without the names of cases, since the file is made to leave."""
    taxonomy = Taxonomy(version.project)
    if not (files.fetch(version.folder) / DESCRIPTION_FILE).exists():
        raise Refusal(f"The files of {version} are missing from {version.folder}.")
    description = json.loads((version.folder / DESCRIPTION_FILE).read_text())
    description["scores"].pop("cases", None)
    # A folder's path means nothing on another site, which can supply the encoder under its last name.
    if (encoder := Path(version.encoder)).is_absolute():
        description["preprocessing"]["encoder"] = encoder.name
    labels = [str(taxonomy.labels[taxonomy.resolve(label_id)]) for label_id in version.label_ids]
    description["provenance"] = {
        "labels": labels or version.waiting_labels,
        "synthetic": version.synthetic,
        "video_hashes": version.video_hashes,
        "preset": version.preset,
    }
    if "events" in description:
        description["events"]["types"] = named_event_scores(version, taxonomy)
    with ZipFile(target, "w") as archive:
        archive.writestr(DESCRIPTION_FILE, json.dumps(description, indent=2))
        for file in sorted(version.folder.rglob("*.*")):
            if (name := file.relative_to(version.folder).as_posix()) != DESCRIPTION_FILE:
                archive.write(file, name)


def receive(project: Project, user: User, file: File[Any], *, ask: bool) -> Job:
    project.require(user, Role.ADMIN)
    storage = FileSystemStorage(settings.HOME.scratch)
    stored = Path(storage.path(storage.save(f"{uuid4()}.zip", file)))
    file.close()
    files.publish(stored)
    options = ModelImportOptions(file=settings.HOME.name_of(stored), name=str(file.name), uploaded=True, ask=ask)
    return enqueue(IMPORT_MODEL, project, options, user=user)


def file_of(options: ModelImportOptions) -> Path:
    return Path(settings.HOME.root, options.file)


def extract(file: Path, folder: Path, name: str) -> None:
    try:
        with ZipFile(file) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if len(members) > MAX_MEMBERS or not all(_MEMBER.fullmatch(member.filename) for member in members):
                raise Refusal(f"{name} is not a Scopeline model: it holds files other than JSON and safetensors.")
            oversized = (each.filename.endswith(".json") and each.file_size > MAX_DESCRIPTION_BYTES for each in members)
            if any(oversized) or sum(member.file_size for member in members) > MAX_MODEL_BYTES:
                raise Refusal(f"{name} unpacks to more than a model may hold ({MAX_MODEL_BYTES // 2**30} GB).")
            archive.extractall(folder)
    except BadZipFile as error:
        raise Refusal(f"{name} is not a Scopeline model, or is damaged ({error}).") from error


def discard(job: Job) -> None:
    if (options := IMPORT_MODEL.options_of(job)).uploaded:
        files.delete(file_of(options))
