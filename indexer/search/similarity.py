"""Moments in other cases that look like a given one, from the features that the models have cached."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from annotations.errors import Refusal
from annotations.models import Case, Project
from annotations.segments import SECOND, Span
from annotations.taxonomy.lookup import Taxonomy
from indexer.library.clips import Card, spans_between
from indexer.library.index import table_of
from indexer.library.label_table import Ints, LabelTable
from indexer.library.runs import STRIDE
from indexer.library.timeline_table import TimelineTable
from indexer.models import Job, Video
from indexer.prelabelling.jobs import READ
from indexer.prelabelling.versions import present_spec
from indexer.privacy.visibility import MARGIN_US
from indexer.storage import files
from inference.features.spec import FeatureSpec

WINDOW_US = 10 * SECOND
RESULTS = 24
PER_CASE = 3
APART = 6  # windows between two results from one case

Vectors = NDArray[np.float32]
Videos = tuple[tuple[int, str], ...]  # a case's parts, each with the hash of its video


@dataclass(frozen=True)
class Moments:
    """A case's windows as unit vectors, in eight bits so that hundreds of hours fit in memory."""

    vectors: NDArray[np.int8]
    scales: Vectors
    parts: Ints
    starts: Ints

    def similarity(self, query: Vectors) -> Vectors:
        return self.vectors.astype(np.float32) @ query * self.scales


@dataclass(frozen=True)
class Similar:
    cards: list[Card]
    searched: int
    unseen: int  # other cases with video that the active model has not read


_loaded: dict[int, dict[tuple[FeatureSpec, Videos], Moments]] = {}


def more_like(case: Case, start_us: int, end_us: int) -> Similar:
    spec, videos = present_spec(case.project), _videos(case.project)
    spans, library = spans_between(case.layout(), start_us, end_us), _library(case.project, spec, videos)
    if case.pk not in library or not len(samples := _samples(spans, dict(videos[case.pk]), spec)):
        raise Refusal(_why_unread(case))
    query = _unit(samples.mean(axis=0))
    own = {sha256 for _, sha256 in videos[case.pk]}
    scores = {
        pk: moments.similarity(query)
        for pk, moments in library.items()
        if own.isdisjoint(sha256 for _, sha256 in videos[pk])
    }
    # With some to spare, for those whose best moments are out of body.
    best = sorted(scores, key=lambda pk: -scores[pk].max())[: 2 * RESULTS]
    cases = case.project.cases.in_bulk(best)
    table = table_of(cases.values(), LabelTable(Taxonomy(case.project)))
    found = [each for pk in cases for each in _best_moments(cases[pk], library[pk], scores[pk], table)]
    found.sort(key=lambda each: -each[0])
    return Similar([card for _, card in found[:RESULTS]], len(scores), len(videos) - len(library))


def _best_moments(case: Case, moments: Moments, scores: Vectors, table: TimelineTable) -> list[tuple[float, Card]]:
    row = table.row(case.pk)
    starts, inside = table.place(moments.parts, moments.starts)
    starts, segments = starts % STRIDE, table.segments.of_row(row)
    hidden = segments[table.labels.flags["out_of_body"][segments.label]]
    begun = np.searchsorted(hidden.start - MARGIN_US, starts + WINDOW_US)
    scores = np.where(inside & (begun == np.searchsorted(hidden.end + MARGIN_US, starts, "right")), scores, -np.inf)
    found = []
    for _ in range(PER_CASE):
        if np.isinf(score := float(scores[window := int(scores.argmax())])):
            break
        scores[max(0, window - APART) : window + APART + 1] = -np.inf
        start = int(starts[window])
        end = min(start + WINDOW_US, int(table.duration_us[row]))
        title, checked = table.describe(row, start, end)
        found.append((score, Card(case.pk, str(case), start, end, title, checked, f"Similarity {score:.2f}")))
    return found


def _why_unread(case: Case) -> str:
    if case.project.jobs.filter(kind=READ.name, state__in=Job.UNFINISHED).exists():
        return f"The active model has yet to read this part of {case}. The case list shows any job that is under way."
    return (
        f"No model has read this part of {case} yet, or it has no video. A case is read when it is pre-labelled "
        "or trained on, and every case is when an admin presses “Pre-label untouched cases again”."
    )


def _videos(project: Project) -> dict[int, Videos]:
    found = defaultdict(list)
    rows = Video.objects.filter(part__case__project=project).order_by("part__position")
    for case, part, sha256 in rows.values_list("part__case", "part", "sha256"):
        found[case].append((part, sha256))
    return {case: tuple(videos) for case, videos in found.items()}


def _library(project: Project, spec: FeatureSpec, videos: dict[int, Videos]) -> dict[int, Moments]:
    """The cases whose features are all there. They stay in memory between requests."""
    before = _loaded.get(project.pk, {})
    unread = (sha256 for own in videos.values() if (spec, own) not in before for _, sha256 in own)
    cached = files.existing(_features_file(sha256, spec) for sha256 in unread)
    found = {
        pk: before.get((spec, own)) or _moments(own, spec)
        for pk, own in videos.items()
        if (spec, own) in before or all(_features_file(sha256, spec) in cached for _, sha256 in own)
    }
    _loaded[project.pk] = {(spec, videos[pk]): moments for pk, moments in found.items()}
    return found


def _moments(videos: Videos, spec: FeatureSpec) -> Moments:
    windows, step = [_windows(sha256, spec) for _, sha256 in videos], _samples_per_window(spec) * spec.interval_us
    vectors = _unit(np.concatenate(windows, dtype=np.float32))
    scales = np.abs(vectors).max(axis=1).clip(min=1e-9) / 127
    return Moments(
        vectors=np.rint(vectors / scales[:, None]).astype(np.int8),
        scales=scales,
        parts=np.repeat([part for part, _ in videos], [len(each) for each in windows]),
        starts=np.concatenate([np.arange(len(each)) * step for each in windows]),
    )


def _windows(sha256: str, spec: FeatureSpec) -> NDArray[np.float16]:
    """A video's features, averaged over each window. They are kept beside the features, and deleted with them."""
    source = _features_file(sha256, spec)
    file = source.with_suffix(".windows.npy")
    if not files.exists(file):
        features = np.load(files.fetch(source)).astype(np.float32)
        firsts = np.arange(0, len(features), _samples_per_window(spec))
        means = np.add.reduceat(features, firsts) / np.diff(firsts, append=len(features))[:, None]
        with files.writing(file) as draft:
            np.save(draft, means.astype(np.float16))
    return np.asarray(np.load(files.fetch(file)), dtype=np.float16)


def _samples(spans: list[Span], hashes: dict[int, str], spec: FeatureSpec) -> Vectors:
    step = spec.interval_us
    found = [
        np.load(files.fetch(file), mmap_mode="r")[span.start_us // step : -(-span.end_us // step)]
        for span in spans
        if span.part in hashes
        for file in [_features_file(hashes[span.part], spec)]
    ]
    return np.concatenate(found or [[]], dtype=np.float32)


def _features_file(sha256: str, spec: FeatureSpec) -> Path:
    return spec.cache_file(settings.HOME.features, sha256)


def _samples_per_window(spec: FeatureSpec) -> int:
    return max(1, round(WINDOW_US / spec.interval_us))


def _unit(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9)
    return unit
