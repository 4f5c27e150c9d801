"""Small projects, cases and files, made through the product's own code wherever it has a way."""

import json
import shutil
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

import av
import numpy as np
from django.conf import settings
from django.utils import timezone
from rest_framework.test import APIClient

from annotations import timelines
from annotations.models import Comment, Project, User
from annotations.segments import SECOND, Segment
from annotations.taxonomy.editing import add_label
from annotations.taxonomy.lookup import Taxonomy
from annotations.taxonomy.paths import parse_path
from indexer.features.grid import SampleGrid
from indexer.forecasting import causal
from indexer.jobs import runner
from indexer.media.playback import Playback
from indexer.media.sources import examine
from indexer.models import Job, Viewing
from indexer.prelabelling import prelabels
from indexer.privacy import viewing
from inference.decoding.evidence import Decoding, Evidence
from inference.progress import silent
from tests.inference.cases import flat_chain

PASSWORD = "a long test password"
PATHS = [
    ("Setup", "Scope", "Scope Insertion"),
    ("Setup", "Scope", "No Action"),
    ("Dissection", "Mucosal Dissection", "Dissection"),
    ("Dissection", "Mucosal Dissection", "Bleeding"),
    ("Dissection", "Submucosal Dissection", "Dissection"),
    ("Closure", "Suturing", "Stitching"),
]
BITS = 16
_serial = count(1)


def make_project(name=None, paths=PATHS, **fields):
    project = Project.objects.create(name=name or f"Project {next(_serial)}", **fields)
    for path in paths:
        add_label(project, ".".join(path))
    return project


def make_member(project, role="annotator", username=None):
    user = User.objects.create_user(username or f"{role}-{next(_serial)}", password=PASSWORD)
    project.memberships.create(user=user, role=role)
    return user


def api_client(user):
    client = APIClient()
    client.default_format = "json"
    client.force_login(user)
    return client


def make_case(project, name=None, durations=(60, 60), video=False):
    """With `video`, each part is a `numbered_video` whose `tag` is its position, ready to play."""
    case = project.cases.create(name=name or f"Case {next(_serial)}")
    for position, seconds in enumerate(durations):
        part = case.parts.create(
            name=f"VID{position + 1:03}.mp4", position=position, duration_us=round(seconds * SECOND)
        )
        if video:
            row = examine(numbered_video(seconds, tag=position))
            row.part = part
            row.save()
            Playback(row).make_thumbnails(silent)
    return case


@cache
def numbered_video(seconds, tag=0, rate=25):
    """A 320x180 H.264 file whose frames carry their number.

    The top third is 16 blocks, 20 pixels wide, that spell the frame's 0-based index in binary, most significant first,
    white for 1. The middle third spells `tag` in the same way.
    """
    file = Path(mkdtemp(dir=settings.HOME.scratch), f"numbered-{tag}.mp4")
    with av.open(file, "w") as container:
        stream = container.add_stream("libx264", rate, {"preset": "veryfast", "g": "25"})
        stream.width, stream.height, stream.pix_fmt = 320, 180, "yuv420p"
        for index in range(round(seconds * rate)):
            bits = np.array([[index], [tag], [0]]) >> np.arange(BITS)[::-1] & 1
            picture = np.kron(bits * 255, np.ones((60, 20))).astype(np.uint8)
            picture[120:] = 110
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray")))
        container.mux(stream.encode())
    return file


