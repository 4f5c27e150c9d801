"""Case details in the CSV, the set of features, and the manual's two programs, run as they are printed."""

import csv
import io
import re
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from annotations import review
from annotations.models import Case
from indexer.cases import details
from indexer.features.case_features import CaseFeatures
from indexer.prelabelling.versions import present_spec
from inference.forecast.compact import agents_fit
from inference.progress import silent
from tests.factories import api_client, edit, make_member, make_project, run_queued_jobs, spans_of, task, write_case

MANUAL = Path(__file__).parents[3] / "docs" / "exporting.md"
READING, LABELLING = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)


def test_a_csv_with_details_keeps_text_as_text_and_comes_back_whole(project, admin, scopeline, tmp_path):
    for name in ("one", "two"):
        scopeline("ingest", write_case(tmp_path / name, [task("a.mp4", [(0, 2, "Cut"), (2, 3, "Wash")])]))
    plain, case, copy = scopeline("export"), Case.objects.get(name="one"), make_project("Copy", paths=[])
    for each in (copy, project):
        flag = each.case_fields.create(name="Start", kind="rating", lowest=0, highest=1)
        grade = each.case_fields.create(name="=Grade", kind="choice", choices=["+", "++"])
        change = each.case_fields.create(name="Change", kind="number")
    typed = {"surgeon": "=A", "tags": "@x, y", flag.key: "1", grade.key: "++", change.key: "-1.125"}
    api_client(admin).patch(f"/api/cases/{case.pk}/details/", {**typed, "operated_on": "2024-02-01"})
    assert scopeline("export") == plain

    with pytest.raises(CommandError, match="no approved case"):
        scopeline("export", "--approved-only")
    review.approve(case, surgeon := make_member(project, "surgeon"), case.current_revision)
    text = scopeline("export", "--details", "--approved-only")
    header, *rows = (row[8:] for row in csv.reader(text.splitlines()))
    assert header == ["status", "surgeon", "operated_on", "tags", "field:Start", "field:=Grade", "field:Change"]
    assert rows == [["approved", "'=A", "2024-02-01", "'@x, y", "1", "'++", "-1.125"]] * 2
    address = f"/api/projects/{project.pk}/export/csv/?details=true&approved_only=true"
    assert api_client(admin).get(address).content.decode() == text

    (tmp_path / "all.csv").write_text(text := scopeline("export", "--details"))
    call_command("ingest", tmp_path / "all.csv", "--project=Copy", stdout=io.StringIO())
    client, sheet = api_client(make_member(copy, "admin")), SimpleUploadedFile("all.csv", text.encode())
    client.post(f"/api/projects/{copy.pk}/case-details/", {"file": sheet}, format="multipart")
    again = client.get(f"/api/projects/{copy.pk}/export/csv/?details=true").content.decode()
    assert (again, copy.event_types.count()) == (text.replace("approved", "imported"), 1)
    assert details.details_of(copy.cases.get(name="one")).surgeon == "=A"

    edit(case, surgeon, [(0, 1, "Wash")])
    with pytest.raises(CommandError, match="one is not approved"):
        scopeline("export", "one", "--approved-only")


def test_the_manuals_programs_read_the_features_and_label_a_video(
    project, admin, scopeline, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(agents_fit, "MAX_UPDATES", 5)
    regions = [(0, 2, "Cut"), (4, 5, "Out of Body"), (5, 8, "Close")]
    write_case(tmp_path / "Jane", [task("Doe.mp4", regions, 9)], {"Doe.mp4": (9, 0)})
    write_case(tmp_path / "new", videos={"part1.mp4": (2, 0), "part2.mp4": (3, 0)})
    scopeline("ingest", tmp_path)
    scopeline("train", "--horizons=1", "--no-fine-tune")
    run_queued_jobs()
    monkeypatch.chdir(tmp_path / "new")
    client, case = api_client(admin), Case.objects.get(name="Jane")

    job = client.post(f"/api/projects/{project.pk}/datasets/", {"format": "features"}).data["id"]
    run_queued_jobs()
    Path("features.zip").write_bytes(content := client.get(f"/api/jobs/{job}/dataset/").getvalue())
    assert ZipFile("features.zip").namelist() == ["dataset.json", f"case-{case.pk:04}.npz"]
    assert not re.search(b"Jane|Doe\\.", content)
    exec(READING, program := {})
    [read] = program["cases"]
    assert read["times"].tolist() == [
        0.5,
        1.5,
        7.5,
    ]  # not near the marked stretch, nor the last second, which is unchecked
    assert [program["names"][label] for label in read["labels"]] == ["Cut", "Cut", "Close"]
    assert np.array_equal(read["features"], CaseFeatures(case, present_spec(project)).features(silent)[[0, 1, 7]])
    edit(case, admin, [(0, 1, "Out of Body")])
    assert "have changed" in client.get(f"/api/jobs/{job}/dataset/").data["detail"]

    client.post(f"/api/projects/{project.pk}/labels/rename/", {"old": "Cut", "new": "Incise"})
    scopeline("model", "--export=model.zip")
    capsys.readouterr()
    exec(LABELLING, {})
    printed = re.findall(r"(\S+) (\S+) (.+) \d+%", capsys.readouterr().out)
    by_second = [label for start, end, label in printed for _ in range(int(float(start)), int(float(end)))]
    prelabel = spans_of(Case.objects.get(name="new"))
    assert by_second == [label for start, end, label in prelabel for _ in range(int(start), int(end))]
    assert (len(by_second), by_second[0]) == (5, "Incise")
    assert max(len(each.splitlines()) for each in (READING, LABELLING)) <= 10
