"""Where each kind of job runs, and who may start or cancel it."""

from collections.abc import Callable
from dataclasses import dataclass

from django.utils.module_loading import import_string

from annotations.models import User
from indexer.jobs.repeats import always, if_just_asked, if_same_files, if_same_training_data, never
from indexer.models import Job

# How many jobs a worker runs at once. One model can keep a GPU, or every core, busy; ingest and FFmpeg mostly wait.
# Training has its own queue, so that an hour of it holds up no pre-label.
QUEUES = {"cpu": 2, "gpu": 1, "training": 1}


@dataclass(frozen=True)
class Kind:
    queue: str
    # By name, so that the web process can queue work without importing torch.
    handler: str
    answers_repeat: Callable[[Job, User | None], bool]  # while it runs
    admins_only: bool = False
    clean_up: tuple[str, ...] = ()  # called with the job, however it ends


_WORKSPACE = ("indexer.ingest.uploads.clear_workspace",)
_WORKSHOP = ("indexer.training.tuning_folders.discard",)
_AFTER_PRELABEL = (
    "indexer.prelabelling.parallel_encoding.withdraw",
    "indexer.label_studio_sync.pushing.after_prelabel",
    "indexer.media.playback.after_prelabel",
)

KINDS: dict[str, Kind] = {
    Job.Kind.INGEST: Kind("cpu", "indexer.ingest.importing.run", if_same_files, clean_up=_WORKSPACE),
    Job.Kind.PREVIEW: Kind("cpu", "indexer.ingest.dry_run.run", if_same_files, clean_up=_WORKSPACE),
    Job.Kind.PULL: Kind(
        "cpu", "indexer.label_studio_sync.pulling.run", if_just_asked, admins_only=True, clean_up=_WORKSPACE
    ),
    Job.Kind.PUSH: Kind("cpu", "indexer.label_studio_sync.pushing.run", if_just_asked, admins_only=True),
    Job.Kind.DATASET: Kind("cpu", "indexer.exports.archives.run", if_just_asked, admins_only=True),
    Job.Kind.PLAYBACK: Kind("cpu", "indexer.media.playback.prepare", never),
    Job.Kind.CUT: Kind("cpu", "indexer.sharing.downloads.run", always),
    Job.Kind.PRELABEL: Kind("gpu", "indexer.prelabelling.predicting.prelabel", never, clean_up=_AFTER_PRELABEL),
    Job.Kind.ENCODE: Kind("gpu", "indexer.prelabelling.predicting.encode", always),
    # It can take hours, which would hold up pre-labels.
    Job.Kind.READ: Kind("training", "indexer.prelabelling.predicting.read", never),
    Job.Kind.TRAIN: Kind(
        "training",
        "indexer.training.classifier_training.train",
        if_same_training_data,
        admins_only=True,
        clean_up=_WORKSHOP,
    ),
    Job.Kind.EVALUATE: Kind(
        "training",
        "indexer.training.classifier_training.evaluate",
        if_same_training_data,
        admins_only=True,
        clean_up=_WORKSHOP,
    ),
    Job.Kind.FORECAST: Kind("gpu", "indexer.forecasting.running_the_loop.run", always),
    Job.Kind.EVALUATE_FORECASTS: Kind(
        "training", "indexer.training.classifier_training.evaluate_forecasts", if_same_training_data, admins_only=True
    ),
    Job.Kind.TRAIN_VLM: Kind(
        "training", "indexer.forecasting.picture_training.train_vlm", if_same_training_data, admins_only=True
    ),
    Job.Kind.TRAIN_GENERATOR: Kind(
        "training", "indexer.forecasting.picture_training.train_generator", if_same_training_data, admins_only=True
    ),
    Job.Kind.IMPORT_MODEL: Kind(
        "gpu",
        "indexer.training.importing.run",
        never,
        admins_only=True,
        clean_up=("indexer.training.model_files.discard",),
    ),
}


def queue_of(job: Job) -> str:
    """A project's first preview has to train the generator, and says so in its options."""
    return "training" if job.options.get("trains") else KINDS[job.kind].queue


def clean_up(job: Job) -> None:
    for name in KINDS[job.kind].clean_up:
        import_string(name)(job)
