"""Forecasts for every second of a case, kept on disk under a key of everything that they depend on."""

import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
from django.conf import settings

from annotations.errors import Refusal
from annotations.models import Case
from indexer.forecasting import choosing, outlook
from indexer.forecasting.seconds import CaseSeconds
from indexer.models import Forecaster
from indexer.storage import files
from inference.forecast.surprise import Surprise, surprises
from inference.recording import UNLABELLED

# Raise this with any change to `WholeCase` or to how it is computed, so that old files are not used.
FORMAT_VERSION = 1


class WholeCase(msgspec.Struct):
    """The long lists have one entry for each whole second of case time."""

    revision: int
    forecaster: outlook.Attribution
    horizons: list[int]
    labels: list[int | None]
    by_person: list[bool]
    # For each horizon: the chance of a change, then each likely label and its chance. Chances are in thousandths.
    forecasts: list[list[list[int]] | None]
    surprises: list[Surprise]
    notice: str = outlook.NOTICE


def whole_case_json(case: Case) -> bytes:
    """A `WholeCase` for the current revision. It is computed if need be, so it cannot be stale."""
    seconds = choosing.current_seconds(case)
    forecaster = choosing.instant_forecaster(seconds)
    depends_on = [
        *(FORMAT_VERSION, forecaster.uuid, seconds.revision.pk, case.status, seconds.taxonomy.merged),
        *(seconds.layout.durations, [video.sha256 for video in seconds.videos]),
    ]
    key = hashlib.sha256(msgspec.json.encode(depends_on)).hexdigest()[:32]
    file = cache_folder(case) / f"{key}.json"
    with suppress(FileNotFoundError):
        return files.fetch(file).read_bytes()
    content = msgspec.json.encode(_compute(seconds, forecaster))
    files.delete(*files.listing(file.parent).keys() - {file})
    with files.writing(file) as temporary:
        temporary.write_bytes(content)
    return content


def cache_folder(case: Case) -> Path:
    return Path(settings.HOME.root, "forecasts", str(case.pk))


def prepare(case: Case) -> None:
    """Computes them ahead, so that they are there when the case is opened."""
    with suppress(Refusal):  # whoever opens the case is told why there are none
        whole_case_json(case)


def _compute(seconds: CaseSeconds, forecaster: Forecaster) -> WholeCase:
    model = choosing.load_compact(forecaster.folder)
    recording = seconds.recording(forecaster.label_ids, choosing.spec_of(forecaster))
    moments = np.flatnonzero(recording.labels != UNLABELLED)
    label_ids, chances = outlook.by_label(model.forecast(recording, moments), forecaster, seconds.taxonomy)
    states = np.searchsorted(label_ids, seconds.label_ids[moments])

    likely = outlook.likeliest(chances)
    rows = np.empty((*likely.shape[:2], 1 + 2 * likely.shape[2]), int)
    rows[..., 0] = np.rint(1000 * (1 - chances[np.arange(len(moments)), :, states]))
    rows[..., 1::2], rows[..., 2::2] = label_ids[likely], np.rint(1000 * np.take_along_axis(chances, likely, axis=-1))
    by_second = dict(zip(moments.tolist(), rows.tolist(), strict=True))
    return WholeCase(
        revision=seconds.revision.pk,
        forecaster=outlook.source(forecaster, seconds.case),
        horizons=list(model.schedule.horizons),
        labels=[None if label_id == UNLABELLED else label_id for label_id in seconds.label_ids.tolist()],
        by_person=outlook.by_person(seconds).tolist(),
        forecasts=[by_second.get(second) for second in range(seconds.count)],
        surprises=surprises(moments, states, chances[:, 0]),
    )
