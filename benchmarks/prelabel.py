"""From files on disk to a stored timeline, with an empty feature cache, against other ways on the same video."""

import shutil
import time
from itertools import chain, pairwise
from pathlib import Path

import av
import numpy as np
import torch
from django.conf import settings
from sklearn.metrics.pairwise import paired_cosine_distances

from annotations.models import Project
from benchmarks import contenders
from benchmarks.corpus import ingest
from benchmarks.figures import Figure
from benchmarks.looping import encoded_again, looped_case
from benchmarks.programs import Cost, run_module, scopeline
from indexer.jobs.foreground import raise_if_failed, run_in_foreground
from indexer.jobs.kinds import Options
from indexer.prelabelling.jobs import PRELABEL
from indexer.prelabelling.versions import activate, require_model
from indexer.training.jobs import TRAIN, TrainingOptions
from inference.decoding.evidence import decode
from inference.devices import best_device, half_dtype
from inference.features.encoder import new_encoder
from inference.features.extraction import CROP_HEADROOM, load_features
from inference.features.field_of_view import FieldOfView
from inference.model import Model
from inference.recording import Floats
from inference.video.probing import SECOND, probe
from inference.video.sampling import sample_times

HELD_OUT = "chole-05"
ON_GPU = torch.cuda.is_available()
MAX_MEGABYTES = None if ON_GPU else 2048
FLAT = 1.25  # at ten times the length, the most that memory and the time for each hour may grow


def run(data: Path) -> list[Figure]:
    project, folder = ingest(data / "cholec80"), Path(settings.HOME.scratch, "video")
    _train(project, seed=0)
    folder.mkdir()
    full, small = data / "clips/full-frame-1080p.mp4", data / "clips/round-border-480p.mp4"
    # The clip has a keyframe every 0.7 s, which spares us most decoding. These two have one every 2 s and every 10 s.
    plain = encoded_again(full, folder / "no-b-frames.mp4", "bframes=0:keyint=50:scenecut=0")
    sparse = encoded_again(full, folder / "few-keyframes.mp4", "keyint=250:scenecut=0")
    figures, costs = [], {}
    for name, clip, parts, part_seconds in [
        ("1080p, 10 minutes", full, 3, 200),
        ("480p, 10 minutes", small, 3, 200),
        ("1080p without B-frames, 10 minutes", plain, 3, 200),
        ("1080p with few keyframes, 10 minutes", sparse, 3, 200),
        ("1080p, 1 hour", full, 6, 600),
    ]:
        videos = looped_case(clip, folder / name, parts=parts, part_seconds=part_seconds)
        costs[name] = scopeline("prelabel", folder / name, "--project", project.name)
        figures += _race(name, costs[name], videos, parts * part_seconds, has_targets=clip == full)

    hour = costs["1080p, 1 hour"]
    figures += _same_labels(
        project, data / "cholec80" / HELD_OUT, looped_case(full, folder / "a", parts=1, part_seconds=60)
    )
    figures += _relabelling(project, "1080p, 1 hour")
    looped_case(full, folder / "10 hours", parts=60, part_seconds=600)
    ten_hours = scopeline("prelabel", folder / "10 hours", "--project", project.name)
    shutil.rmtree(folder)
    return [
        *figures,
        Figure("Seconds for 1 hour", hour.seconds, 25 if ON_GPU else None),
        Figure("Seconds for each of 10 hours", ten_hours.seconds / 10, FLAT * hour.seconds),
        Figure("Peak MB for 1 hour", hour.peak_megabytes, MAX_MEGABYTES),
        Figure("Peak MB for 10 hours", ten_hours.peak_megabytes, MAX_MEGABYTES),
        Figure("Peak memory, 10 hours over 1 hour", ten_hours.peak_megabytes / hour.peak_megabytes, FLAT),
    ]


def _train(project: Project, seed: int) -> None:
    raise_if_failed(run_in_foreground(TRAIN, project, TrainingOptions(exclude=[HELD_OUT], seed=seed, fine_tune=False)))


