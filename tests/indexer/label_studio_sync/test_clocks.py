"""A picture that starts after its sound. test_live.py shows that Label Studio goes by the file's own clock."""

import json
import shutil

import pytest

from annotations.models import Case
from tests.indexer.ingest.exports import frames, labels_of, region, task_of, write
from tests.indexer.label_studio_sync.videos import late_video

IN_SECONDS = [region("l", 0, 0.4, "Dark"), region("l", 0.6, 2, "A"), region("l", 2, 5, "B")]
IN_FRAMES = [frames("l", 1, 10, "Dark"), frames("l", 16, 50, "A"), frames("l", 51, 125, "B")]
ON_THE_PICTURE = [(0, 1, "A"), (1, 4, "B")]


def folder_with(tmp_path, results, video="a.mp4"):
    folder = write(tmp_path / "op" / "export.json", [task_of(results, fps=25)]).parent
    shutil.copy(late_video(video.rpartition(".")[2]), folder / video)
    return folder


@pytest.mark.parametrize(("results", "kind"), [(IN_SECONDS, "label-studio"), (IN_FRAMES, "label-studio-frames")])
def test_labels_land_on_their_pictures_and_are_exported_where_they_were_drawn(scopeline, tmp_path, results, kind):
    report = scopeline("ingest", folder_with(tmp_path, results))
    assert labels_of("op") == ON_THE_PICTURE
    assert "its picture starts 1.00 s into the file" in report
    assert "past the video's end" not in report

    exported = scopeline("export", f"--format={kind}")
    last = json.loads(exported)[0]["annotations"][0]["result"][-1]
    assert last["value"].items() >= results[-1]["value"].items()
    scopeline("ingest", write(tmp_path / "again.json", exported))
    assert labels_of("op") == ON_THE_PICTURE


def test_labels_that_came_before_their_video_move_once(scopeline, tmp_path):
    folder = folder_with(tmp_path, IN_SECONDS)
    scopeline("ingest", folder / "export.json", "--case=op")
    for given in (folder / "a.mp4", folder / "a.mp4", folder):
        scopeline("ingest", given, "--case=op")
        assert labels_of("op") == ON_THE_PICTURE
    case = Case.objects.get()
    assert (case.status, case.trusted_revision) == ("imported", case.current_revision)


@pytest.mark.parametrize("original", ["a.ts", "a.mkv"])
def test_a_converted_copy_is_taken_to_start_at_its_first_frame(scopeline, tmp_path, original):
    scopeline("ingest", folder_with(tmp_path, [region("l", 1, 2, "A")], original))
    assert labels_of("op") == [(1, 2, "A")]
