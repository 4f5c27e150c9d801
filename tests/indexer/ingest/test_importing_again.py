"""Imports into a case that is there already."""

import pytest
from django.core.management import CommandError
from playwright.sync_api import expect

from annotations import review, timelines
from annotations.models import Case, Revision
from indexer.ingest.near_names import nearly_match
from indexer.models import Job
from tests.factories import edit, make_member, run_queued_jobs, task, write_case
from tests.indexer.ingest.exports import frames, labels_of, region, task_of, write
from tests.indexer.ingest.test_browser import choose, press


@pytest.fixture
def add(project, admin, uploader):
    """Imports or previews files as the browser does, and returns the result."""

    def add(*files, preview=False, **choices):
        client = uploader(admin)
        uploads = [client.send(file.name, file.read_bytes()) for file in files]
        job = client.ask(uploads=uploads, choices={"case": "op", **choices}, preview=preview).data["id"]
        run_queued_jobs()
        return Job.objects.get(pk=job).result

    return add


@pytest.fixture
def ingest(project, scopeline, tmp_path):
    """Imports one label for each named part."""

    def ingest(**labels):
        tasks = [task(f"{name}.mp4", [(0, 2, label)]) for name, label in labels.items()]
        return scopeline("ingest", write_case(tmp_path / "op", tasks))

    return ingest


def submit_and_send_back(case):
    case.refresh_from_db()
    surgeon = make_member(case.project, "surgeon")
    review.submit(case, surgeon, case.current_revision)
    review.send_back(case, surgeon, case.current_revision, "Wrong.")


def test_corrections_outlast_their_preview(add, tmp_path):
    drawn = [region("l", 0, 2, "Cutt"), region("l", 1, 3, "Wash"), region("l", 3, 4, "Hook", "Clip")]
    export = write(tmp_path / "export.json", [task_of(drawn)])
    [doubt] = add(export, preview=True)["cases"][0]["doubts"]
    add(export, overlaps="earlier", labels={"Cutt": "Cut"}, regions={doubt["key"]: "Clip"})
    corrected = [(0, 2, "Cut"), (2, 3, "Wash"), (3, 4, "Clip")]
    shown = add(export, preview=True)
    assert (shown["overlap_rules"], shown["labels"][0]["label"]) == (["earlier"], "Cut")
    assert (add(export)["cases"][0]["outcome"], labels_of("op")) == ("unchanged", corrected)

    # They hold for a later export, but not for a region that its annotator has labelled anew.
    add(write(export, [task_of([*drawn[:2], region("l", 3, 4, "Bag")])]))
    assert labels_of("op") == [*corrected[:2], (3, 4, "Bag")]
    add(export, overlaps="middle", labels={"Cutt": "Cutt"})
    assert labels_of("op") == [(0, 1.5, "Cutt"), (1.5, 3, "Wash"), (3, 4, "Bag")]


def test_an_export_is_read_as_it_was_before(add, tmp_path):
    drawn = [frames("phase", 1, 10, "A"), frames("task", 1, 10, "B")]
    export = write(tmp_path / "export.json", [task_of(drawn, fps=5)])
    add(export, frame_rate=10, levels=["phase"])
    assert "the same frame rate as at its last import" in str(add(export)["cases"][0]["summary"])
    assert labels_of("op") == [(0, 1, "A")]
    add(export, frame_rate=20)
    assert labels_of("op") == [(0, 0.5, "A")]


def test_a_part_stays_in_the_case_that_it_was_moved_to(add, tmp_path):
    export = write(tmp_path / "export.json", [task(f"{name}.mp4", [(0, 1, name)]) for name in "ab"])
    add(export, cases={"op/b": "another"})
    assert [case["outcome"] for case in add(export)["cases"]] == ["unchanged", "unchanged"]
    assert (labels_of("op"), labels_of("another")) == ([(0, 1, "a")], [(0, 1, "b")])


def test_a_new_parts_labels_reach_an_edited_case(ingest, admin):
    ingest(a="A", b="B")
    edit(Case.objects.get(), admin, [(0, 1, "B")])  # which empties b
    assert "only the labels of parts that had none" in ingest(a="C", b="C", c="C")
    assert labels_of("op") == [(0, 1, "B"), (4, 6, "C")]
    assert "unchanged" in ingest(a="C", b="C", c="C")


def test_a_new_parts_labels_need_approval(ingest, project):
    ingest(a="A")
    case = Case.objects.get()
    review.approve(case, make_member(project, "surgeon"), approved := case.current_revision)
    ingest(b="B")
    case.refresh_from_db()
    assert labels_of("op") == [(0, 2, "A"), (2, 4, "B")]
    assert (case.status, case.trusted_revision) == ("in_correction", approved)


