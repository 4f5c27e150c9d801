"""Finding when the scope is outside the patient, from keyframes first, and with the features that are at hand."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inference.errors import VideoError
from inference.features.cache import CacheEntry
from inference.features.extraction import encode_frames, load_features
from inference.features.skimming import store_rough
from inference.features.spec import FeatureSpec
from inference.features.views import frames_to_view
from inference.progress import Progress, shares, silent
from inference.recording import Floats
from inference.screening.asking import outside_runs
from inference.screening.findings import VERSION, Findings, Stretch, findings_file
from inference.screening.looks import first_looks, needs_own_look
from inference.screening.odds import DOUBTFUL, confidence
from inference.screening.seen_frames import SeenFrames
from inference.video.probing import index_packets
from inference.video.sampling import OnFrame, SampledFrame, Times, frame_times, moments_shown

__all__ = ["VERSION", "Findings", "Stretch", "find_out_of_body", "findings_file"]

SPEC = FeatureSpec()  # whatever a project's model reads, since `REACH` holds for these features only


def find_out_of_body(
    video: Path,
    content_hash: str,
    cache_dir: Path,
    progress: Progress = silent,
    on_frame: OnFrame | None = None,
    *,
    exact: bool = False,
    with_patches: bool = False,
) -> Findings:
    """Leaves the findings in the cache, and features too if it had none. `on_frame` sees a frame for every sample.

    With `exact`, that is each sample's own frame, so that one pass also makes exact features.
    """
    looking, asking, looking_closer, asking_again = shares(progress, [80, 10, 8, 2])
    search = _Search(video, CacheEntry(SPEC, cache_dir, content_hash))
    search.begin(looking, on_frame, exact=exact, with_patches=with_patches)
    seen, odds = search.odds(asking)
    if (closer := needs_own_look(frame_times(search.index, search.own), seen, odds)).any():
        search.look_closer(np.flatnonzero(closer), looking_closer)
        seen, odds = search.odds(asking_again)

    of_samples = odds[np.searchsorted(seen, search.shown)]
    # A keyframe still counts where the samples on both sides of it have taken their own frames since.
    displaced = ~np.isin(seen, search.shown)
    np.maximum.at(of_samples, np.clip(seen[displaced] // SPEC.interval_us, 0, len(of_samples) - 1), odds[displaced])
    edges_us = np.minimum(np.arange(len(of_samples) + 1) * SPEC.interval_us, search.index.duration_us).tolist()
    stretches = [
        Stretch(edges_us[start], edges_us[end], confidence(of_samples[start:end].max()))
        for start, end in outside_runs(of_samples)
    ]
    inside = seen[odds < DOUBTFUL]
    findings = Findings(stretches, inside, search.frames.sketches(inside))
    findings.save(findings_file(cache_dir, content_hash))
    return findings


class _Search:
    """One video's frames that have been seen, with their features."""

    def __init__(self, video: Path, entry: CacheEntry) -> None:
        self._video, self._entry, self.index = video, entry, index_packets(video)
        self.own, self.frames = moments_shown(self.index, SPEC.interval_us), SeenFrames()
        self.shown = np.empty(0, np.int64)  # the time of the frame that stands for each sample
        self._features: dict[int, Floats] = {}

    def begin(self, progress: Progress, on_frame: OnFrame | None, *, exact: bool, with_patches: bool) -> None:
        video, entry, shown = self._video, self._entry, list[int]()
        see = partial(self._see, shown, on_frame)
        times = self.own if exact else first_looks(self.index, SPEC.interval_us)
        is_exact = np.array_equal(times, self.own)
        cached = entry.read(with_patches=with_patches and is_exact)
        if cached and not (is_exact and entry.is_rough):
            cached_times = frame_times(self.index, self.own) + cached.offsets_us
            self._features.update(zip(cached_times.tolist(), cached.features, strict=True))
            self._look(times, see, progress)
        else:
            if is_exact:
                rows = load_features(
                    video, entry.content_hash, SPEC, entry.cache_dir, progress, see, with_patches=with_patches
                )
            else:
                rows = store_rough(video, self.index, times, entry, progress, see, with_patches=with_patches)
            self._features.update(zip(shown, rows, strict=True))
        self.shown = np.array(shown)

    def look_closer(self, samples: NDArray[np.intp], progress: Progress) -> None:
        shown = list[int]()
        with suppress(VideoError):  # where none of them can be decoded, the samples keep what they have borrowed
            self._look(self.own[samples], partial(self._see, shown, None), progress)
            self.shown[samples] = shown

    def odds(self, progress: Progress) -> tuple[Times, Floats]:
        """The times of all frames seen, and the log odds that each is outside."""
        seen = self.frames.times
        return seen, self.frames.odds(np.array([self._features[time] for time in seen.tolist()]), progress)

    def _see(self, shown: list[int], on_frame: OnFrame | None, frame: SampledFrame) -> None:
        self.frames.add(frame)
        shown += [frame.time_us] * frame.samples
        if on_frame:
            on_frame(frame)

    def _look(self, times: Times, see: OnFrame, progress: Progress) -> None:
        """Encodes only the frames that have no features yet."""
        new = list[int]()

        def unknown(frames: Iterator[SampledFrame]) -> Iterator[SampledFrame]:
            for frame in frames:
                if frame.time_us not in self._features:
                    new.append(frame.time_us)
                    yield replace(frame, samples=1)

        with closing(frames_to_view(self._video, self.index, times, SPEC.height, progress, see)) as frames:
            if first := next(wanted := unknown(frames), None):
                rows = encode_frames(chain([first], wanted), SPEC)
                self._features.update(zip(new, rows, strict=True))
