"""A case's surprises. They are kept block by block, so that an edit costs two blocks' work however long the case is."""

import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
from django.conf import settings

from annotations.models import Case
from indexer.forecasting.instant import InstantForecasts
from indexer.forecasting.outlook import by_label
from indexer.forecasting.seconds import CaseSeconds
from indexer.storage import files
from inference.forecast.surprise import surprises
from inference.recording import Labels

# Raise this with any change to how they are computed, so that old files are not used.
FORMAT_VERSION = 2
BLOCK_SECONDS = 1800
# Up to this size it is quick enough to redo all the blocks after an edit.
SMALL_CASE_SECONDS, SMALL_CASE_CHANGES = 6 * 3600, 1500


class Surprise(msgspec.Struct):
    second: int  # the first with the new label
    probability: float
    label: int


def cache_folder(case: Case) -> Path:
    return Path(settings.HOME.root, "forecasts", str(case.pk))


def surprises_of(forecasts: InstantForecasts) -> list[Surprise]:
    """A block's are found again when a label or event before its end changes. A large case looks back one block."""
    seconds, file = forecasts.seconds, cache_folder(forecasts.seconds.case) / "surprises.json"
    kept: dict[str, list[Surprise]] = {}
    with suppress(FileNotFoundError, msgspec.DecodeError):
        kept = msgspec.json.decode(files.fetch(file).read_bytes(), type=dict[str, list[Surprise]])
    parts = seconds.layout.durations, [video.sha256 for video in seconds.videos]
    features = [part.written_ns for part in forecasts.parts]
    depends_on = msgspec.json.encode(
        [FORMAT_VERSION, forecasts.forecaster.uuid, seconds.taxonomy.merged, parts, features]
    )
    moments = forecasts.moments(0, seconds.count)
    last = np.flatnonzero(np.diff(seconds.label_ids[moments]))
    changes = np.column_stack([moments[last], moments[last + 1], seconds.label_ids[moments[last + 1]]])
    is_small = seconds.count <= SMALL_CASE_SECONDS and len(changes) <= SMALL_CASE_CHANGES
    blocks = {}
    for start in range(0, seconds.count, BLOCK_SECONDS):
        own = changes[slice(*np.searchsorted(changes[:, 0], [start, start + BLOCK_SECONDS]))]
        past = _fingerprint(seconds, 0 if is_small else max(start - BLOCK_SECONDS, 0), start + BLOCK_SECONDS)
        key = hashlib.sha256(depends_on + own.tobytes() + past).hexdigest()[:32]
        blocks[key] = kept[key] if key in kept else _find(forecasts, *own.T)
    if blocks.keys() != kept.keys():
        files.delete(*files.listing(file.parent).keys() - {file})
        with files.writing(file) as temporary:
            temporary.write_bytes(msgspec.json.encode(blocks))
    return [surprise for found in blocks.values() for surprise in found]


def _fingerprint(seconds: CaseSeconds, start: int, end: int) -> bytes:
    """The labels and events between these seconds."""
    events = {kind: at[slice(*np.searchsorted(at, [start, end]))] for kind, at in sorted(seconds.events.items())}
    marked = (np.append([-kind], at).tobytes() for kind, at in events.items() if len(at))
    return seconds.label_ids[start:end].tobytes() + b"".join(marked)


def _find(forecasts: InstantForecasts, before: Labels, after: Labels, new_labels: Labels) -> list[Surprise]:
    """Among the changes from each second in `before` to its partner in `after`."""
    if not len(before):
        return []
    nearest = forecasts.forecast(before, first_horizon_only=True)[:, 0]
    label_ids, chances = by_label(nearest, forecasts.forecaster, forecasts.seconds.taxonomy)
    old, new = (np.searchsorted(label_ids, each) for each in (forecasts.seconds.label_ids[before], new_labels))
    found = surprises(old, new, chances)
    return [Surprise(int(after[change]), chance, int(new_labels[change])) for change, chance in found.items()]
