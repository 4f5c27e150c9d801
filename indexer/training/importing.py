"""The job that adds a model from a file, made on this site or another."""

import hashlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import msgspec
from django.conf import settings

from annotations.errors import Refusal
from annotations.segments import SECOND
from annotations.taxonomy.event_types import MAX_NAME_LENGTH, MAX_TYPES
from annotations.taxonomy.paths import parse_path
from indexer.jobs.effects import publishing, taking_effect
from indexer.models import Job, ModelVersion, Video
from indexer.prelabelling.versions import ModelSummary, describe
from indexer.storage import files, locks
from indexer.training import model_files
from indexer.training.jobs import IMPORT_MODEL, ModelImportOptions
from indexer.training.registering import activate_unless_asking, compare_with_active, register
from inference.errors import InferenceError
from inference.features.encoder import load_encoder
from inference.model import Model
from inference.model_folder import DESCRIPTION_FILE, WEIGHTS_FILE
from inference.progress import Progress


class Provenance(msgspec.Struct):
    labels: list[str]
    video_hashes: list[str]
    preset: Annotated[str, msgspec.Meta(max_length=30)]
    synthetic: bool = False


class Preprocessing(msgspec.Struct):
    encoder: Annotated[str, msgspec.Meta(pattern=r"^\w[\w .-]*(/\w[\w.-]*)?\Z", max_length=200)]
    interval_us: Annotated[int, msgspec.Meta(ge=SECOND // 10, le=60 * SECOND)]
    height: Annotated[int, msgspec.Meta(ge=16, le=1024)]
    width: Annotated[int, msgspec.Meta(ge=16, le=1024)]


class EventScores(msgspec.Struct):
    name: Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_NAME_LENGTH)]
    cases: int
    average_precision: float | None
    prevalence: float | None
    recall: float | None
    precision: float | None
    confidence: float | None


class Events(msgspec.Struct):
    types: Annotated[list[EventScores], msgspec.Meta(max_length=MAX_TYPES)]


class Description(msgspec.Struct):
    provenance: Provenance
    preprocessing: Preprocessing
    scores: dict[str, float | list[dict[str, float]]]
    fine_tuned: bool
    events: Events | None = None


@IMPORT_MODEL.handles
def run(job: Job, options: ModelImportOptions, progress: Progress) -> ModelSummary:
    """A model that is here already is not added again."""
    with locks.held(f"import-model-{job.project_id}"), TemporaryDirectory(dir=settings.HOME.scratch) as scratch:
        folder = Path(scratch, "model")
        model_files.extract(files.fetch(model_files.file_of(options)), folder, options.name)
        version = _read(folder, job, options.name)
        if same := job.project.model_versions.filter(imported_sha256=version.imported_sha256).first():
            if options.activate:
                with taking_effect(job):
                    activate_unless_asking(same, job.created_by, ask=options.ask)
            return describe(same)
        folder.rename(version.folder)
        with publishing(version.folder):
            compare_with_active(version, progress)
            with taking_effect(job):
                register(version, job.created_by, activate=options.activate, ask=options.ask)
    return describe(version)


def _read(folder: Path, job: Job, name: str) -> ModelVersion:
    try:
        model = Model.load(folder)
        description = msgspec.json.decode((folder / DESCRIPTION_FILE).read_bytes(), type=Description)
        for spec in {model.spec, (model.events or model).spec}:
            load_encoder(spec.encoder, spec.height, spec.width)
    except (InferenceError, msgspec.DecodeError) as error:
        raise Refusal(f"{name} cannot be used: {str(error).replace(str(folder), name)}") from error
    provenance = description.provenance
    if len(provenance.labels) != len(model.paths):
        raise Refusal(f"{name} cannot be used: its labels do not match its weights.")
    with (folder / WEIGHTS_FILE).open("rb") as weights:
        sha256 = hashlib.file_digest(weights, "sha256").hexdigest()
    # Older files do not say that they are from the demo, but its videos may be here.
    generated = Video.objects.filter(part__case__project__synthetic=True).values_list("sha256", flat=True)
    return ModelVersion(
        project=job.project,
        job=job,
        imported_sha256=sha256,
        synthetic=provenance.synthetic or not set(generated).isdisjoint(provenance.video_hashes),
        encoder=description.preprocessing.encoder,
        preset=provenance.preset,
        fine_tuned=description.fine_tuned,
        label_ids=[],
        waiting_labels=[".".join(parse_path(text)) for text in provenance.labels],
        event_scores=msgspec.to_builtins(description.events.types) if description.events else [],
        video_hashes=provenance.video_hashes,
        scores=model.scores,
    )
