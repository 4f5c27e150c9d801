"""Search, case list, report, Insights and "more like this" in a library of 5,000 cases, on both databases.

Each time is that of a whole page, from request to HTML, through Django's test client.
"""

import gc
import os
import random
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter
from unittest.mock import patch

import django
import numpy as np
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from annotations import timelines
from annotations.models import Audience, Case, Project, Role, User
from annotations.taxonomy.lookup import Taxonomy
from benchmarks import library_data
from benchmarks.corpus import ingest
from benchmarks.figures import Figure
from benchmarks.postgres import postgres_server
from indexer.library.index import Library

REQUESTS = 40
SEARCHES = [
    "",
    "page=5000",
    "action=Bleeding",
    "phase=Dissection&shortest=600",
    "action=Bleeding&then_action=Haemostasis&within=30",
    "action=Dissection&shortest=5&longest=20&checked=yes&page=100",
    "task=Suturing&surgeon=Surgeon C&tag=teaching&since=2021-01-01&status=approved",
    "comment=deep",
]
TYPED = [
    "bleeding",
    "disection mucosl",
    "haemo sutur",
    "positioning",
    "too deep",
    "good view bleeding",
    "teaching surgeon a washout",
    "case 3f",
    "smoke&phase=Closure&tag=redo",
    "zebra",
]
DASHBOARDS = ["", "level=task&measure=idle_share", "level=action", "surgeon=Surgeon B&unreviewed=true"]

SURGEON_PAGES = ["", "level=task", "level=action", "surgeon=Surgeon B&tag=teaching&unreviewed=true"]


def run(data: Path) -> list[Figure]:
    figures = _in_new_process("SQLite", data)
    with postgres_server() as port, patch.dict(os.environ, DATABASE_URL=f"psql://scopeline@127.0.0.1:{port}/postgres"):
        return figures + _in_new_process("PostgreSQL", data)


def _in_new_process(database: str, data: Path) -> list[Figure]:
    with ProcessPoolExecutor(1, get_context("spawn"), django.setup) as process:
        return process.submit(_build_and_measure, database, data).result()


def _build_and_measure(database: str, data: Path) -> list[Figure]:
    call_command("migrate", verbosity=0, skip_checks=True)
    user = User.objects.create_user("surgeon")
    project = ingest(data / "temset")
    library_data.multiply(project, user)
    project.memberships.create(user=user, role=Role.SURGEON, operates_as=library_data.SURGEONS[0])
    project.surgeons_seen_by = Audience.SURGEONS  # for which the dashboard draws most
    project.save()
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")  # as autovacuum would have by now
    return measure(database, project, user)


def measure(database: str, project: Project, user: User) -> list[Figure]:
    client, chance, home = Client(SERVER_NAME="localhost"), random.Random(0), project.get_absolute_url()
    client.force_login(user)
    gc.freeze()  # as the web server does when it starts
    ids = list(project.cases.order_by("pk").values_list("pk", flat=True))

    def get(url: str) -> tuple[float, int]:
        with CaptureQueriesContext(connection) as queries:
            began = perf_counter()
            if (status := client.get(url).status_code) != 200:
                raise RuntimeError(f"{url} answered {status}.")
            return 1000 * (perf_counter() - began), len(queries)

    def edit_then_search(number: int) -> str:
        _edit(project.cases.get(pk=chance.choice(ids)), user)
        return f"{home}search/?{SEARCHES[number % len(SEARCHES)]}"

    pages: dict[str, tuple[Callable[[int], str], int]] = {
        "search": (lambda number: f"{home}search/?{SEARCHES[number % len(SEARCHES)]}", 200),
        "search box": (lambda number: f"{home}search/?q={TYPED[number % len(TYPED)]}", 100),
        "suggestions": (lambda number: f"/api{home}search/suggestions/?q={TYPED[number % len(TYPED)][:-2]}", 100),
        "case list": (lambda number: f"{home}?page={chance.randint(1, 100)}", 200),
        "report": (lambda number: f"/cases/{chance.choice(ids)}/report/", 200),
        "dashboard": (lambda number: f"{home}dashboard/?{DASHBOARDS[number % len(DASHBOARDS)]}", 100),
        "a surgeon's page": (lambda number: f"{home}surgeon/?{SURGEON_PAGES[number % len(SURGEON_PAGES)]}", 100),
        "progress": (lambda number: f"{home}progress/", 200),
        "more like this": (lambda number: f"/cases/{chance.choice(ids[:500])}/more-like-this/?start=60&end=80", 300),
        "search right after an edit": (edit_then_search, 200),
    }
    figures = []
    for name, (url, target) in pages.items():
        first, _ = get(url(0))
        times, queries = zip(*(get(url(number)) for number in range(REQUESTS)), strict=True)
        figures += [
            Figure(f"{database}: {name}, p95 (ms)", float(np.percentile(times, 95)), target),
            Figure(f"{database}: {name}, first request (ms)", first),
            Figure(f"{database}: {name}, most queries", max(queries)),
        ]
    segments = sum(len(table.segments) for table in Library(project).tables)
    return [Figure(f"{database}: cases", len(ids)), Figure(f"{database}: segments", segments), *figures]


def _edit(case: Case, user: User) -> None:
    assert case.current_revision
    content = timelines.read(case.current_revision, case.layout(), Taxonomy(case.project))
    timelines.save_edit(
        case, user, timelines.Content(content.segments[1:], content.touched), base=case.current_revision
    )
