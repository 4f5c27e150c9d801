"""The sample project of `scopeline start --demo`."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.conf import settings

from annotations.models import Project
from annotations.projects import save_project
from indexer.demo.files import write_case
from indexer.ingest.jobs import INGEST, ImportOptions
from indexer.jobs.foreground import raise_if_failed, run_in_foreground
from indexer.jobs.queue import enqueue
from indexer.media.sources import examine
from indexer.models import Job, Video
from indexer.privacy import findings
from indexer.storage import feature_cache, locks
from indexer.training.jobs import TRAIN, TrainingOptions

NAME = "Demo (synthetic)"
LABELLED, UNLABELLED = 3, 2  # a fourth would bring a patch network, and minutes of training


def add_demo(say: Callable[[str], None]) -> None:
    """Does whichever steps an earlier start has not done. The workers train, and then pre-label the new cases."""
    project = Project.objects.filter(synthetic=True).first() or save_project(
        Project(name=NAME, synthetic=True, built_in_taxonomy="tems")
    )
    if not project.jobs.filter(kind=INGEST.name, state=Job.State.SUCCEEDED).exists():
        say("Drawing the demo's synthetic operations…")
        folder = settings.HOME.root / "demo"
        for number in range(1, LABELLED + UNLABELLED + 1):
            if not project.cases.filter(name=(name := f"synthetic-{number}")).exists():
                write_case(folder / name, seed=number, labelled=number <= LABELLED)
        with _exempting_from_screening(project, folder):
            raise_if_failed(run_in_foreground(INGEST, project, ImportOptions(paths=[str(folder)])))
    training = project.jobs.filter(kind=TRAIN.name, state__in=Job.UNFINISHED)
    if not project.model_versions.exists() and not training.exists():
        enqueue(TRAIN, project, TrainingOptions())
        say(f"Training on {LABELLED} of them, to pre-label the other {UNLABELLED}. Its page shows the progress.")


@contextmanager
def _exempting_from_screening(project: Project, folder: Path) -> Iterator[None]:
    """Only the drawings, since people may add real video to the project. Workers wait until they are marked."""
    drawn = [examine(file).sha256 for file in folder.glob("*/*.mp4")]
    with ExitStack() as stack:
        for name in sorted(set(map(feature_cache.lock_name, drawn))):
            stack.enter_context(locks.held(name))
        yield
        for video in Video.objects.filter(part__case__project=project, sha256__in=drawn):
            with findings.updating(video) as screening:
                screening.generated = True
