"""A long pre-labelled case for the editor's benchmark: real TEMSET labels over a looped clip."""

import subprocess
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from annotations import timelines
from annotations.models import Case, Project
from annotations.segments import SECOND, Segment
from annotations.taxonomy.lookup import Taxonomy
from benchmarks.made_up_evidence import noisy_evidence
from indexer.features.grid import SampleGrid
from indexer.media.playback import Playback
from indexer.media.sources import examine
from indexer.models import Video
from indexer.prelabelling import prelabels
from indexer.privacy import findings
from inference.progress import silent
from inference.screening import out_of_body, text_pass

FRAME_RATE = 25
FRAME_US = SECOND // FRAME_RATE
PART_SECONDS = 720
SEGMENTS_PER_PART = 150


def loop_video(clip: Path, seconds: int, target: Path) -> Path:
    """Repeats a clip's pictures without encoding them again."""
    frames = str(seconds * FRAME_RATE)
    source = ["-stream_loop", "-1", "-i", str(clip)]
    output = ["-an", "-c", "copy", "-frames:v", frames, "-movflags", "+faststart", str(target)]
    subprocess.run(["ffmpeg", "-nostdin", "-loglevel", "error", *source, *output], check=True)
    return target


def make_case(project: Project, name: str, part_video: Path, parts: int) -> Case:
    """Every part plays the same file, but from an address of its own, so the browser can reuse nothing."""
    examples = _labelled_so_far(project)
    case = project.cases.create(name=name)
    for position in range(parts):
        video = examine(part_video)
        video.part = case.parts.create(
            name=f"VID{position + 1:03}.mp4", position=position, duration_us=PART_SECONDS * SECOND
        )
        video.save()
        Playback(video).make_playable(silent)
        Playback(video).make_thumbnails(silent)
        Playback(video).make_quick_copy(silent)
        _count_as_screened(video)
    stream = cycle(examples)
    segments = [each for part in case.parts.all() for each in _fill(part.pk, list(islice(stream, SEGMENTS_PER_PART)))]
    _prelabel(case, segments)
    case.refresh_from_db()
    return case


def _count_as_screened(video: Video) -> None:
    """Or the workers would screen it while the browser is timed on the same cores."""
    with findings.updating(video) as screening:
        screening.out_of_body_version, screening.text_version = out_of_body.VERSION, text_pass.VERSION


def _labelled_so_far(project: Project) -> list[Segment]:
    taxonomy = Taxonomy(project)
    return [
        segment
        for case in project.cases.all()
        if case.trusted_revision
        for segment in timelines.read(case.trusted_revision, case.layout(), taxonomy).segments
    ]


def _fill(part: int, examples: list[Segment]) -> list[Segment]:
    """The examples end to end, in proportion, on whole frames and with at least one frame each."""
    lengths = np.cumsum([0, *(example.duration_us for example in examples)])
    spare = PART_SECONDS * FRAME_RATE - len(examples)
    edges = (np.rint(lengths / lengths[-1] * spare).astype(int) + np.arange(len(lengths))) * FRAME_US
    return [
        Segment(part, int(start), int(end), example.label, confidence=0.8)
        for start, end, example in zip(edges[:-1], edges[1:], examples, strict=True)
    ]


def _prelabel(case: Case, segments: list[Segment]) -> None:
    """Stores noisy evidence too, so that the page loads what it would for a model's work."""
    project = case.project
    labels = Taxonomy(project).labels
    paths = [tuple(label.path) for label in labels.values()]
    number = project.model_versions.count() + 1
    version = project.model_versions.create(number=number, encoder="none", label_ids=list(labels), scores={})
    grid = SampleGrid(case.layout().durations, SECOND)
    truth = grid.rasterise(segments, {label_id: index for index, label_id in enumerate(labels)})
    prelabels.store_prelabel(case, version, grid, noisy_evidence(truth, paths))
    timelines.save_prelabel(case, str(version), segments)
