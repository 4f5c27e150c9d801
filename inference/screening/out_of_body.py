"""Finding when the scope is outside the patient, from the frames and features that pre-labelling needs anyway."""

from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.features.extraction import load_features
from inference.features.spec import FeatureSpec
from inference.features.views import CROP_HEADROOM
from inference.progress import Progress, silent, within
from inference.recording import Floats
from inference.screening import scene
from inference.screening.asking import odds_of_frames, outside_runs
from inference.screening.findings import VERSION, Findings, Stretch, findings_file
from inference.screening.odds import DOUBTFUL, confidence
from inference.screening.sketches import Sketches, sketch_of
from inference.video.probing import index_packets
from inference.video.sampling import OnFrame, SampledFrame, sample_frames

__all__ = ["VERSION", "Findings", "Stretch", "find_out_of_body", "findings_file"]

SPEC = FeatureSpec()  # whatever a project's model reads, since `REACH` holds for these features only


def find_out_of_body(
    video: Path,
    content_hash: str,
    cache_dir: Path,
    progress: Progress = silent,
    on_frame: OnFrame | None = None,
    *,
    with_patches: bool = False,
) -> Findings:
    """Decodes the video once, and leaves its features and the findings in the cache. `on_frame` sees every sample."""
    frames = SeenFrames()

    def see(frame: SampledFrame) -> None:
        frames.add(frame)
        if on_frame:
            on_frame(frame)

    looking = within(progress, 0, 0.9)
    features = load_features(video, content_hash, SPEC, cache_dir, looking, see, with_patches=with_patches)
    index = index_packets(video)
    if not frames.samples:  # the features were in the cache
        with closing(sample_frames(video, index, SPEC.interval_us, CROP_HEADROOM * SPEC.height)) as sampled:
            for frame in sampled:
                looking(frame.time_us / index.duration_us, f"Looking at {video.name}")
                see(frame)
    findings = frames.findings(features, index.duration_us, within(progress, 0.9, 1))
    findings.save(findings_file(cache_dir, content_hash))
    return findings


class SeenFrames:
    """Keeps a small JPEG of each frame in memory, since it is not yet known which will be asked about."""

    def __init__(self) -> None:
        self.samples: list[int] = []
        self._times_us: list[int] = []
        self._views: list[NDArray[np.uint8]] = []
        self._sketches: list[Sketches] = []

    def add(self, frame: SampledFrame) -> None:
        self.samples.append(frame.samples)
        self._times_us.append(frame.time_us)
        self._views.append(cv2.imencode(".jpg", scene.view_of(frame.image), [cv2.IMWRITE_JPEG_QUALITY, 90])[1])
        self._sketches.append(sketch_of(frame.image))

    def findings(self, features: Floats, duration_us: int, progress: Progress) -> Findings:
        edges = np.cumsum([0, *self.samples])
        furthest = 0.0

        def ask(numbers: NDArray[np.intp]) -> Floats:
            nonlocal furthest
            answers = []
            for batch in np.array_split(numbers, -(-len(numbers) // scene.VIEWS_PER_BATCH)):
                progress(furthest := max(furthest, batch[0] / len(self.samples)), "Looking for out-of-body video")
                views = [cv2.imdecode(self._views[number], cv2.IMREAD_COLOR) for number in batch]
                answers.append(scene.odds_outside(np.array(views)))
            return np.concatenate(answers)

        odds = odds_of_frames(features[edges[:-1]], ask)
        edges_us = np.minimum(edges * SPEC.interval_us, duration_us).tolist()
        stretches = [
            Stretch(edges_us[start], edges_us[end], confidence(odds[start:end].max()))
            for start, end in outside_runs(odds)
        ]
        inside = odds < DOUBTFUL
        return Findings(stretches, np.array(self._times_us)[inside], np.array(self._sketches)[inside])
