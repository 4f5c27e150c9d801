import io
import shutil
import tracemalloc

import av
import pytest
from django.conf import settings
from django.core.management import CommandError, call_command
from pydicom import dcmread
from pydicom.fileset import FileSet

from annotations.errors import Refusal
from indexer.ingest import dicom, dicom_video
from indexer.jobs import runner
from indexer.models import Job, Upload, Video
from inference.progress import silent
from inference.video.probing import probe
from tests.dicom import FRAMES, STUDY, TELLTALES, stream, write_dicom
from tests.factories import make_member


def tags_of(case):
    """Which of the drawn clips its parts play, in order."""
    firsts = (next(av.open(str(part.video.path)).decode(video=0)) for part in case.parts.all())
    return [round((frame.to_ndarray(format="gray")[4] < 10).sum() / 8) for frame in firsts]


def assert_no_tags(*folders):
    call_command("dumpdata", "indexer", "annotations", stdout=(rows := io.StringIO()))
    kept = {file: file.read_bytes() for folder in folders for file in folder.rglob("*") if file.is_file()}
    for where, content in [("the database", rows.getvalue().encode()), *kept.items()]:
        assert not [word for word in TELLTALES if word.encode() in content or word in str(where)], where


@pytest.mark.parametrize(
    ("codec", "container"),
    [
        *(("libx264", each) for each in ("mp4", "mpegts", "h264")),
        *(("libx265", each) for each in ("mp4", "mpegts", "hevc")),
        *(("mpeg2video", each) for each in ("mpegts", "vob", "mpeg2video")),
    ],
)
def test_every_frame_comes_out_at_its_time_and_nothing_else_does(tmp_path, codec, container):
    file = write_dicom(tmp_path / "IM1", codec=codec, container=container, fragments=3)
    video = dicom_video.extract(dicom.read(file), tmp_path, silent)
    frames, info = list(av.open(str(video)).decode(video=0)), probe(video)
    originals = av.open(io.BytesIO(stream(codec, container))).decode(video=0)
    assert all((one.to_ndarray() == other.to_ndarray()).all() for one, other in zip(frames, originals, strict=True))
    assert [round((frame.time - info.start_us / 1e6) * 30) for frame in frames] == list(range(FRAMES))
    assert info.duration_us == pytest.approx(1e6, abs=1000)
    assert b"Featherstone" not in video.read_bytes()


def test_a_large_file_is_never_held_in_memory(tmp_path):
    padding = 20 * 2**20
    padded = stream() + padding.to_bytes(4) + b"free" + bytes(padding - 8) + bytes(len(stream()) % 2)
    pixels = b"\xfe\xff\x00\xe0" + bytes(4) + b"\xfe\xff\x00\xe0" + len(padded).to_bytes(4, "little") + padded
    file = write_dicom(tmp_path / "large.dcm", PixelData=pixels)
    tracemalloc.start()
    video = dicom_video.extract(dicom.read(file), tmp_path, silent)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20
    assert probe(video).duration_us == 1e6


def test_a_file_that_is_cut_off_anywhere_is_refused(tmp_path):
    whole = write_dicom(tmp_path / "a.dcm", fragments=2).read_bytes()
    for length in [*range(0, len(whole) - 8, 41), len(whole) - 8]:
        (tmp_path / "a.dcm").write_bytes(whole[:length])
        with pytest.raises(Refusal, match=r"^a\.dcm is not a whole DICOM file"):
            dicom.read(tmp_path / "a.dcm")


def test_an_export_becomes_a_case_for_each_study_in_the_order_of_time(project, scopeline, tmp_path, caplog):
    patient = tmp_path / "export" / "Featherstone_Ottoline"
    write_dicom(patient / "IM0001", time="1010", tag=3)
    write_dicom(patient / "00000002", time="090000.25", tag=1, container="mpegts")
    write_dicom(patient / "more" / f"{STUDY}.7", time="000500", tag=4, ContentDate="20310518")
    write_dicom(patient / "other.DCM", study=2, tag=5)
    write_dicom(patient / f"{STUDY}.8.dcm", codec=None)
    shutil.copy(patient / "IM0001", patient / "more")

    printed = scopeline("ingest", tmp_path / "export")
    assert "1 DICOM file: only H.264, HEVC and MPEG-2 video is read" in printed
    assert {case.name: tags_of(case) for case in project.cases.all()} == {"Study-0001": [1, 3, 4], "Study-0002": [5]}
    assert {case["outcome"] for case in scopeline("ingest", tmp_path / "export", "--json")["cases"]} == {"unchanged"}
    with pytest.raises(CommandError, match="several case folders or DICOM studies"):
        scopeline("ingest", tmp_path / "export", "--case=one")

    disc = FileSet()
    disc.add(dcmread(write_dicom(tmp_path / "late.dcm", time="0930", tag=2)))
    disc.write(tmp_path / "disc")
    scopeline("ingest", tmp_path / "disc" / "DICOMDIR")
    assert tags_of(project.cases.get(name="Study-0001")) == [1, 2, 3, 4]
    assert_no_tags(*{video.path.parent.parent for video in Video.objects.all()})
    assert not any(word in caplog.text for word in TELLTALES)


def test_uploads_keep_their_tags_out_of_backups_and_go_once_imported(project, admin, uploader, tmp_path):
    def imported(sender, **request):
        runner.run(job := sender.ask(**request).data["id"])
        return Job.objects.get(pk=job)

    annotator = uploader(make_member(project))
    sent = [annotator.send(name, write_dicom(tmp_path / name, tag=int(name[-1])).read_bytes()) for name in ("IM1", "2")]
    call_command("backup", tmp_path / "backup", stdout=io.StringIO())
    assert not [file for file in (tmp_path / "backup").rglob("*") if file.name in ("IM1", "2")]

    folders = [upload.path.parent for upload in Upload.objects.all()]
    preview = annotator.api.get(f"/api/jobs/{imported(annotator, uploads=sent).pk}/").data["result"]
    assert [(case["name"], len(case["parts"])) for case in preview["cases"]] == [("Study-0001", 2)]
    assert imported(annotator, uploads=sent, choices={"case": "T-7"}, preview=False).state == "succeeded"
    assert not any(folder.exists() for folder in folders)

    shutil.make_archive(tmp_path / "late", "zip", write_dicom(tmp_path / "z" / "IM3", time="0800", tag=3).parent)
    sender = uploader(admin)
    imported(sender, uploads=[sender.send("late.zip", (tmp_path / "late.zip").read_bytes())], preview=False)
    assert tags_of(project.cases.get(name="T-7"))[0] == 3
    assert project.cases.get().parts.count() == 3
    assert_no_tags(*(settings.HOME.uploads / each.location.split("/")[1] for each in Video.objects.all()))
