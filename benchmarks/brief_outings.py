"""What screening from keyframes misses: brief real pictures of the outside, mixed into a clip between its keyframes."""

from pathlib import Path

import av
import cv2
import numpy as np
from django.conf import settings

from benchmarks.figures import Figure
from inference.screening.looks import first_looks
from inference.screening.out_of_body import find_out_of_body
from inference.video.frames import Image
from inference.video.probing import SECOND, index_packets
from inference.video.sampling import moments_shown

RATE, KEYFRAME_SECONDS, SIZE = 25, 2, (640, 360)
EVERY_SECONDS = 6
RECORDER = {"preset": "veryfast", "b": "2M", "x264-params": f"bframes=0:keyint={RATE * KEYFRAME_SECONDS}:scenecut=0"}
# Seconds for which a picture is shown in full, and for which it fades in and out.
OUTINGS = {"1.2 s, cut in": (1.2, 0.0), "1 s, faded in": (1.0, 0.4), "2 s, faded in": (2.0, 0.4)}


def figures(clip: Path, pictures: list[Image]) -> list[Figure]:
    with av.open(str(clip)) as container:
        inside = [frame.reformat(*SIZE, "rgb24").to_ndarray() for frame in container.decode(video=0)]
    results, cache = [], settings.HOME.features
    middles = EVERY_SECONDS * np.arange(len(pictures)) + 3  # halfway between two keyframes
    for number, (title, lengths) in enumerate(OUTINGS.items()):
        video = _recorded(settings.HOME.scratch / f"outings-{number}.mp4", inside, pictures, *lengths)
        index = index_packets(video)
        own_look = first_looks(index, SECOND) == moments_shown(index, SECOND)
        results.append(Figure(f"Outside for {title}: share of samples that get their own frame", own_look.mean()))
        for way, exact in {"from keyframes": False, "from every sample": True}.items():
            found = find_out_of_body(video, f"{video.stem}-{exact}", cache, exact=exact).stretches
            caught = [any(s.start_us <= at * SECOND <= s.end_us for s in found) for at in middles]
            results.append(Figure(f"Outside for {title}: share found {way}", float(np.mean(caught))))
    return results


def _recorded(file: Path, inside: list[np.ndarray], pictures: list[Image], seconds: float, fade: float) -> Path:
    outside = [cv2.resize(picture, SIZE) for picture in pictures]
    with av.open(str(file), "w") as container:
        stream = container.add_stream("libx264", RATE, RECORDER)
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = SIZE
        for number in range(RATE * EVERY_SECONDS * len(pictures)):
            outing, at = divmod(number / RATE, EVERY_SECONDS)
            share = float(np.clip((seconds / 2 + fade - abs(at - 3)) / max(fade, 1e-6), 0, 1))
            # Played forwards and backwards, so that the loop has no cut of its own.
            tissue = inside[abs(number % (2 * len(inside) - 2) - len(inside) + 1)]
            image = cv2.addWeighted(tissue, 1 - share, outside[int(outing)], share, 0)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image.astype(np.uint8))))
        container.mux(stream.encode())
    return file