def _race(name: str, ours: Cost, videos: list[Path], length: int, *, has_targets: bool) -> list[Figure]:
    seconds = {
        "Scopeline": ours.seconds,
        "the floor": run_module(contenders.__name__, "floor", *videos).seconds,
        "the competent way": run_module(contenders.__name__, "competent", *videos).seconds,
        "the paper's way": length * contenders.paper_pace(videos[0]),
    }
    if not ON_GPU and half_dtype(best_device()):  # which Scopeline then uses, and the others could
        seconds["the paper's way in 16 bits"] = length * contenders.paper_pace(videos[0], in_16_bits=True)
        if length <= 600:
            seconds["the competent way in 16 bits"] = run_module(contenders.__name__, "competent-16", *videos).seconds
    targets = {"the competent way": 3 if ON_GPU else 2.5, "the paper's way": 30} if has_targets else {}
    return [
        *(Figure(f"{name}: seconds of video per second, {way}", length / taken) for way, taken in seconds.items()),
        *(
            Figure(f"{name}: times faster than {way}", taken / ours.seconds, targets.get(way), higher_is_better=True)
            for way, taken in seconds.items()
            if way.startswith(("the competent way", "the paper's way"))
        ),
    ]


def _relabelling(project: Project, name: str) -> list[Figure]:
    """A new model on cached features: as a worker does it, and as a command, which must first import torch."""
    first = require_model(project)
    _train(project, seed=1)
    activate(project.model_versions.latest("number"), None)
    started = time.perf_counter()
    raise_if_failed(run_in_foreground(PRELABEL, project, Options(), case=project.cases.get(name=name)))
    in_worker = time.perf_counter() - started
    activate(first, None)
    return [
        Figure("Seconds to relabel 1 hour in a worker", in_worker, 2),
        Figure("Seconds to relabel 1 hour by command", scopeline("prelabel", name, "--project", project.name).seconds),
    ]


def _same_labels(project: Project, operation: Path, looped: list[Path]) -> list[Figure]:
    """The operation tries the 16-bit encoder. The clip has many keyframes, so it tries the choice of frames too."""
    model, figures = Model.load(require_model(project).folder), []
    for name, videos in {"a held-out operation": sorted(operation.glob("*.mp4")), "the 1080p clip": looped}.items():
        fast = [load_features(video, video.stem, model.spec, settings.HOME.scratch) for video in videos]
        plain = [_plain_features(video, model) for video in videos]
        both = np.concatenate(fast), np.concatenate(plain)
        one, other = (decode(model.predict(features)).labels for features in both)
        figures += [
            Figure(f"Labels that the fast and plain paths share on {name}", (one == other).mean(), 0.99, True),
            Figure(f"Distinct labels on {name}", len(np.unique(other))),
            Figure(f"Cosine between their features on {name}", 1 - paired_cosine_distances(*both).mean()),
        ]
    return figures


@torch.inference_mode()
def _plain_features(video: Path, model: Model) -> Floats:
    """Every frame decoded in order; the one at the very middle of each sample encoded in 32 bits."""
    spec, view, features = model.spec, FieldOfView(), list[Floats]()
    encoder, height = new_encoder(spec.encoder, spec.height, spec.width), CROP_HEADROOM * spec.height
    middles = sample_times(probe(video).duration_us, spec.interval_us)
    with av.open(video) as container:
        for frame, following in pairwise(chain(container.decode(video=0), [None])):
            assert frame
            until = np.searchsorted(middles, following.time * SECOND) if following else len(middles)
            if until > len(features):
                scale = min(height / frame.height, 1)
                small = frame.reformat(
                    round(scale * frame.width), round(scale * frame.height), "rgb24", interpolation="AREA"
                )
                images = view.crop([small.to_ndarray().astype(np.uint8)], encoder.height, encoder.width)
                features += [encoder(torch.from_numpy(images)).cpu().numpy()] * int(until - len(features))
    return np.concatenate(features)
