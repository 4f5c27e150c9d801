"""The wait for a guided answer in long cases, through the API, with made-up evidence about real timelines."""

import json
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import numpy as np
from django.test import Client

from annotations.models import Case, Label, Project, User
from annotations.segments import SECOND
from annotations.taxonomy.lookup import Taxonomy
from benchmarks.corpus import labelled_timelines
from benchmarks.figures import Figure
from benchmarks.made_up_evidence import noisy_evidence
from indexer.editor import sources
from indexer.features.grid import SampleGrid
from indexer.prelabelling.prelabels import store_prelabel
from inference.guidance.looks import DIMENSIONS, looks_of
from inference.recording import Labels

HOUR, PART = 3600, 600  # samples
MOST_LABELS = 2000
SCREENS = ("tour", "grid") * 4
TARGET_SECONDS = 0.3


def waits(data: Path) -> list[Figure]:
    truth = np.concatenate(labelled_timelines(data / "temset")[0])
    temset, most = Project.objects.get(name="temset"), Project.objects.create(name="most labels")
    Label.objects.bulk_create(Label(project=most, path=[f"Label {number}"]) for number in range(MOST_LABELS))
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.create_superuser("guided"))
    sizes = [(temset, truth, 4), (temset, truth, 40), (most, np.arange(MOST_LABELS).repeat(7), 4)]
    return [figure for project, labels, hours in sizes for figure in _waits(client, project, labels, hours)]


def _waits(client: Client, project: Project, labels: Labels, hours: int) -> Iterator[Figure]:
    case = _prelabelled(project, np.resize(labels, hours * HOUR))
    looks = looks_of(np.random.default_rng(0).normal(size=(hours * HOUR, DIMENSIONS)))
    with patch.object(sources, "looks", return_value=looks):  # these cases have no video
        first, *others, fix = _sitting(client, case)
    size = f"{hours} hours with {project.labels.count()} labels"
    yield Figure(f"{size}: seconds for a web process's first question", first)
    yield Figure(f"{size}: seconds for an answer, median", median(others), TARGET_SECONDS)
    yield Figure(f"{size}: seconds for an answer, longest", max(others))
    yield Figure(f"{size}: seconds for a fix's look-alikes", fix, 1)


def _prelabelled(project: Project, truth: Labels) -> Case:
    case, labels = project.cases.create(name=f"{len(truth)} samples"), Taxonomy(project).labels
    for position in range(len(truth) // PART):
        case.parts.create(name=f"{position}.mp4", position=position, duration_us=PART * SECOND)
    number = project.model_versions.count() + 1
    version = project.model_versions.create(number=number, encoder="none", label_ids=list(labels), scores={})
    evidence = noisy_evidence(truth, [tuple(label.path) for label in labels.values()])
    store_prelabel(case, version, SampleGrid(case.layout().durations, SECOND), evidence)
    return case


def _sitting(client: Client, case: Case) -> Iterator[float]:
    """The first question, an answer to each screen that accepts it as it stands, and then one fix."""
    url = f"/api/cases/{case.pk}/"
    reply: dict[str, Any] = client.get(f"{url}workspace/").json()["revision"]

    def post(**query: object) -> float:
        nonlocal reply
        body = json.dumps({"segments": reply["segments"], "touched": reply["touched"], **query})
        started = time.perf_counter()
        response = client.post(f"{url}guidance/", body, "application/json")
        seconds, reply = time.perf_counter() - started, response.json()
        glances = {"screen": str(started), "glances": reply["glances"]}
        client.post(f"{url}glances/", glances, "application/json")
        return seconds

    yield post(relabel=False)
    for kind in SCREENS:
        screen = reply["strip"] or reply["page"]
        stills: Sequence[dict[str, Any]] = screen.get("stills") or screen["tiles"]
        yield post(answers=[still | {"level": screen["level"]} for still in stills], screen=kind)
    fixed = reply["segments"][len(reply["segments"]) // 2]
    fixed |= {"label": reply["segments"][0]["label"], "confidence": None}
    yield post(fix=[fixed])
