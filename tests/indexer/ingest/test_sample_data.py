"""The real exports, checked against what is computed here straight from the files."""

import csv
import json
from collections import defaultdict
from itertools import pairwise

import pytest
from django.core.management import CommandError

from annotations.models import Project


def test_temset_arrives_whole_and_in_order(scopeline, sample_data):
    result = scopeline("ingest", sample_data / "temset", "--taxonomy=tems", "--json")
    assert result["levels"] == {"Phase": 5, "Task": 12, "Action": 21}
    assert (len(result["cases"]), sum(len(case["parts"]) for case in result["cases"])) == (7, 40)
    rows = defaultdict(list)
    for row in csv.DictReader(scopeline("export").splitlines()):
        rows[row["case"], row["part"]].append((float(row["part_start"]), float(row["part_end"]), row["label"]))

    for case in result["cases"]:
        tasks = json.loads((sample_data / "temset" / case["case"] / f"{case['case']}.json").read_text())
        assert case["parts"] == sorted(task["file_upload"][9:] for task in tasks)
        for task in tasks:
            regions = [result["value"] for result in task["annotations"][0]["result"]]
            edges = sorted({round(region[edge], 6) for region in regions for edge in ("start", "end")})
            for moment in ((start + end) / 2 for start, end in pairwise(edges) if end - start > 1e-5):
                covering = [region["labels"][0] for region in regions if region["start"] < moment < region["end"]]
                part = rows[case["case"], task["file_upload"][9:]]
                exported = [label for start, end, label in part if start <= moment < end]
                assert len(exported) == min(1, len(covering))
                assert set(exported) <= {label.replace("Haemostatis", "Haemostasis") for label in covering}


def test_temset_survives_export_and_import(scopeline, sample_data, tmp_path):
    scopeline("ingest", sample_data / "temset", "--taxonomy=tems")
    before = scopeline("export")
    (tmp_path / "all.json").write_text(scopeline("export", "--format=label-studio"))
    Project.objects.update(name="First")
    scopeline("ingest", tmp_path / "all.json")
    assert scopeline("export") == before


def test_a_video_with_no_stream_is_named(scopeline, sample_data):
    with pytest.raises(CommandError, match=r"no-stream\.mp4"):
        scopeline("ingest", sample_data / "clips" / "no-stream.mp4")
