"""Search and reports on the real exports, against figures worked out here from the raw JSON alone."""

import json
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import pytest
from django.core.management import call_command

from annotations.models import Project
from annotations.taxonomy.editing import rename
from annotations.taxonomy.lookup import Taxonomy
from tests.factories import api_client, make_member
from tests.indexer.library.helpers import chart, figures, search


@dataclass
class Piece:
    start: float
    end: float
    path: list[str]


def winner(regions, moment):
    """The innermost region; of two that overlap, the one on that side of the overlap's middle."""
    covering = [each for each in regions if each["start"] < moment < each["end"]]
    deepest = max((each["depth"] for each in covering), default=0)
    rivals = [each for each in covering if each["depth"] == deepest]
    for left, right in pairwise(rivals):
        if moment < (right["start"] + left["end"]) / 2:
            return left
    return rivals[-1] if rivals else None


def read_case(file):
    pieces, offset = [], 0
    for task in sorted(json.loads(file.read_text()), key=lambda task: task["file_upload"][9:]):
        results = task["annotations"][0]["result"]
        regions = [
            each["value"] | {edge: round(each["value"][edge], 6) for edge in ("start", "end")} for each in results
        ]
        last_on_each_span = {(each["start"], -each["end"]): each for each in regions}
        regions = [last_on_each_span[span] for span in sorted(last_on_each_span)]
        for index, region in enumerate(regions):
            region["depth"] = max(
                (each["depth"] + 1 for each in regions[:index] if each["end"] >= region["end"]), default=0
            )
        length = max(each["original_length"] for each in results)
        edges = {each[edge] for each in regions for edge in ("start", "end")}
        edges |= {(a["end"] + b["start"]) / 2 for a in regions for b in regions if a["start"] < b["start"] < a["end"]}
        last = None
        for start, end in pairwise(sorted({round(min(edge, length), 6) for edge in edges})):
            if region := winner(regions, (start + end) / 2):
                path = region["labels"][0].replace("Haemostatis", "Haemostasis").split(".")
                crosses_join = start == 0 and pieces and (pieces[-1].end, pieces[-1].path) == (offset, path)
                if region is last or crosses_join:
                    pieces[-1].end = offset + end
                else:
                    pieces.append(Piece(offset + start, offset + end, path))
                last = region
        offset += round(length, 6)
    return pieces


def merged(pieces, belong_together):
    found = []
    for piece in pieces:
        start = found.pop().start if found and belong_together(found[-1], piece) else piece.start
        found.append(Piece(start, piece.end, piece.path))
    return found


def fluency(pieces):
    bleeding = [each for each in pieces if each.path[2] == "Bleeding"]
    events = merged(bleeding, lambda left, right: right.start - left.end <= 30)
    idle = sum(each.end - each.start for each in pieces if each.path[2] == "No Action")
    found = {
        "Adverse events": len(events),
        "Idle time": idle,
        "Idle share of labelled time": idle / sum(each.end - each.start for each in pieces),
    }
    if events:
        found["Mean time to control one"] = sum(each.end - each.start for each in events) / len(events)
    for depth, name in enumerate(["phase", "task"], 1):
        nodes = [each.path[:depth] for each in pieces]
        switches = [index for index in range(1, len(nodes)) if nodes[index] != nodes[index - 1]]
        found[f"{name.title()} switches"] = len(switches)
        found[f"Returns to an earlier {name}"] = sum(nodes[index] in nodes[:index] for index in switches)
    return found


def seconds_by_name(pieces, level):
    found = Counter()
    for each in pieces:
        found[each.path[level]] += each.end - each.start
    return found


@pytest.fixture
def temset(transactional_db, sample_data):
    call_command("ingest", sample_data / "temset", "--project=TEMS", "--taxonomy=tems")
    project = Project.objects.get()
    raw = {file.stem: read_case(file) for file in sorted(sample_data.glob("temset/*/*.json"))}
    return project, api_client(make_member(project)), raw


def test_search_finds_what_the_exports_hold(temset):
    project, api, raw = temset

    def check(query, choose):
        expected = [(name, start, end) for name, pieces in raw.items() for start, end in choose(pieces)]
        assert expected
        assert search(api, project, **query) == [pytest.approx(each, abs=1e-4) for each in expected]

    def long_dissection(pieces):
        stays = merged(pieces, lambda left, right: left.path[0] == right.path[0] and right.start - left.end <= 5)
        return [
            (each.start, each.end) for each in stays if each.path[0] == "Dissection" and each.end - each.start >= 300
        ]

    def controlled_bleeding(pieces):
        for bleed in (each for each in pieces if each.path[2] == "Bleeding"):
            after = [each for each in pieces if each.path[2] == "Haemostasis" and 0 <= each.start - bleed.end <= 30]
            yield from ((bleed.start, each.end) for each in after[:1])

    check({}, lambda pieces: [(each.start, each.end) for each in pieces])
    check(
        {"task": "Suturing", "action": "No Action", "longest": 4},
        lambda pieces: [
            (p.start, p.end) for p in pieces if p.path[1:] == ["Suturing", "No Action"] and p.end - p.start <= 4
        ],
    )
    check({"phase": "Dissection", "shortest": 300}, long_dissection)
    check({"action": "Bleeding", "then_action": "Haemostasis", "within": 30}, controlled_bleeding)


def test_reports_and_the_dashboard_give_the_figures_of_the_exports(temset):
    project, api, raw = temset
    expected = {name: [fluency(own), *(seconds_by_name(own, level) for level in range(3))] for name, own in raw.items()}
    for case in project.cases.all():
        found = figures(api, case)
        del found[0]["Length"]
        for index, rows in enumerate(found):
            assert {name: row["value"] for name, row in rows.items()} == pytest.approx(
                expected[case.name][index], abs=1e-3
            )
            for name, row in rows.items():
                others = [
                    each[index][name] for key, each in expected.items() if key != case.name and name in each[index]
                ]
                assert row["others"] == len(others)
                assert row["percentiles"][2:3] == pytest.approx([median(others)] if others else [], abs=1e-3)

    moves = Counter((a.path[1], b.path[1]) for own in raw.values() for a, b in pairwise(own) if a.path[1] != b.path[1])
    assert {(a, b): int(count) for a, b, count in chart(api, project, "transitions", level="task")} == moves
    (source, target), count = moves.most_common(1)[0]
    assert len(search(api, project, task=source, then_task=target)) == count


def test_a_renamed_phase_does_not_come_back_with_the_next_export(scopeline, sample_data):
    scopeline("ingest", sample_data / "temset" / "TEMS-006")
    project = Project.objects.get()
    rename(project, "Dissection", "Resection")
    known = len(Taxonomy(project).under(["Resection"]))
    scopeline("ingest", sample_data / "temset" / "TEMS-001")
    assert not Taxonomy(project).under(["Dissection"])
    assert len(Taxonomy(project).under(["Resection"])) > known
