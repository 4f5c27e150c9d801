"""What guidance knows of a case before anyone has looked: its pre-label's evidence, and its cached features."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.conf import settings

from annotations.errors import Refusal
from annotations.models import Case
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.grid import SampleGrid
from indexer.models import Prelabel, Video
from indexer.prelabelling.prelabels import Classes
from indexer.prelabelling.versions import present_spec
from indexer.storage import files
from inference.decoding.evidence import Evidence
from inference.errors import InferenceError
from inference.features.spec import FeatureSpec
from inference.guidance import sections
from inference.guidance.basis import Basis
from inference.guidance.looks import looks_of, picture_changes
from inference.guidance.sections import Section
from inference.recording import Floats, LabelPath


@dataclass(frozen=True)
class FeatureFiles:
    """Enough to read a case's features onto a grid, in a form that can be the key of a cache."""

    parts: tuple[tuple[Path, int], ...]  # with their durations
    their_interval_us: int
    interval_us: int


def grid_of(case: Case, prelabel: Prelabel | None) -> SampleGrid:
    if prelabel:
        return SampleGrid(dict(prelabel.parts), prelabel.interval_us)
    if not (durations := case.layout().durations):
        raise Refusal(f"{case} has no parts, so there is nothing to ask about.")
    return SampleGrid(durations, case.project.sampling_interval_us)


def feature_files(case: Case, grid: SampleGrid) -> FeatureFiles | None:
    """Screening for privacy leaves the default features in the cache, so a project with no model has them too."""
    hashes = dict(Video.objects.filter(part__case=case).values_list("part", "sha256"))
    if not hashes.keys() >= grid.durations.keys():
        return None
    for spec in dict.fromkeys([present_spec(case.project), FeatureSpec()]):
        wanted = [spec.cache_file(settings.HOME.features, hashes[part]) for part in grid.durations]
        if files.existing(wanted).issuperset(wanted):
            parts = tuple(zip(wanted, grid.durations.values(), strict=True))
            return FeatureFiles(parts, spec.interval_us, grid.interval_us)
    return None


def model_sections(
    prelabel: Prelabel, taxonomy: Taxonomy, features: FeatureFiles | None
) -> tuple[list[Section], Classes, int]:
    """With the candidates' labels, and the number of the evidence's levels."""
    evidence = _evidence(prelabel.evidence_file)
    classes, last = Classes(prelabel.model, evidence, taxonomy), len(evidence.levels) - 1
    # Labels may have been moved since, and some models have one level whatever the taxonomy has.
    padded = ([*taxonomy.labels[label].path, *[""] * last] for label in classes.label_ids.tolist())
    paths = tuple((*path[:last], ".".join(filter(None, path[last:]))) for path in padded)
    return _sections(prelabel.evidence_file, paths, features), classes, last + 1


@lru_cache(maxsize=8)
def proposed(features: FeatureFiles | None) -> list[int]:
    """The samples at which the picture changes."""
    return [] if (own := looks(features)) is None else picture_changes(own).tolist()


# These files hardly change, and one person asks about the same case many times a minute.
@lru_cache(maxsize=8)
def looks(features: FeatureFiles | None) -> Floats | None:
    if features is None:
        return None
    step, rows = features.interval_us, []
    for file, duration_us in features.parts:
        middles = np.arange(0, duration_us, step) + step // 2
        rows.append(np.load(files.fetch(file)).take(middles // features.their_interval_us, axis=0, mode="clip"))
    return looks_of(np.concatenate(rows))


@lru_cache(maxsize=8)
def blank_sections(samples: int, given: int, features: FeatureFiles | None) -> list[Section]:
    return sections.without_model(samples, given, looks(features))


@lru_cache(maxsize=8)
def _sections(file: Path, paths: tuple[LabelPath, ...], features: FeatureFiles | None) -> list[Section]:
    return sections.with_model(Basis(_evidence(file), paths, looks(features)))


@lru_cache(maxsize=8)
def _evidence(file: Path) -> Evidence:
    try:
        return Evidence.load(files.fetch(file))
    except InferenceError as error:
        raise Refusal(str(error)) from error
