"""Writing a data set. Only workers and commands import this, since cutting video needs the detectors."""

from typing import IO

from annotations.models import Case
from indexer.exports import archives
from indexer.exports.data_set import DataSet, Tools
from indexer.exports.jobs import DATASET, DatasetOptions, DatasetResult
from indexer.features.case_features import CaseFeatures
from indexer.models import Job
from indexer.privacy import outgoing, screening
from indexer.storage import files
from inference.features.spec import FeatureSpec
from inference.progress import Progress, within
from inference.recording import Floats


@DATASET.handles
def run(job: Job, options: DatasetOptions, progress: Progress) -> DatasetResult:
    data_set = archives.data_set_of(job)
    with files.writing(archives.file_of(job)) as draft, draft.open("wb") as target:
        write(data_set, target, progress)
    archives.discard_earlier(job)
    return DatasetResult(data_set.summary, data_set.fingerprint)


def write(data_set: DataSet, target: IO[bytes], progress: Progress) -> None:
    screening.screen(data_set.shown_cases, within(progress, 0, 0))
    data_set.write(target, Tools(outgoing.cut, _features), progress)


def _features(case: Case, spec: FeatureSpec, progress: Progress) -> Floats:
    return CaseFeatures(case, spec).features(progress)
