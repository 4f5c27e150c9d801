"""Takes a deleted case's name, which is often a patient's number, out of the records that outlive it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotations.models import Case, Part
from indexer.ingest.jobs import DRY_RUN, INGEST
from indexer.label_studio_sync.jobs import PULL, PUSH
from indexer.models import Job, ModelVersion
from indexer.models.forecasts import ForecastModule
from indexer.storage import files
from inference.model_folder import DESCRIPTION_FILE

STAND_IN = "A deleted case"
# These name cases and their files anywhere. Other jobs, and models, only list cases under a few keys.
_TRANSFERS = (INGEST.name, DRY_RUN.name, PULL.name, PUSH.name)
_CASE_LISTS = ("cases", "exclude")


def erase_from_files(case: Case) -> None:
    """Not for use in a transaction."""
    names = _Names(case)
    for model in _scored_on(case, names):
        _rename_in(model.folder / DESCRIPTION_FILE, names)


def erase_from_rows(case: Case) -> None:
    """To be called before the case is deleted. Scores stay, so that a model's mean is still that of its rows."""
    project, names = case.project, _Names(case)
    for job in project.jobs.filter(case=None).exclude(state__in=Job.UNFINISHED).defer("curves").iterator():
        clean = names.pruned if job.kind in _TRANSFERS else names.renamed
        before = job.options, job.result, job.message
        after = clean(job.options), clean(job.result), names.pattern.sub("…", job.message)
        if after != before:
            job.options, job.result, job.message = after
            job.save(update_fields=["options", "result", "message"])
    for model in _scored_on(case, names):
        model.scores = names.renamed(model.scores)
        model.save(update_fields=["scores"])


class _Names:
    def __init__(self, case: Case) -> None:
        self._name, parts = case.name, set(case.parts.values_list("name", flat=True))
        # A recorder may give every operation a VID001.mp4, which names nobody.
        common = Part.objects.filter(case__project=case.project, name__in=parts).exclude(case=case)
        own = sorted({case.name} | parts - set(common.values_list("name", flat=True)), key=len, reverse=True)
        self.pattern = re.compile(rf"(?<![^\W_])({'|'.join(map(re.escape, own))})(?![^\W_])")

    def pruned(self, record: dict[str, Any]) -> dict[str, Any]:
        """With all its fields, but without the items in them that mention the case."""
        return {key: self._without(value) for key, value in record.items()}

    def renamed(self, value: Any, key: str = "") -> Any:
        """With a stand-in wherever it lists the case."""
        if isinstance(value, list):
            return [self.renamed(each, key) for each in value]
        if isinstance(value, dict):
            return {inner: self.renamed(each, key if inner == "name" else inner) for inner, each in value.items()}
        return STAND_IN if key in _CASE_LISTS and value == self._name else value

    def _without(self, value: Any) -> Any:
        if isinstance(value, list):
            return [each for each in value if not self._mentions(each)]
        if isinstance(value, dict):
            return {key: each for key, each in self.pruned(value).items() if not self._mentions(key)}
        return "" if self._mentions(value) else value

    def _mentions(self, value: Any) -> bool:
        return any(map(self.pattern.search, _texts(value)))


def _scored_on(case: Case, names: _Names) -> list[ModelVersion | ForecastModule]:
    project = case.project
    models: list[ModelVersion | ForecastModule] = [
        *project.model_versions.all(),
        *project.forecasters.all(),
        *project.preview_generators.all(),
    ]
    return [model for model in models if names.renamed(model.scores) != model.scores]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _rename_in(file: Path, names: _Names) -> None:
    if files.fetch(file).exists():
        description = names.renamed(json.loads(file.read_text()))
        with files.writing(file) as draft:
            draft.write_text(json.dumps(description, indent=2))
