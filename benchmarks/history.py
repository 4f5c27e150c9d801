"""The room and the time that 2,000 autosaves of a 3,000-segment case take, on SQLite.

The timeline is generated. Most saves relabel a segment or move a boundary. Every twentieth is a guided answer, which
gives every unchecked segment another confidence. Times are of the processor, so that other work counts for little.
"""

import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import process_time

import numpy as np
from django.db import connection
from django.test import Client
from msgspec.structs import replace

from annotations import timelines
from annotations.models import Project, Revision, Role, User
from annotations.projects import save_project
from annotations.segments import Segment, Span, union
from benchmarks.figures import Figure

SAVES, SEGMENTS, GUIDED_EVERY, TIMED_EVERY, READS = 2000, 3000, 20, 19, 30
FRAME_US = 40_000


def run(data: Path) -> list[Figure]:
    chance, user = random.Random(0), User.objects.create_user("annotator")
    project = save_project(Project(name="History", built_in_taxonomy="tems"))
    project.memberships.create(user=user, role=Role.ANNOTATOR)
    case, labels = project.cases.create(name="Long"), list(project.labels.values_list("pk", flat=True))
    ends = np.cumsum([FRAME_US * chance.randrange(25, 215) for _ in range(SEGMENTS)]).tolist()
    part = case.parts.create(name="1.mp4", position=0, duration_us=ends[-1]).pk
    segments = [
        Segment(part, start, end, chance.choice(labels), round(chance.random(), 3))
        for start, end in zip([0, *ends], ends, strict=False)
    ]
    revision, client = timelines.save_prelabel(case, "Model 1", segments), Client()
    client.force_login(user)

    def get(url: str) -> None:
        assert client.get(url, headers={"host": "localhost"}).status_code == 200

    get(f"/api/revisions/{revision.pk}/")  # the first request loads the routes

    touched, saving, empty = list[Span](), list[float](), _database_bytes()
    for number in range(1, SAVES + 1):
        touched.append(_edit(segments, labels, chance))
        if number % GUIDED_EVERY == 0:
            segments = [
                each if each.confidence is None else replace(each, confidence=round(chance.random(), 3))
                for each in segments
            ]
        content = timelines.Content(segments, union(touched))
        if number % TIMED_EVERY == 1:
            project.cases.update(current_revision=revision)
            saving.append(_milliseconds(partial(timelines.save_edit, case, user, content, base=revision)))
            revision = timelines.history(case)[0]
        else:  # the same row, without the checks that take most of a save's time
            revision = revision.timeline.append(content.rows(), number=number + 1, parent=revision, author=user)
    grown = _database_bytes() - empty

    ids = list(timelines.history(case).filter(author=user).values_list("pk", flat=True))
    sample = chance.sample(ids, READS)
    unpacking = [_milliseconds(lambda pk=pk: Revision.objects.get(pk=pk).rows) for pk in sample]  # type: ignore[misc]
    reading = [_milliseconds(partial(get, f"/api/revisions/{pk}/")) for pk in sample]
    paging = [_milliseconds(partial(get, f"/api/cases/{case.pk}/history/?limit=50&sitting={pk}")) for pk in sample]
    return [
        Figure("Revisions kept", len(ids), SAVES, higher_is_better=True),
        Figure("Growth of the database, MB", grown / 1e6, 15),
        Figure("The same revisions as JSON, MB", sum(len(each.text()) for each in Revision.objects.iterator()) / 1e6),
        Figure("Save, ms (median)", float(np.median(saving))),
        Figure("Save, ms (p95)", float(np.percentile(saving, 95)), 150),
        Figure("Fetch and decompress any revision, ms (median)", float(np.median(unpacking))),
        Figure("Any revision through the API, ms (median)", float(np.median(reading)), 100),
        Figure("A page of History, ms (median)", float(np.median(paging)), 100),
    ]


def _edit(segments: list[Segment], labels: list[int], chance: random.Random) -> Span:
    at = chance.randrange(1, len(segments))
    before, after = segments[at - 1 : at + 1]
    if chance.random() < 0.5:
        label = chance.choice([each for each in labels if each != after.label])
        segments[at] = replace(after, label=label, confidence=None)
        return Span(after.part, after.start_us, after.end_us)
    boundary_us = after.start_us + after.duration_us // chance.randrange(2, 6)
    segments[at - 1 : at + 1] = replace(before, end_us=boundary_us), replace(after, start_us=boundary_us)
    return Span(after.part, after.start_us, boundary_us)


def _milliseconds(work: Callable[[], object]) -> float:
    started = process_time()
    work()
    return 1000 * (process_time() - started)


def _database_bytes() -> int:
    with connection.cursor() as cursor:
        cursor.execute("SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()")
        return int(cursor.fetchone()[0])