def frame_number(picture):
    """Reads the index from a grey picture of a `numbered_video` frame, at any size."""
    height, width = picture.shape
    blocks = picture[height // 6, ((np.arange(BITS) + 0.5) * width / BITS).astype(int)] > 128
    return int(blocks @ (1 << np.arange(BITS)[::-1]))


def segments_of(case, spans):
    """Segments from (start, end, "A.B.C"), in seconds of case time."""
    layout, taxonomy = case.layout(), Taxonomy(case.project)
    return layout.fit(
        Segment(part, max(0, round(start * SECOND) - at), round(end * SECOND) - at, taxonomy.find(parse_path(text)).pk)
        for start, end, text in spans
        for part, at in layout.offsets.items()
        if end * SECOND > at
    )


def spans_of(case, revision=None):
    """The other way: a revision, or else the current one, as (start, end, "A.B.C") for each stored segment."""
    case.refresh_from_db()
    layout, taxonomy = case.layout(), Taxonomy(case.project)
    return [
        (layout.start(segment) / SECOND, layout.end(segment) / SECOND, str(taxonomy.labels[segment.label]))
        for segment in timelines.read(revision or case.current_revision, layout, taxonomy).segments
    ]


def edit(case, user, spans, **options):
    case.refresh_from_db()
    content = timelines.Content(segments_of(case, spans))
    return timelines.save_edit(case, user, content, **{"base": case.current_revision, **options})[0]


def watch(case, user, until=None):
    """As if they had played the case in the editor, to its end or to this second."""
    layout = case.layout()
    viewing.record(case, user, [])
    Viewing.objects.filter(user=user).update(busy_until=timezone.now() - viewing.LONGEST_SILENCE)
    viewing.record(case, user, layout.between(0, round(until * SECOND) if until else layout.duration_us))


def store_prelabel(case, spans, strength=3.0, causal_spans=None):
    """Pre-labels a case as if a model's evidence had favoured these (start, end, "A.B.C"), in whole seconds.

    Lower `strength` makes the model less sure. As it looked then, each second had the label of `causal_spans`, or else
    the same. Returns the revision.
    """
    project = case.project
    labels = Taxonomy(project).labels
    number = project.model_versions.count() + 1
    version = project.model_versions.create(number=number, encoder="none", label_ids=list(labels), scores={})
    grid = SampleGrid(case.layout().durations, SECOND)
    truth = grid.rasterise(segments_of(case, spans), {label_id: index for index, label_id in enumerate(labels)})
    paths = [tuple(label.path) for label in labels.values()]
    evidence = Evidence.flat(strength * (truth[:, None] == np.arange(len(paths))), flat_chain(truth, len(paths)))
    revision = prelabels.store_prelabel(case, version, grid, evidence).revision
    store_causal(case, version, causal_spans or spans)
    case.refresh_from_db()
    return revision


def store_causal(case, version, spans):
    """As if the model had been sure of these (start, end, "A.B.C") from their first second on. It needs no video."""
    grid, classes = SampleGrid(case.layout().durations, SECOND), np.arange(len(version.label_ids))
    labels = grid.rasterise(segments_of(case, spans), dict(zip(version.label_ids, classes, strict=True))).clip(min=0)
    labels = np.append(labels, labels[-1])
    causal.store(case, causal.parts_of(case), version, grid, Decoding(labels, np.eye(len(classes))[labels], classes))


def make_one_of_everything(project):
    """The id of a real row for each word that can come before <int:pk>."""
    case = make_case(project, durations=[2], video=True)
    revision = store_prelabel(case, [(0, 2, "Setup.Scope.No Action")])
    collection = project.collections.create(name="Teaching", owner=make_member(project))
    found = {
        "collections": collection,
        "clips": collection.clips.create(part=case.parts.get(), position=0, start_us=0, duration_us=1),
        "downloads": project.downloads.create(owner=collection.owner),
        "uploads": project.uploads.create(user=collection.owner, name="a.mp4", length=1),
        "folders": project.allowed_folders.create(path="/nowhere"),
        "rectangles": project.rectangles.create(left=0, top=0, right=0.1, bottom=0.1),
        "projects": project,
        "cases": case,
        "parts": case.parts.get(),
        "replaced-videos": case.parts.get().replaced_videos.create(**examine(numbered_video(2, tag=1)).facts),
        "labels": project.labels.first(),
        "event-types": project.event_types.get(out_of_body=True),
        "revisions": revision,
        "comments": Comment.objects.create(part=case.parts.get(), start_us=0, author=make_member(project), text="a"),
        "source-exports": project.source_exports.create(name="a.json", sha256="0", content=b"[]"),
        "jobs": project.jobs.create(kind="train"),
        "models": project.model_versions.get(),
    }
    return {word: row.pk for word, row in found.items()}


def task(name, regions, length=None, **annotation):
    """A Label Studio task for an uploaded video, from (start, end, "A.B.C") in seconds."""
    upload = f"{hash(name) % 16**8:08x}-{name}"
    result = [
        {
            "type": "labels",
            "from_name": "tricks",
            "original_length": length,
            "value": {"start": start, "end": end, "channel": 0, "labels": [label]},
        }
        for start, end, label in regions
    ]
    return {
        "file_upload": upload,
        "data": {"video_url": f"/data/upload/1/{upload}"},
        "annotations": [{"completed_by": 1, "result": result, **annotation}],
    }


def write_case(folder, tasks=(), videos=()):
    """A case folder. `videos` maps names to (seconds, tag)."""
    folder.mkdir(parents=True, exist_ok=True)
    if tasks:
        (folder / "export.json").write_text(json.dumps(tasks))
    for name, (seconds, tag) in dict(videos).items():
        shutil.copy(numbered_video(seconds, tag), folder / name)
    return folder


def run_queued_jobs():
    """Does what the workers would, in this thread."""
    while job := Job.objects.filter(state=Job.State.QUEUED).last():
        runner.run(job.pk)
