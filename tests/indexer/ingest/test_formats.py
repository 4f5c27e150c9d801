import json
import zipfile

import pytest
from django.core.management import CommandError

from annotations.models import Case
from indexer.ingest import archives
from indexer.models import Video
from tests.factories import numbered_video, task, write_case
from tests.indexer.ingest.exports import flat_rows, frames, labels_of, region, table, task_of, write

TASKS = [task_of([region("tricks", 0, 1.5, "Vesícula.Cut; “clip”"), region("tricks", 1.5, 3, "Close")])]
EXPECTED = [(0, 1.5, "Vesícula.Cut; “clip”"), (1.5, 3, "Close")]
CSV = table(TASKS)
HEADER, _, BODY = CSV.partition("\r\n")


def config(frame_rate=None, control="videoLabels"):
    rate = f'frameRate="{frame_rate}"' if frame_rate else ""
    return f'<View><TimelineLabels name="{control}" toName="v"/><Video name="v" value="$video" {rate}/></View>'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("min.json", json.dumps(list(flat_rows(TASKS))).encode()),
        ("17", json.dumps({**TASKS[0]["annotations"][0], "task": {"data": TASKS[0]["data"]}}).encode()),
        ("old.json", json.dumps([{"data": TASKS[0]["data"], "completions": TASKS[0]["annotations"]}]).encode()),
        ("plain.csv", CSV.encode()),
        ("served as.csv", table(TASKS, "\t").encode()),
        ("excel.CSV", table(TASKS, ";").encode("cp1252")),
        ("excel utf-8.csv", CSV.encode("utf-8-sig")),
        ("unicode text.txt", table(TASKS, "\t").encode("utf-16")),
        ("mac.csv", CSV.replace("\r\n", "\r").encode()),
        ("typed.csv", f"sep=,\nLabels, May\n\n{HEADER.upper().replace('_', ' ')}\n,,\n{BODY},,,,\nTotal,1\n".encode()),
    ],
)
def test_every_way_of_saving_an_export_reads_the_same(scopeline, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    scopeline("ingest", tmp_path / name)
    assert labels_of("a") == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cut.csv", CSV[:-90] + '"\n', "row 2, column “tricks”, are not whole JSON"),
        ("typed.csv", f"{CSV}2,1,2,#NAME?,b.mp4", "row 3, column “tricks”, holds '#NAME"),
        ("cut.json", json.dumps(TASKS)[:-9], "not valid JSON"),
        ("empty.json", "", "is empty"),
        ("header.csv", HEADER, "no tasks"),
        ("book.xlsx", "PK", "cannot be opened as a workbook"),
        ("ner.json", [task_of([{"type": "labels", "value": {"start": 0, "end": 4, "text": "Anna"}}])], "labels text"),
        (
            "ner.min.json",
            [{"annotator": 1, "label": [{"start": 0, "end": 4, "text": "a", "labels": []}]}],
            "labels text",
        ),
        ("images.json", [{"id": 1, "data": {"image": "a.png"}, "annotations": []}], "names a video"),
        ("broken.zip", "PK", "not a zip file"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(scopeline, tmp_path, name, content, cause):
    with pytest.raises(CommandError, match=f"{name}.*{cause}"):
        scopeline("ingest", write(tmp_path / name, content))


def test_stray_files_stop_no_case_but_a_broken_export_does(scopeline, tmp_path):
    folder = write_case(tmp_path / "op", TASKS, {"a.mp4": (1, 0)})
    for name, content in {"a.xml": "<Clip/>", "vitals.csv": "t,pulse\n0,70", "recorder.json": {"model": 1}}.items():
        write(folder / name, content)
    write(tmp_path / "papers" / "list.csv", "a,b")
    assert "op/recorder.json: this is not a Label Studio export" in scopeline("ingest", tmp_path)
    write(write_case(tmp_path / "other", videos={"a.mp4": (1, 1)}) / "export.json", '[{"data"')
    with pytest.raises(CommandError, match=r"export\.json.*not valid JSON"):
        scopeline("ingest", tmp_path)
    assert list(map(str, Case.objects.all())) == ["op"]


@pytest.mark.parametrize(
    ("configs", "data", "options", "end"),
    [
        ([config(50)], {}, [], 1),
        ([config()], {"fps": 10}, [], 50 / 24),
        ([config("$speed")], {"speed": "10"}, [], 5),
        ([config(0.04), config(30, "other")], {}, [], 2),
        ([], {"FPS": 20}, [], 2.5),
        ([config(50)], {}, ["--frame-rate=5"], 10),
    ],
)
def test_where_the_frame_rate_comes_from(scopeline, tmp_path, configs, data, options, end):
    write(tmp_path / "op" / "export.json", [task_of([frames("videoLabels", 1, 50, "A")], **data)])
    for number, xml in enumerate(configs):
        write(tmp_path / f"{number}.xml", xml)
    assert "Frames were counted at" in scopeline("ingest", tmp_path, *options)
    assert labels_of("op") == [(0, pytest.approx(end), "A")]


@pytest.mark.parametrize(("configs", "cause"), [([], "does not say"), ([config(25), config(30)], "could be 25 or 30")])
def test_the_frame_rate_is_never_taken_from_the_video(scopeline, tmp_path, configs, cause):
    folder = write_case(tmp_path / "op", [task_of([frames("videoLabels", 1, 5, "A")])], {"a.mp4": (1, 0)})
    for number, xml in enumerate(configs):
        write(folder / f"{number}.xml", xml)
    with pytest.raises(CommandError, match=cause):
        scopeline("ingest", folder)


def zipped(file, members):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file


def test_a_zip_stands_for_its_folders_and_only_videos_are_kept(scopeline, tmp_path, settings):
    members = {
        "all/one/videos/a.mp4": numbered_video(3).read_bytes(),
        "all\\one\\labels.csv": CSV,
        "all/two/17": json.dumps(TASKS),
        "__MACOSX/all/._one": "",
        "../../escaped.json": json.dumps(TASKS),
    }
    before = set(settings.HOME.uploads.rglob("*.*"))
    scopeline("ingest", zipped(tmp_path / "all.zip", members))
    assert labels_of("one") == labels_of("two") == EXPECTED
    assert set(settings.HOME.uploads.rglob("*.*")) - before == {Video.objects.get().path}
    assert Case.objects.count() == 2


def test_a_zip_beside_videos_holds_their_labels(scopeline, tmp_path):
    folder = write_case(tmp_path / "op", videos={"a.mp4": (3, 0)})
    zipped(folder / "project-3.zip", {"project-3/result.json": json.dumps(TASKS)})
    scopeline("ingest", folder)
    assert labels_of("op") == EXPECTED


def test_a_zip_that_would_unpack_to_too_much_is_refused(scopeline, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_TEXT_BYTES", 2**20)
    with pytest.raises(CommandError, match="1 MB of text"):
        scopeline("ingest", zipped(tmp_path / "a.zip", {"a.json": " " * 2**21}))


LONG = "x" * 85


def test_a_name_that_label_studio_cut_short_finds_its_only_video(scopeline, tmp_path):
    tasks = [task(f"{LONG[:70]}_SJdMn8y.mp4", [(0, 1, "A")])]
    scopeline("ingest", write_case(tmp_path / "op", tasks, {"b.mp4": (2, 1), f"{LONG}_VID002.mp4": (1, 0)}))
    assert labels_of("op") == [(2, 3, "A")]


def test_an_ambiguous_match_is_asked_about_and_the_answer_remembered(scopeline, tmp_path):
    name = f"{LONG[:70]}_SJdMn8y.mp4"
    folder = write_case(tmp_path / "op", [task(name, [(0, 1, "A")])], {f"{LONG}_{n}.mp4": (n, n) for n in (1, 2)})
    with pytest.raises(CommandError, match=r"could be x+_1\.mp4 or x+_2\.mp4"):
        scopeline("ingest", folder)
    scopeline("ingest", folder, f"--match={name}={LONG}_2.mp4")
    assert labels_of("op") == [(1, 2, "A")]
    scopeline("ingest", write(tmp_path / "later.json", [task(name, [(0, 2, "B")])]))
    assert labels_of("op") == [(1, 3, "B")]


def test_a_match_that_names_overrule_is_refused(scopeline, tmp_path):
    folder = write_case(tmp_path / "op", [task("a.mp4", [(0, 1, "A")])], {"a.mp4": (1, 0), "b.mp4": (1, 1)})
    with pytest.raises(CommandError, match=r"cannot be matched to b\.mp4: its video is a\.mp4"):
        scopeline("ingest", folder, "--match=a.mp4=b.mp4")
    with pytest.raises(CommandError, match=r"No task's video is named z\.mp4.*a\.mp4"):
        scopeline("ingest", folder, "--match=z.mp4=b.mp4")


def test_a_recorders_file_name_does_not_put_labels_on_another_operation(scopeline, tmp_path):
    tasks = [task_of([region("l", 0, 1, op)], video=f"/data/local-files/?d={op}/VID001.mp4") for op in ("op1", "op2")]
    scopeline("ingest", write_case(tmp_path / "op1", videos={"VID001.mp4": (1, 0)}))
    with pytest.raises(CommandError, match=r"op2/VID001\.mp4 may be another operation's"):
        scopeline("ingest", write(tmp_path / "export.json", tasks[1:]))
    assert Case.objects.get().current_revision is None
    write_case(tmp_path / "op2", videos={"VID001.mp4": (1, 1)})
    scopeline("ingest", write(tmp_path / "export.json", tasks).parent)
    assert [labels_of(op) for op in ("op1", "op2")] == [[(0, 1, "op1")], [(0, 1, "op2")]]


def test_json_beside_case_folders_must_be_an_export_if_none_of_them_has_one(scopeline, tmp_path):
    write_case(tmp_path / "op", videos={"a.mp4": (1, 0)})
    with pytest.raises(CommandError, match=r"labels\.json: this is not a Label Studio export"):
        scopeline("ingest", write(tmp_path / "labels.json", {"phases": []}).parent)
    write_case(tmp_path / "op", TASKS)
    scopeline("ingest", tmp_path)


@pytest.mark.parametrize("videos", [{}, {"a.mp4": (1, 0)}])
@pytest.mark.parametrize("one_by_one", [False, True])
def test_a_case_whose_only_json_is_no_export_fails(scopeline, tmp_path, videos, one_by_one):
    folder = write(write_case(tmp_path / "op", videos=videos) / "labels.json", {"phases": []}).parent
    with pytest.raises(CommandError, match=r"labels\.json: this is not a Label Studio export"):
        scopeline("ingest", *(folder.iterdir() if one_by_one else [folder]))
    assert not Case.objects.exists()
