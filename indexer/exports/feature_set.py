"""Features, times and labels, for training elsewhere without the video.

Features can give away much of a picture, so those of samples that may not leave as video do not leave either.
"""

import hashlib
import io
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import PurePath
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray

from annotations import review
from annotations.errors import Refusal
from annotations.models import Case
from annotations.segments import SECOND, subtract
from annotations.taxonomy.lookup import Taxonomy
from indexer.exports.data_set import ALL_HIDDEN, DataSet, Tools, anonymous_name
from indexer.features.grid import SampleGrid
from indexer.models import Video
from indexer.prelabelling.versions import active_model, present_spec
from indexer.privacy.visibility import Visibility
from inference.features.spec import ENCODER_FOLDER
from inference.progress import Progress, within


@dataclass(frozen=True)
class Samples:
    """Those of a case that may leave."""

    kept: NDArray[np.bool_]  # among all its samples
    columns: dict[str, NDArray[Any]]
    videos: list[str]


@dataclass
class FeatureSet(DataSet):
    title = "Features"
    description = (
        "A NumPy file for each imported or approved case, with the encoder's features, times and labels. It carries "
        "no names, and what is out of body is left out."
    )
    button = "Export features"
    queue = "training"  # features that are not cached can take hours, which would hold up pre-labels

    def __post_init__(self) -> None:
        if self.timeline != "current":
            raise Refusal("Features come with the labels of imported and approved timelines only.")
        self._taxonomy, self._spec = Taxonomy(self.project), present_spec(self.project)
        with_video = set(Video.objects.filter(part__case__project=self.project).values_list("part__case", flat=True))
        chosen = [case for case in self.anonymous_cases() if self.case_names or case.trusted_revision_id]
        if self.case_names and (lacking := next((case for case in chosen if case.pk not in with_video), None)):
            raise Refusal(f"{lacking} has no video.")
        self._cases = [case for case in chosen if case.pk in with_video]

    @property
    def shown_cases(self) -> list[Case]:
        return self._cases

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr(self._description()).encode())
        for case, samples in self._samples.items():
            digest.update(repr((case.pk, samples.videos)).encode())
            digest.update(b"".join(column.tobytes() for column in samples.columns.values()))
        return digest.hexdigest()

    @property
    def disclosure(self) -> str:
        return ", ".join(f"the features of {case.name} as {anonymous_name(case)}" for case in self._written)

    @property
    def summary(self) -> str:
        kept = sum(int(samples.kept.sum()) for samples in self._samples.values())
        left_out = sum(len(samples.kept) for samples in self._samples.values()) - kept
        return (
            f"Cases: {len(self._written):,}. Samples: {kept:,}. Left out as out of body or near it, or not checked for "
            f"that: {left_out:,}."
        )

    def write(self, target: IO[bytes], tools: Tools, progress: Progress) -> None:
        if not self._cases:
            raise Refusal("No imported or approved timeline has its video.")
        if not self._written:
            raise Refusal(ALL_HIDDEN)
        with ZipFile(target, "w") as archive:
            archive.writestr(ZipInfo("dataset.json"), json.dumps(self._description(), indent=2))
            for index, case in enumerate(self._written):
                share = within(progress, index / len(self._written), (index + 1) / len(self._written))
                features, samples = tools.features(case, self._spec, share), self._samples[case]
                if len(features) != len(samples.kept):
                    raise Refusal(f"The video of {case} changed during the export. Export again.")
                np.savez(file := io.BytesIO(), allow_pickle=False, features=features[samples.kept], **samples.columns)
                archive.writestr(ZipInfo(f"{anonymous_name(case)}.npz"), file.getvalue())

    @cached_property
    def _written(self) -> list[Case]:
        return [case for case, samples in self._samples.items() if samples.kept.any()]

    @cached_property
    def _samples(self) -> dict[Case, Samples]:
        return {case: self._samples_of(case) for case in self._cases}

    def _samples_of(self, case: Case) -> Samples:
        case.refresh_from_db()  # screening may have taken a while
        visibility = Visibility(case, self._taxonomy)
        layout, playbacks = visibility.layout, visibility.playbacks
        grid = SampleGrid(
            {part: us for part, us in layout.durations.items() if part in playbacks}, self._spec.interval_us
        )
        kept = ~grid.mask(subtract(visibility.whole, visibility.cleared(visibility.whole)))
        offsets = np.array([layout.offsets[part] for part in grid.parts.tolist()])
        classes = {label: index for index, label in enumerate(self._taxonomy.labels)}
        columns = {
            "times": (offsets + (grid.starts + grid.ends) / 2) / SECOND,
            "labels": grid.rasterise(review.trusted_segments(case, self._taxonomy), classes).astype(np.int64),
        }
        videos = [playbacks[part].video.sha256 for part in grid.durations]
        return Samples(kept, {name: column[kept] for name, column in columns.items()}, videos)

    def _description(self) -> dict[str, Any]:
        name = PurePath(self._spec.encoder).name  # a folder's path means nothing elsewhere
        encoder = f"fine-tuned in {active_model(self.project)}" if name == ENCODER_FOLDER else name
        spec = asdict(self._spec) | {"encoder": encoder}
        return {"labels": [str(label) for label in self._taxonomy.labels.values()], **spec}
