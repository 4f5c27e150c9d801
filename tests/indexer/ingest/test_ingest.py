import json
import shutil

import pytest
from django.core.management import CommandError

from annotations.models import Case, Label, Project, Revision, SourceExport
from tests.factories import edit, make_member, numbered_video, spans_of, task, write_case


def parts_of(name):
    return [(part.name, hasattr(part, "video")) for part in Case.objects.get(name=name).parts.all()]


def labels_of(name):
    return spans_of(Case.objects.get(name=name))


def test_a_folder_is_a_case_with_its_parts_in_natural_order(scopeline, tmp_path):
    tasks = [
        task("part_10.mp4", [(0, 1, "C")]),
        task("Part_2_left.mp4", [(0, 2, "B")]),
        task("part_3.mp4", [(1, 3, "B")], 4),
    ]
    videos = {"part 10.MP4": (1, 0), "Part 2 (left).mp4": (2, 0), "part 1.mp4": (3, 0)}
    folder = write_case(tmp_path / "op", tasks, videos)
    (folder / "._part 1.mp4").write_text("resource fork")
    (folder / "notes.txt").write_text("stray")
    report = scopeline("ingest", folder)
    assert parts_of("op") == [
        ("part 1.mp4", True),
        ("Part 2 (left).mp4", True),
        ("part_3.mp4", False),
        ("part 10.MP4", True),
    ]
    assert labels_of("op") == [(3, 5, "B"), (6, 8, "B"), (9, 10, "C")]
    assert "part_3.mp4 has labels, but no video matches it" in report
    assert bytes(SourceExport.objects.get().content) == (folder / "export.json").read_bytes()


def test_videos_that_kept_their_upload_prefix_are_ordered_without_it(scopeline, tmp_path):
    scopeline("ingest", write_case(tmp_path / "copied", videos={"ffffffff-a1.mp4": (1, 0), "00000000-a2.mp4": (2, 0)}))
    scopeline("ingest", write_case(tmp_path / "dated", videos={"20240519-a.mp4": (1, 1), "20240518-b.mp4": (2, 1)}))
    assert parts_of("copied") == [("a1.mp4", True), ("a2.mp4", True)]
    assert parts_of("dated") == [("20240518-b.mp4", True), ("20240519-a.mp4", True)]


def test_subfolders_for_videos_and_labels_belong_to_their_case(scopeline, tmp_path):
    write_case(tmp_path / "op" / "Videos", videos={"a.mp4": (1, 0)})
    write_case(tmp_path / "op" / "labels", [task("a.mp4", [(0, 1, "A")])])
    scopeline("ingest", tmp_path)
    assert (parts_of("op"), labels_of("op")) == ([("a.mp4", True)], [(0, 1, "A")])


def test_ingesting_twice_changes_nothing(scopeline, tmp_path):
    folder = write_case(tmp_path / "op", [task("a.mp4", [(0, 1.2, "A"), (0.8, 9, "B")])], {"a.mp4": (2, 0)})
    outcomes = [scopeline("ingest", folder, "--json")["cases"][0]["outcome"] for _ in range(2)]
    assert (outcomes, Revision.objects.count()) == (["created", "unchanged"], 1)
    assert labels_of("op") == [(0, 1, "A"), (1, 2, "B")]


def test_video_and_earlier_parts_may_arrive_after_the_labels(scopeline, tmp_path):
    scopeline("ingest", write_case(tmp_path / "op", [task("b.mp4", [(0.5, 1, "A")], length=2.01)]))
    scopeline("ingest", write_case(tmp_path / "later" / "op", videos={"a.mp4": (3, 0), "b.mp4": (2, 0)}))
    assert (parts_of("op"), labels_of("op")) == ([("a.mp4", True), ("b.mp4", True)], [(3.5, 4, "A")])


def test_a_changed_export_adds_a_revision_but_replaces_no_edit(scopeline, tmp_path):
    scopeline("ingest", write_case(tmp_path / "op", [task("a.mp4", [(0, 5, "A")]), task("b.mp4", [(0, 5, "A")])]))
    scopeline("ingest", write_case(tmp_path / "op", [task("a.mp4", [(0, 5, "B")])]))
    assert labels_of("op") == [(0, 5, "B"), (5, 10, "A")]
    case = Case.objects.get()
    edit(case, make_member(case.project), [(0, 1, "A")])
    assert "not current" in scopeline("ingest", write_case(tmp_path / "op", [task("a.mp4", [(0, 5, "C")])]))
    assert labels_of("op") == [(0, 1, "A")]


def test_near_duplicates_are_pointed_out_but_not_merged(scopeline, tmp_path):
    regions = [(0, 1, "Cut.Haemostasis"), (1, 2, "cut . haemostasis"), (2, 3, "Cut.Haemostatis")]
    report = scopeline("ingest", write_case(tmp_path / "op", [task("a.mp4", regions)]))
    assert [label for *_, label in labels_of("op")] == ["Cut.Haemostasis", "Cut.Haemostasis", "Cut.Haemostatis"]
    assert "“Haemostatis” looks like “Haemostasis”" in report


