"""Every file that is given is used, or is named with the reason."""

import os
import subprocess

import pytest
from django.core.management import CommandError
from playwright.sync_api import expect

from annotations.models import Case, Part
from indexer.models import Job, Upload, Video
from tests.factories import make_member, numbered_video, run_queued_jobs, task, write_case
from tests.indexer.ingest.exports import labels_of, write
from tests.indexer.ingest.test_browser import choose, press
from tests.indexer.ingest.test_formats import config, zipped
from tests.indexer.media.test_recorders import played


def test_the_command_names_every_file_that_it_passes_over(scopeline, tmp_path):
    folder = write_case(tmp_path / "all" / "op", videos={"a.mp4": (1, 0)})
    for name in ("a.eaf", "b.flv", ".old/c.mp4", "Thumbs.db", "._a.mp4", ".DS_Store", "plan.xlsx", "\udcff.pdf"):
        write(folder / name, "")
    write(folder / "log.txt", "Time\tMessage\n0\tRecording")
    write(folder / "config.xml", "<Clip/>")
    write(tmp_path / "all" / "papers" / "list.csv", "a,b")
    zipped(folder / "more.zip", {"d.mp4": "", "e.zip": "", "f.srt": ""})
    os.mkfifo(folder / "pipe.mp4")

    lines = [line for line in scopeline("ingest", tmp_path / "all").splitlines() if line.startswith("Not used: ")]
    reasons = {
        "op/a.eaf": "not an ELAN file",
        "op/b.flv": "neither video nor labels from .flv files",
        "op/\N{REPLACEMENT CHARACTER}.pdf": ".pdf files",
        "op/.old": "hidden",
        "op/plan.xlsx": "cannot be opened as a workbook",
        "op/log.txt": "not a Label Studio export",
        "op/config.xml": "not a labelling config",
        "papers/list.csv": "not a Label Studio export",
        "more.zip/d.mp4": "unpack it first",
        "more.zip/e.zip": "a zip inside a zip",
        "more.zip/f.srt": ".srt files",
        "op/pipe.mp4": "not an ordinary file",
    }
    assert {
        name: any(name in line and why in line for line in lines) for name, why in reasons.items()
    } == dict.fromkeys(reasons, True)
    assert not any(litter in line for line in lines for litter in ("Thumbs", "._a", "DS_Store"))
    assert list(map(str, Part.objects.all())) == ["a.mp4"]


def test_a_heap_of_pictures_hides_no_other_file_and_counts_towards_no_limit(scopeline, tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.ingest.discovery.MAX_FILES", 5)
    folder = write_case(tmp_path / "op", videos={"a.mp4": (1, 0)})
    for name in (*(f"{number}.jpg" for number in range(30)), "z.flv"):
        write(folder / name, "")
    write(folder / "config.xml", config())
    pictures, video, unneeded = scopeline("ingest", folder, "--json")["unused"]
    assert "op/19.jpg and 10 more: " in pictures
    assert video.startswith("op/z.flv: ")
    assert unneeded == "op/config.xml: a labelling config is used only with an export."


def test_a_folder_with_nothing_to_import_says_what_it_has(scopeline, tmp_path):
    with pytest.raises(CommandError, match=r"holds no videos.*\nop/a\.srt: "):
        scopeline("ingest", write(tmp_path / "op" / "a.srt", "").parent)


def test_an_annotators_upload_uses_mxf_and_names_what_stayed_behind(project, sign_in, tmp_path):
    write_case(tmp_path, videos={"1.mp4": (1, 0)})
    as_mxf = ["-i", numbered_video(1, 1), "-c:v", "mpeg2video", tmp_path / "2.MXF"]
    subprocess.run(["ffmpeg", "-v", "error", *as_mxf], check=True)
    for name in ("labels.csv", "<b>3.flv", "Thumbs.db"):
        write(tmp_path / name, "a,b")
    page = sign_in(make_member(project))
    choose(page, project, sorted(tmp_path.iterdir()), "op")
    for button in ("Upload", "Import 1 case"):
        assert not Case.objects.exists()
        press(page, button)
        expect(page.get_by_text("labels.csv: only admins may add labels")).to_be_visible()
        expect(page.get_by_text("<b>3.flv: Scopeline reads neither")).to_be_visible()
        expect(page.get_by_text("Thumbs.db")).to_have_count(0)
    assert list(Part.objects.values_list("name", "duration_us")) == [("1.mp4", 1_000_000), ("2.MXF", 1_000_000)]
    assert set(Job.objects.values_list("state", flat=True)) == {"succeeded"}
    assert played(Video.objects.get(part__name="2.MXF")) == [(number, number) for number in range(25)]


@pytest.mark.parametrize("name", ["Screen Recording at 9.41.07\u202fAM", "手術\u3000一", "a\xa0b\u200cc\u200f"])
def test_a_name_may_hold_any_kind_of_space(project, admin, uploader, scopeline, tmp_path, name):
    client = uploader(admin)
    client.ask(uploads=[client.send(f"{name}/{name}.mov", numbered_video(1).read_bytes())], preview=False)
    run_queued_jobs()
    assert Video.objects.get().part.name == f"{name}.mov"
    scopeline("ingest", write(tmp_path / "export.json", [task(f"{name}.mov", [(0, 1, "A")])]))
    assert labels_of(name) == [(0, 1, "A")]

    write_case(tmp_path / "share" / name)
    project.allowed_folders.create(path=str(tmp_path / "share"))
    assert f"share/{name}" in client.api.get(f"/projects/{project.pk}/add/").text


@pytest.mark.parametrize("character", ["\0", "\n", "\x1b", "\u2028"])
def test_a_name_may_not_hold_a_control_or_a_line_break(admin, uploader, character):
    assert "not a file name" in uploader(admin).begin(f"a{character}b.mp4", 1).data["detail"]
    assert not Upload.objects.exists()