def test_labels_that_were_sent_back_are_trusted_in_no_later_import(ingest):
    ingest(a="A")
    submit_and_send_back(Case.objects.get())
    assert "trains no model" in ingest(b="B")
    assert Case.objects.get().trusted_revision is None
    ingest(a="Mended")
    assert Case.objects.get().trusted_revision == timelines.latest(Case.objects.get(), "imported")
    ingest(a="A")
    assert Case.objects.get().trusted_revision is None


def test_sending_back_a_copy_of_the_import_rejects_it_but_an_edit_does_not(ingest, admin):
    ingest(a="A")
    case = Case.objects.get()
    edit(case, admin, [(0, 1, "A")])
    submit_and_send_back(case)
    ingest(b="B")
    assert Case.objects.get().trusted_revision
    edit(case, admin, [(0, 2, "A"), (2, 4, "B")])
    submit_and_send_back(case)
    assert Case.objects.get().trusted_revision is None


def test_an_annotators_timeline_is_not_the_importers(add, admin, tmp_path):
    both = task("a.mp4", [(0, 1, "A")])
    both["annotations"] += task("a.mp4", [(0, 1, "B")], completed_by=2)["annotations"]
    add(write(tmp_path / "export.json", [both]))
    authors = dict(Revision.objects.values_list("timeline__name", "author"))
    assert authors == {"Imported": admin.pk, "Annotator 1": None, "Annotator 2": None}


@pytest.mark.parametrize(
    ("name", "other", "is_near"),
    [
        ("TEMS-006.mp4", "TEMS_6.mov", True),
        ("case12.mp4", "case12 (1).mp4", True),
        ("case12.mp4", "final_case12_720p.mp4", True),
        ("gallbladder_3.mp4", "galbladder3.mp4", True),
        ("part_1.mp4", "part_10.mp4", False),
        ("VID001.mp4", "VID002.mp4", False),
        ("left.mp4", "right.mp4", False),
    ],
)
def test_which_names_nearly_match(name, other, is_near):
    assert nearly_match(name, other) == nearly_match(other, name) == is_near


@pytest.mark.parametrize("first", ["both", "labels", "video"])
@pytest.mark.parametrize(("answer", "parts"), [("op_1_final.mp4", 1), ("", 2)])
def test_a_name_that_nearly_matches_is_asked_about_once(project, scopeline, tmp_path, first, answer, parts):
    given = {"labels": {"tasks": [task("op_1.mp4", [(0, 1, "A")])]}, "video": {"videos": {"op_1_final.mp4": (1, 0)}}}
    if first in given:
        scopeline("ingest", write_case(tmp_path / "first" / "op", **given.pop(first)))
    for files in given.values():
        folder = write_case(tmp_path / "op", **files)
    with pytest.raises(CommandError, match=r"may be those of op_1_final\.mp4"):
        scopeline("ingest", folder)
    scopeline("ingest", folder, f"--match=op_1.mp4={answer}")
    for again in ([], [f"--match=op_1.mp4={answer}"]):
        assert "unchanged" in scopeline("ingest", folder, *again)
    assert (Case.objects.get().parts.count(), labels_of("op")) == (parts, [(0, 1, "A")])


def test_the_preview_asks_for_the_video_and_names_what_was_not_used(project, admin, sign_in, tmp_path):
    folder = write_case(tmp_path, [task("op_1.mp4", [(0, 1, "A")])], {"op_1_final.mp4": (1, 0)})
    write(folder / "labels.eaf", "<ANNOTATION_DOCUMENT/>")
    page = sign_in(admin)
    choose(page, project, sorted(folder.iterdir()), "op")
    press(page, "Upload")
    expect(page.get_by_role("button", name="Import")).to_have_count(0)
    page.get_by_label("Video of op_1.mp4").select_option("op_1_final.mp4")
    press(page, "Update preview")
    expect(page.locator(".unused")).to_contain_text("labels.eaf")
    press(page, "Import 1 case")
    expect(page.locator(".unused")).to_contain_text("labels.eaf")
    assert list(map(str, Case.objects.get().parts.all())) == ["op_1_final.mp4"]


@pytest.mark.parametrize("preview", [True, False])
def test_only_the_command_names_its_options(add, scopeline, tmp_path, preview):
    export = write(tmp_path / "export.json", [task_of([frames("l", 1, 10, "A")])])
    assert "give its frame rate: 24" in add(export, preview=preview)["cases"][0]["error"]
    with pytest.raises(CommandError, match="--frame-rate"):
        scopeline("ingest", export)


def test_a_missing_file_is_reported_in_words(project, scopeline, tmp_path):
    (write_case(tmp_path / "op") / "a.mp4").symlink_to(tmp_path / "unplugged" / "a.mp4")
    with pytest.raises(CommandError, match=r"^a\.mp4 does not exist"):
        scopeline("ingest", tmp_path / "op")
