"""How well range events are found on real video: Cholec80's seven instruments, with each case held out in turn."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from django.conf import settings

from annotations.models import Project
from benchmarks.figures import Figure
from indexer.features.event_set import event_set
from indexer.ingest.choices import Choices
from indexer.ingest.jobs import INGEST, ImportOptions
from indexer.jobs.foreground import raise_if_failed, run_in_foreground
from inference.events.scores import TypeScores
from inference.events.training import EventRecipe
from inference.features.spec import FeatureSpec
from inference.progress import silent

TABLE_FRAME_RATE = 25


def run(data: Path) -> list[Figure]:
    spec = FeatureSpec()
    reviewed = event_set(ingest_with_tool_tables(data), spec, silent)
    recipe = EventRecipe([each.name for each in reviewed.types], spec)
    return figures(recipe.cross_validate(reviewed.cases, folds=len(reviewed.cases)))


def ingest_with_tool_tables(data: Path) -> Project:
    folder = settings.HOME.scratch / "cholec80"
    for case in (data / "cholec80").iterdir():
        (copy := folder / case.name).mkdir(parents=True)
        for file in [*case.iterdir(), data / "other-labels" / f"video{case.name.removeprefix('chole-')}-tool.txt"]:
            shutil.copyfile(file, copy / file.name)
    project = Project.objects.create(name="Instruments")
    options = ImportOptions(paths=[str(folder)], choices=Choices(frame_rate=TABLE_FRAME_RATE))
    raise_if_failed(run_in_foreground(INGEST, project, options))
    return project


def figures(types: Sequence[TypeScores]) -> list[Figure]:
    found = [Figure("Mean average precision", _mean(types, "average_precision"), 0.80, higher_is_better=True)]
    found += [
        Figure(f"Mean {name}", _mean(types, name)) for name in ("prevalence", "recall", "precision", "confidence")
    ]
    for each in types:
        found += [
            Figure(f"{each['name']}: {name}", _mean([each], name)) for name in ("average_precision", "prevalence")
        ]
    return found


def _mean(types: Sequence[Mapping[str, Any]], name: str) -> float:
    """A type of which nothing was marked has no precision, and counts as 0."""
    return fmean(each[name] or 0 for each in types)
