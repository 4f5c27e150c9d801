"""A large library, made by repeating the TEMSET timelines under other names, surgeons and dates."""

import os
import random
from dataclasses import asdict
from datetime import date, timedelta
from itertools import cycle
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import transaction

from annotations import packing
from annotations.models import (
    Case,
    Comment,
    EditingTime,
    PackedTimeline,
    Part,
    Project,
    Rows,
    Status,
    Tag,
    Timeline,
    User,
)
from annotations.segments import SECOND
from indexer.models import Video
from inference.features.spec import FeatureSpec
from inference.video.probing import VideoInfo

CASES = 5000
VIDEO_HOURS = 500
FEATURE_WIDTH = 768
STATUSES = [Status.IMPORTED, Status.APPROVED, Status.IMPORTED, Status.APPROVED, Status.PRELABELLED]
DOUBLY_LABELLED = 30
SURGEONS = [f"Surgeon {letter}" for letter in "ABCDEFGHIJKL"]
TAGS = ["elective", "teaching", "converted", "redo"]


@transaction.atomic
def multiply(project: Project, user: User) -> None:
    chance = random.Random(0)
    originals = list(project.cases.select_related("current_revision").prefetch_related("parts"))
    cases = Case.objects.bulk_create(
        Case(
            project=project,
            name=f"Case {chance.getrandbits(48):012x}",
            status=STATUSES[number % len(STATUSES)],
            surgeon=chance.choice(SURGEONS),
            operated_on=date(2020, 1, 1) + timedelta(days=chance.randrange(4 * 365)),
        )
        for number in range(CASES - len(originals))
    )
    for number, (case, original) in enumerate(zip(cases, cycle(originals))):
        _copy(original, case, annotators=2 if number < DOUBLY_LABELLED else 0)
    parts = list(Part.objects.filter(case__project=project).order_by("pk"))
    Tag.objects.bulk_create(Tag(case=case, name=name) for case in cases for name in chance.sample(TAGS, 2))
    Comment.objects.bulk_create(
        Comment(part=part, start_us=part.duration_us // 2, author=user, text=chance.choice(["Good view", "Too deep"]))
        for part in parts[::3]
    )
    EditingTime.objects.bulk_create(
        EditingTime(case=case, user=user, seconds=chance.randrange(200, 900))
        for case in cases
        if case.status == Status.APPROVED
    )
    _add_features(parts)


def _copy(original: Case, case: Case, annotators: int) -> None:
    assert original.current_revision
    parts = {
        part.pk: Part(case=case, name=part.name, position=part.position, duration_us=part.duration_us)
        for part in original.parts.all()
    }
    Part.objects.bulk_create(parts.values())
    rows = [[parts[part].pk, *rest] for part, *rest in original.current_revision.segment_rows]
    touched = [[part.pk, 0, part.duration_us] for part in parts.values() if case.status != Status.PRELABELLED]
    for number, name in enumerate([*(f"Annotator {each}" for each in range(annotators)), "Imported"], 1):
        timeline = case.timelines.create(kind=Timeline.Kind.IMPORTED, name=name)
        revision = timeline.append(Rows(rows, touched), number=number)
    Case.objects.filter(pk=case.pk).update(current_revision=revision, trusted_revision=revision if touched else None)
    PackedTimeline.objects.create(case=case, segments=packing.pack(revision).tobytes())


def _add_features(parts: list[Part]) -> None:
    """Random ones, of the default encoder's width. Parts of one length share a file through hard links."""
    spec, by_length, left_us, videos = FeatureSpec(), dict[int, Path](), VIDEO_HOURS * 3600 * SECOND, list[Video]()
    for part in parts:
        if left_us <= 0 and part.case_id != videos[-1].part.case_id:
            break
        left_us -= part.duration_us
        info = asdict(VideoInfo(part.duration_us, 0, 1280, 720, 25, "h264", "yuv420p", "mp4", interlaced=False))
        videos.append(Video(part=part, sha256=f"{len(videos):064x}", size=0, modified_ns=0, info=info))
        file = spec.cache_file(settings.HOME.features, videos[-1].sha256)
        if file.exists():
            continue
        file.parent.mkdir()
        if (first := by_length.setdefault(part.duration_us, file)) != file:
            os.link(first, file)
        else:
            shape = -(-part.duration_us // spec.interval_us), FEATURE_WIDTH
            np.save(file, np.random.default_rng(len(videos)).standard_normal(shape).astype(np.float16))
    Video.objects.bulk_create(videos)
