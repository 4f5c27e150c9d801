"""A made-up operation as a hospital would have it: video parts, and a Label Studio export."""

import json
from itertools import pairwise
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from indexer.demo.drawing import HEIGHT, WIDTH, Patient
from indexer.demo.script import ScriptLine, write_script

FRAME_RATE = 10
PART_SECONDS = 30


def write_case(folder: Path, *, seed: int, labelled: bool) -> None:
    random = np.random.default_rng(seed)
    patient, steps = Patient(random), write_script(random)
    folder.mkdir(parents=True, exist_ok=True)
    tasks = []
    for number, (start, end) in enumerate(
        pairwise([*range(0, int(steps[-1].end) - 5, PART_SECONDS), steps[-1].end]), 1
    ):
        video = folder / f"{folder.name}_VID{number:03}.mp4"
        _write_video(video, patient, steps, start, end)
        tasks.append(_task(video, steps, start, end))
    if labelled:
        (folder / "export.json").write_text(json.dumps(tasks))


def _write_video(video: Path, patient: Patient, steps: list[ScriptLine], start: float, end: float) -> None:
    with av.open(video, "w") as container:
        stream = container.add_stream("libx264", FRAME_RATE, {"preset": "ultrafast", "g": str(FRAME_RATE), "crf": "26"})
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        for frame in range(round(start * FRAME_RATE), round(end * FRAME_RATE)):
            seconds = frame / FRAME_RATE
            path = next(step.path for step in steps if seconds < step.end)
            planes = cv2.cvtColor(patient.draw(path, seconds), cv2.COLOR_RGB2YUV_I420)  # quicker than FFmpeg here
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes.astype(np.uint8), "yuv420p")))
        container.mux(stream.encode())


def _task(video: Path, steps: list[ScriptLine], start: float, end: float) -> dict[str, Any]:
    regions = [
        {"start": max(step.start, start) - start, "end": min(step.end, end) - start, "labels": [".".join(step.path)]}
        for step in steps
        if step.start < end and start < step.end
    ]
    result = [{"type": "labels", "from_name": "label", "value": region} for region in regions]
    return {"data": {"video_url": video.name}, "annotations": [{"result": result}]}
