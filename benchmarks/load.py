"""Fifty people edit for five minutes on the embedded set-up, while long 1080p cases are pre-labelled."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

import httpx
import numpy as np
from django.conf import settings
from django.db.models import QuerySet
from knox.models import AuthToken

from annotations import timelines
from annotations.models import Case, Project, Revision, Role, User
from annotations.segments import Segment
from annotations.taxonomy.lookup import Taxonomy
from benchmarks.corpus import ingest
from benchmarks.figures import Figure
from benchmarks.looping import looped_case
from benchmarks.site import serve
from indexer.demo.files import write_case
from indexer.ingest.jobs import INGEST, ImportOptions
from indexer.jobs.foreground import raise_if_failed, run_in_foreground
from indexer.jobs.kinds import Options
from indexer.jobs.queue import enqueue
from indexer.models import Job, Video
from indexer.prelabelling.jobs import PRELABEL
from indexer.privacy.jobs import SCREEN
from indexer.storage import files
from indexer.training.jobs import TRAIN, TrainingOptions

PEOPLE = 50
SECONDS = 300
SECONDS_BETWEEN_SAVES = 4  # on average; the editor saves 1.5 s after an edit
PARTS, PART_SECONDS = 6, 600


@dataclass
class Sitting:
    seconds: list[float] = field(default_factory=list)
    saved: dict[int, list[int]] = field(default_factory=dict)  # each acknowledged revision's labels
    errors: int = 0


def run(data: Path) -> list[Figure]:
    project = ingest(data / "temset")
    desks = [_desk(project, number, case) for number, case in zip(range(PEOPLE), cycle(list(project.cases.all())))]
    long_cases = _long_cases(data / "clips" / "full-frame-1080p.mp4")
    work = Job.objects.filter(case__in=long_cases, kind__in=[PRELABEL.name, SCREEN.name])
    with serve() as url, ThreadPoolExecutor(PEOPLE) as people:
        while not work.filter(started_at__isnull=False).exists():
            _keep_prelabelling(long_cases)
        started = time.time()
        editing = [people.submit(_edit, url, *desk) for desk in desks]
        while not all(each.done() for each in editing):
            _keep_prelabelling(long_cases)
        sittings, busy = [each.result() for each in editing], _share_busy(work, started, time.time())
        failures = work.filter(state=Job.State.FAILED).count()

    saved = {pk: labels for sitting in sittings for pk, labels in sitting.saved.items()}
    stored = Revision.objects.filter(author__isnull=False).iterator()
    found = sum(saved.get(each.pk) == [row[3] for row in each.segment_rows] for each in stored)
    milliseconds = 1000 * np.concatenate([sitting.seconds for sitting in sittings])
    return [
        Figure("Saves", len(milliseconds)),
        Figure("Save, ms (median)", float(np.median(milliseconds))),
        Figure("Save, ms (p95)", float(np.percentile(milliseconds, 95)), 150),
        Figure("Errors", sum(sitting.errors for sitting in sittings) + failures, 0),
        Figure("Lost edits", len(saved) - found, 0),
        Figure("Share of the time spent pre-labelling or screening", busy, 0.98, higher_is_better=True),
    ]


def _desk(project: Project, number: int, source: Case) -> tuple[str, int]:
    """A person's token, and their own copy of a real case."""
    assert source.current_revision
    user = User.objects.create_user(f"annotator-{number}")
    project.memberships.create(user=user, role=Role.ANNOTATOR)
    case = project.cases.create(name=f"copy-{number}")
    parts = {
        part.pk: case.parts.create(name=part.name, position=part.position, duration_us=part.duration_us).pk
        for part in source.parts.all()
    }
    segments = timelines.read(source.current_revision, source.layout(), Taxonomy(project)).segments
    timelines.save_prelabel(case, "Copy", [Segment(parts[s.part], s.start_us, s.end_us, s.label) for s in segments])
    return AuthToken.objects.create(user)[1], case.pk


def _long_cases(clip: Path) -> list[Case]:
    """Two, in a project that has a model."""
    folder = settings.HOME.scratch / "recorded"
    write_case(folder / "taught", seed=1, labelled=True)
    project = ingest(folder)
    raise_if_failed(run_in_foreground(TRAIN, project, TrainingOptions()))
    long, names = settings.HOME.scratch / "long", ("first", "second")
    for name in names:
        looped_case(clip, long / name, parts=PARTS, part_seconds=PART_SECONDS)
    raise_if_failed(run_in_foreground(INGEST, project, ImportOptions(paths=[str(long)], prelabel=False)))
    return [project.cases.get(name=name) for name in names]


def _keep_prelabelling(cases: list[Case]) -> None:
    """A case that is done loses its features and queues again behind the other, however fast the machine is."""
    for case in cases:
        if not case.jobs.filter(state__in=Job.UNFINISHED).exists():
            files.delete(*(settings.HOME.features / video.sha256 for video in Video.objects.filter(part__case=case)))
            enqueue(PRELABEL, case.project, Options(), case=case)
    time.sleep(0.5)


def _share_busy(jobs: QuerySet[Job], since: float, until: float) -> float:
    moments = np.linspace(since, until, 3000)
    busy = np.zeros(len(moments), bool)
    for started, finished in jobs.filter(started_at__isnull=False).values_list("started_at", "finished_at"):
        assert started
        busy |= (started.timestamp() <= moments) & (moments <= (finished.timestamp() if finished else until))
    return float(busy.mean())


def _edit(url: str, token: str, case: int) -> Sitting:
    """As the editor does: change a label, save the whole timeline, and ask where the review stands."""
    sitting, dice, session = Sitting(), random.Random(case), httpx.Client(timeout=60)
    session.headers["Authorization"] = f"Token {token}"
    end = time.monotonic() + SECONDS
    time.sleep(dice.uniform(0, 10))
    workspace = session.get(f"{url}/api/cases/{case}/workspace/").json()
    base, segments = workspace["revision"]["id"], workspace["revision"]["segments"]
    while time.monotonic() < end:
        time.sleep(dice.uniform(1.5, 2 * SECONDS_BETWEEN_SAVES - 1.5))
        dice.choice(segments)["label"] = dice.choice(workspace["labels"])["id"]
        try:
            started = time.perf_counter()
            reply = session.post(f"{url}/api/cases/{case}/revisions/", json={"base": base, "segments": segments})
            sitting.seconds.append(time.perf_counter() - started)
            reply.raise_for_status()
            base = reply.json()["id"]
            if reply.status_code == 201:
                sitting.saved[base] = [segment["label"] for segment in segments]
            session.get(f"{url}/api/cases/{case}/review/").raise_for_status()
        except httpx.HTTPError:
            sitting.errors += 1
    return sitting
