"""A case's causal pre-label: what a model made of the video at each moment, before it had seen any more."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

import msgspec
import numpy as np
from django.conf import settings
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from annotations import timelines
from annotations.errors import Refusal
from annotations.models import Case, User
from annotations.segments import Span
from indexer.features.grid import SampleGrid
from indexer.features.label_classes import classes_by_label
from indexer.forecasting.part_features import samples_seen
from indexer.forecasting.seconds import CaseSeconds
from indexer.jobs.kinds import JobKind, Options
from indexer.jobs.queue import enqueue
from indexer.jobs.repeats import never
from indexer.models import Job, ModelVersion, Video
from indexer.storage import files
from inference.decoding.evidence import Decoding
from inference.recording import UNLABELLED, Floats, Labels

Parts = list[tuple[int, int, str | None]]  # in order: the id, the length and the hash of the video


class ReplayResult(msgspec.Struct):
    model: int  # its number


REPLAY = JobKind(
    name="replay",
    title="Label as it looked then",
    queue="gpu",
    options=Options,
    result=ReplayResult,
    handler="indexer.prelabelling.predicting.replay_case",
    answers_repeat=never,
    clean_up=("indexer.prelabelling.replay_backlog.after_replay",),
)


class Source(msgspec.Struct):
    """What a causal pre-label was made from."""

    key: str  # differs each time that one is made
    parts: Parts
    sampled: dict[int, int]  # the `SampleGrid`, with the next
    interval_us: int
    model: int
    label_ids: list[int]  # of the candidates
    learned_from_case: bool


class CausalSeconds:
    """One entry for each whole second of case time, as in `CaseSeconds`."""

    def __init__(self, seconds: CaseSeconds, source: Source, arrays: Any) -> None:
        self.key, self.learned_from_case = source.key, source.learned_from_case
        self._source, self._arrays, self._taxonomy = source, arrays, seconds.taxonomy
        self._rows = rows_at_seconds(seconds, SampleGrid(source.sampled, source.interval_us))
        self._labels = np.where(self._rows == UNLABELLED, UNLABELLED, arrays.get_tensor("labels")[self._rows])
        today = map(self._taxonomy.resolve, source.label_ids)
        self._candidates = np.array([each if each in self._taxonomy.labels else UNLABELLED for each in today])
        self.label_ids = self._through(self._candidates)

    @cached_property
    def model(self) -> ModelVersion:
        return ModelVersion.with_deleted.get(pk=self._source.model)

    def classes(self, label_ids: Sequence[int]) -> Labels:
        """Each second's place among these labels."""
        return self._through(self._places(label_ids))

    def belief(self, label_ids: Sequence[int], moments: Labels) -> Floats:
        """[N, K]: how likely each of these labels was, given that it was one of them."""
        belief = (self._posterior(moments) + 1e-7) @ (self._places(label_ids)[:, None] == np.arange(len(label_ids)))
        return np.asarray(belief / belief.sum(axis=1, keepdims=True).clip(min=1e-12))

    def confidence(self, moments: Labels) -> Floats:
        """The chance that each of these seconds has the right label."""
        is_chosen = self._candidates == self.label_ids[moments, None]
        return np.asarray(self._posterior(moments).sum(axis=1, where=is_chosen).clip(max=1))

    def _places(self, label_ids: Sequence[int]) -> Labels:
        classes = classes_by_label(label_ids, self._taxonomy)
        return np.array([classes.get(each, UNLABELLED) for each in self._candidates.tolist()])

    def _through(self, by_candidate: Labels) -> Labels:
        return np.where(self._labels == UNLABELLED, UNLABELLED, by_candidate[self._labels])

    def _posterior(self, moments: Labels) -> Floats:
        """Only the stretch that they lie in is read."""
        rows = self._rows[moments].clip(min=0)
        first, last = (int(rows.min()), int(rows.max())) if len(rows) else (0, 0)
        return np.asarray(self._arrays.get_slice("posterior")[first : last + 1][rows - first], np.float32)


def rows_at_seconds(seconds: CaseSeconds, grid: SampleGrid) -> Labels:
    """How many samples had been seen by each second, which is its row in a causal decoding. Without video, none."""
    rows = np.full(seconds.count, UNLABELLED)
    for part, samples in grid.slices.items():
        own = seconds.within(Span(part, 0, grid.durations[part]))
        seen = samples_seen(np.arange(own.start, own.stop), seconds.layout.offsets[part], grid.interval_us)
        rows[own] = samples.start + seen
    return rows


def file_of(case: Case) -> Path:
    return Path(settings.HOME.root, "forecasts", "causal", f"{case.pk}.safetensors")


def parts_of(case: Case) -> Parts:
    return list(case.parts.order_by("position").values_list("pk", "duration_us", "video__sha256"))


def stored(seconds: CaseSeconds) -> CausalSeconds | None:
    """None unless one has been made from the parts that the case has now."""
    found = _opened(seconds.case)
    return CausalSeconds(seconds, *found) if found else None


def is_made_by(case: Case, version: ModelVersion) -> bool:
    return bool((found := _opened(case)) and found[0].model == version.pk)


def _opened(case: Case) -> tuple[Source, Any] | None:
    try:
        arrays: Any = safe_open(files.fetch(file_of(case)), "np")
        source = msgspec.json.decode(arrays.metadata()["source"], type=Source)
    except (FileNotFoundError, SafetensorError, msgspec.DecodeError):
        return None
    return (source, arrays) if source.parts == parts_of(case) else None


def store(case: Case, parts: Parts, version: ModelVersion, grid: SampleGrid, decoding: Decoding) -> None:
    """`parts` are those that the case had when the work began. If they have changed since, nothing is kept."""
    source = Source(
        key=uuid4().hex,
        parts=parts,
        sampled=dict(grid.durations),
        interval_us=grid.interval_us,
        model=version.pk,
        label_ids=[version.label_ids[path] for path in decoding.paths],
        learned_from_case=any(sha256 in version.video_hashes for _, _, sha256 in parts),
    )
    labels, posterior = decoding.labels.astype(np.int32), decoding.posterior.astype(np.float16, "C")
    with files.writing(file_of(case)) as draft:
        save_file({"labels": labels, "posterior": posterior}, draft, {"source": msgspec.json.encode(source).decode()})
    if parts != parts_of(case):
        files.delete(file_of(case))


def obstacle(case: Case) -> str | None:
    """Why none can be made, if that is so."""
    if timelines.withholds_prelabel(case):
        return "This case is being read blind without a pre-label, so no model may label it yet."
    if not Video.objects.filter(part__case=case).exists():
        return f"{case} has no video for a model to look at."
    if not case.project.model_versions.filter(active=True).exists():
        return f"{case.project} has no active model to look at the video."
    return None


def request(case: Case, user: User | None) -> Job:
    if reason := obstacle(case):
        raise Refusal(reason)
    return enqueue(REPLAY, case.project, Options(), case=case, user=user)
