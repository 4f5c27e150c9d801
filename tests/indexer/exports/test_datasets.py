import csv
import io
from zipfile import ZipFile

import av
import pytest

from annotations.models import Case
from indexer.models import Job
from tests.factories import api_client, edit, frame_number, run_queued_jobs, task, write_case

REGIONS = [(0, 1, "Cut.Hook"), (1, 4, "Cut.Wash"), (4, 5, "Out of Body"), (5, 8, "=Close")]


@pytest.fixture
def export(project, admin):
    """Returns the job, and a function that downloads its file."""

    def export(**options):
        client = api_client(admin)
        pk = client.post(f"/api/projects/{project.pk}/datasets/", options).data["id"]
        run_queued_jobs()
        return Job.objects.get(pk=pk), lambda: client.get(f"/api/jobs/{pk}/dataset/")

    return export


def rows(archive, name):
    return list(csv.DictReader(archive.read(name).decode().splitlines()))


def test_each_frame_gets_its_label(export, scopeline, tmp_path):
    scopeline("ingest", write_case(tmp_path, [task("a.mp4", [(0.4, 0.8, "A")])], {"a.mp4": (1, 0)}), "--case=../op")
    _, download = export(format="frames", frame_rate="")
    table = rows(ZipFile(io.BytesIO(download().getvalue())), "%2E.%2Fop/a.mp4.csv")
    assert [row["label"] for row in table] == [""] * 10 + ["A"] * 10 + [""] * 5
    assert table[10] == {"frame": "10", "time": "0.4", "label": "A"}


def test_frames_without_video_need_a_rate(export, scopeline, tmp_path):
    scopeline("ingest", write_case(tmp_path / "op", [task("a.mp4", [(1, 3, "A")])]))
    assert "Give a frame rate" in export(format="frames")[0].message
    _, download = export(format="frames", frame_rate=1)
    assert [row["label"] for row in rows(ZipFile(io.BytesIO(download().getvalue())), "op/a.mp4.csv")] == ["", "A", "A"]


def test_microclips_hold_their_frames_and_nothing_that_must_stay(export, scopeline, admin, tmp_path):
    write_case(tmp_path / "Jane", [task("Doe.mp4", REGIONS)], {"Doe.mp4": (10, 0)})
    write_case(tmp_path / "unapproved", videos={"b.mp4": (2, 1)})
    scopeline("ingest", tmp_path)
    edit(Case.objects.get(name="unapproved"), admin, [(0, 2, "Cut.Hook")])
    _, download = export(format="microclips")
    content = download().getvalue()
    archive, found = ZipFile(io.BytesIO(content)), []
    for row in rows(archive, "labels.csv"):
        with av.open(io.BytesIO(archive.read(row["file"]))) as clip:
            assert len(clip.streams) == 1
            numbers = [frame_number(frame.to_ndarray(format="gray")) for frame in clip.decode(video=0)]
        found.append((row["label"], row["task"], numbers))
    assert found == [
        ("Cut.Hook", "Hook", list(range(25))),
        ("Cut.Wash", "Wash", list(range(25, 50))),
        ("'=Close", "", list(range(175, 200))),
    ]
    assert (len(archive.namelist()), b"Jane" in content, b"Doe" in content) == (4, False, False)
    assert "Jane as case-" in admin.memberships.get().project.log.get(text__startswith="microclips").text

    edit(Case.objects.get(name="Jane"), admin, [(0, 1, "Out of Body")])
    assert "have changed" in download().data["detail"]


def test_video_that_nobody_checked_for_out_of_body_frames_stays(export, scopeline, tmp_path):
    scopeline("ingest", write_case(tmp_path / "op", [task("a.mp4", [(0, 2, "Cut")])], {"a.mp4": (2, 0)}))
    assert "none may leave" in export(format="microclips")[0].message