def test_ground_truth_wins_and_cancelled_work_and_predictions_do_not_count(scopeline, tmp_path):
    both = task("a.mp4", [(0, 1, "Truth")], ground_truth=True)
    both["annotations"] += task("a.mp4", [(0, 1, "Other")], completed_by=2, updated_at="2030")["annotations"]
    both["annotations"] += task("a.mp4", [(0, 1, "Skipped")], was_cancelled=True)["annotations"]
    both["predictions"] = task("a.mp4", [(0, 1, "Predicted")])["annotations"]
    scopeline("ingest", write_case(tmp_path / "op", [both]))
    assert labels_of("op") == [(0, 1, "Truth")]
    assert sorted(Case.objects.get().timelines.values_list("name", flat=True)) == [
        "Annotator 1",
        "Annotator 2",
        "Imported",
    ]
    assert sorted(map(str, Label.objects.all())) == ["Other", "Truth"]


def test_a_failed_case_leaves_nothing_and_stops_no_other(scopeline, tmp_path):
    write_case(tmp_path / "1-bad-label", [task("a.mp4", [(0, 1, "New"), (1, 2, "x" * 400)])], {"a.mp4": (2, 0)})
    (write_case(tmp_path / "2-bad-video", [task("a.mp4", [(0, 1, "New")])]) / "a.mp4").write_text("not video")
    (write_case(tmp_path / "3-bad-json") / "settings.json").write_text('{"theme": "dark"}')
    write_case(tmp_path / "4-good", [task("a.mp4", [(0, 1, "Kept")])])
    with pytest.raises(
        CommandError, match=r"(?s)longer than 300.*a\.mp4 is not a video.*settings\.json.*not a Label Studio"
    ):
        scopeline("ingest", tmp_path)
    assert [list(map(str, model.objects.all())) for model in (Case, Label)] == [["4-good"], ["Kept"]]


def test_a_total_failure_leaves_no_project(scopeline, tmp_path):
    with pytest.raises(CommandError, match="missing does not exist"):
        scopeline("ingest", tmp_path / "missing")
    assert not Project.objects.exists()


def test_another_operation_cannot_slip_into_a_case_of_the_same_name(scopeline, tmp_path):
    write_case(tmp_path / "2025" / "op", videos={"a.mp4": (1, 0)})
    write_case(tmp_path / "2026" / "op", videos={"a.mp4": (1, 1), "b.mp4": (2, 1)})
    with pytest.raises(CommandError, match="would be the same case"):
        scopeline("ingest", tmp_path)
    with pytest.raises(CommandError, match=r"different video named a\.mp4"):
        scopeline("ingest", tmp_path / "2026")
    assert parts_of("op") == [("a.mp4", True)]


def test_a_copy_of_a_part_is_refused(scopeline, tmp_path):
    with pytest.raises(CommandError, match="is a copy of"):
        scopeline("ingest", write_case(tmp_path / "op", videos={"a.mp4": (1, 0), "a - Copy.mp4": (1, 0)}))


def test_a_moved_folder_is_found_again(scopeline, tmp_path):
    scopeline("ingest", write_case(tmp_path / "old" / "op", videos={"a.mp4": (1, 0)}))
    shutil.move(tmp_path / "old", tmp_path / "new")
    scopeline("ingest", tmp_path / "new")
    assert Case.objects.get().parts.get().video.path == tmp_path / "new" / "op" / "a.mp4"


@pytest.fixture
def lone_export(tmp_path):
    tasks = [task(name, [(0, 1, "A")]) for name in ("x_1.mp4", "x_2.mp4", "y_1.mp4")]
    return write_case(tmp_path, tasks) / "export.json"


@pytest.mark.parametrize(
    ("option", "cases"),
    [("--case=op", ["op"]), ("--case-per-task", ["x_1", "x_2", "y_1"]), ("--case-pattern=^(.)_", ["x", "y"])],
)
def test_a_lone_export_is_grouped_as_told(scopeline, lone_export, option, cases):
    with pytest.raises(CommandError, match="--case-per-task"):
        scopeline("ingest", lone_export)
    scopeline("ingest", lone_export, option)
    assert list(map(str, Case.objects.all())) == cases


def test_a_lone_export_finds_known_parts_unless_that_is_ambiguous(scopeline, lone_export, tmp_path):
    write_case(tmp_path / "x", videos={"x_1.mp4": (1, 0), "x_2.mp4": (1, 1)})
    write_case(tmp_path / "y", videos={"y_1.mp4": (1, 2)})
    scopeline("ingest", tmp_path)
    assert [labels_of(name) for name in "xy"] == [[(0, 1, "A"), (1, 2, "A")], [(0, 1, "A")]]
    shutil.copy(numbered_video(1, 3), write_case(tmp_path / "z") / "y_1.mp4")
    scopeline("ingest", tmp_path / "z")
    with pytest.raises(CommandError, match="could belong to"):
        scopeline("ingest", lone_export)


def test_frames_need_the_rate_of_the_labelling_config(scopeline, tmp_path):
    drawn = task("a.mp4", [])
    value = {"ranges": [{"start": 11, "end": 20}], "timelinelabels": ["A"]}
    drawn["annotations"][0]["result"] = [{"type": "timelinelabels", "value": value}]
    folder = write_case(tmp_path / "op", [drawn])
    with pytest.raises(CommandError, match="--frame-rate"):
        scopeline("ingest", folder)
    scopeline("ingest", folder, "--frame-rate=25")
    assert labels_of("op") == [(0.4, 0.8, "A")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_export_saved_again_on_windows_reads_the_same(scopeline, tmp_path, encoding):
    text = json.dumps([task("a.mp4", [(0, 1, "Vesícula")])], ensure_ascii=False, indent=2)
    (tmp_path / "EXPORT.JSON").write_text(text, encoding, newline="\r\n")
    scopeline("ingest", tmp_path / "EXPORT.JSON")
    assert labels_of("a") == [(0, 1, "Vesícula")]
