"""Whatever happens to a part's file, its labels stay on their pictures and nothing is lost."""

import os
import shutil
import subprocess
import time
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.core.management import CommandError
from django.utils import timezone
from playwright.sync_api import expect

from annotations import detection, events, review, timelines
from annotations.models import Case, Part
from annotations.segments import SECOND, Event, EventCheck
from annotations.taxonomy.lookup import Taxonomy
from indexer.cases.deletion import delete_case
from indexer.ingest import replacing
from indexer.media import sources
from indexer.models import ReplacedVideo, Video
from tests.factories import api_client, edit, make_member, numbered_video, run_queued_jobs, task, write_case
from tests.indexer.ingest.exports import labels_of
from tests.indexer.ingest.test_browser import press

LABELS = [(0, 1, "A"), (1, 2, "B"), (2, 6, "C"), (6, 9, "D")]


@pytest.fixture
def case(project, scopeline, tmp_path):
    tasks = [task("p1.mp4", [(0, 1, "A")]), task("p2.mp4", [(0, 1, "B"), (1, 5, "C"), (5, 8, "D")])]
    scopeline("ingest", write_case(tmp_path / "op", tasks, {"p1.mp4": (1, 1), "p2.mp4": (8, 2)}))
    return Case.objects.get()


@pytest.fixture
def replace(case, admin, uploader):
    def replace(name, seconds, tag):
        client = uploader(admin)
        upload = client.send(name, numbered_video(seconds, tag).read_bytes())
        client.ask(uploads=[upload], choices={"case": "op", "replace": "p2.mp4"})
        run_queued_jobs()
        return Video.objects.get(part__name="p2.mp4")

    return replace


def put_back(user, earlier):
    return api_client(user).post(f"/api/replaced-videos/{earlier.pk}/put-back/")


@pytest.mark.parametrize("aliases", [[], ["p3.mp4"]], ids=["now", "as the first release left it"])
def test_a_wrong_file_lends_the_part_nothing(replace, scopeline, tmp_path, aliases):
    replace("p3.mp4", 2, 3)
    replace("p2.mp4", 8, 2)
    assert Part.objects.get(name="p2.mp4").aliases == []
    Part.objects.filter(name="p2.mp4").update(aliases=aliases)
    scopeline("ingest", write_case(tmp_path / "later" / "op", [task("p3.mp4", [(0, 2, "E")])], {"p3.mp4": (2, 3)}))
    assert labels_of("op") == [*LABELS, (9, 11, "E")]


def test_a_shorter_file_and_back_loses_nothing_of_an_approved_case(case, replace):
    review.approve(case, make_member(case.project, "surgeon"), case.current_revision)
    replace("short.mp4", 2, 3)
    assert labels_of("op") == [(0, 1, "A"), (1, 2, "B"), (2, 3, "C")]
    replace("p2.mp4", 8, 2)
    assert labels_of("op") == LABELS
    case.refresh_from_db()
    touched = timelines.read(case.current_revision, case.layout(), Taxonomy(case.project)).touched
    assert [span.duration_us / SECOND for span in touched] == [1, 8]


def test_what_was_said_of_out_of_body_holds_for_that_video_alone(case, admin, replace):
    taxonomy, part = Taxonomy(case.project), case.parts.last()
    (out_of_body,) = taxonomy.event_types
    content = timelines.read(case.current_revision, case.layout(), taxonomy)
    content.events.append(Event(part.pk, 0, SECOND, out_of_body))
    content.event_checks.append(EventCheck(part.pk, 0, 8 * SECOND, out_of_body))
    approved, _ = timelines.save_edit(case, admin, content, base=case.current_revision)
    review.approve(case, make_member(case.project, "surgeon"), approved)
    detection.store(part, [(0, 5 * SECOND, 0.9)])

    replace("other.mp4", 2, 3)
    case.refresh_from_db()
    now = timelines.read(case.current_revision, case.layout(), taxonomy)
    assert (now.events, now.event_checks, events.detected(case)) == (content.events, [], [])
    assert review.trusted_events(case, taxonomy) == ([], [])
    put_back(admin, ReplacedVideo.objects.get())
    case.refresh_from_db()
    assert (case.current_revision, case.status) == (approved, "approved")


def test_edits_under_a_shorter_file_change_only_what_was_in_view(case, admin, replace):
    replace("short.mp4", 2, 3)
    edit(case, admin, [(0, 1, "D"), (1, 3, "C")])
    edit(case, admin, [(0, 1, "D"), (1, 3, "A")])
    put_back(admin, ReplacedVideo.objects.get())
    assert labels_of("op") == [(0, 1, "D"), (1, 3, "A"), (3, 6, "C"), (6, 9, "D")]


def test_an_uploaded_video_can_be_put_back_once_and_by_admins_only(case, admin, replace):
    right = replace("better.mp4", 8, 4)
    replace("wrong.mp4", 2, 3)
    replace("also wrong.mp4", 1, 5)
    earlier = ReplacedVideo.objects.get(sha256=right.sha256)
    replies = [put_back(user, earlier).status_code for user in (make_member(case.project), admin, admin)]
    assert replies == [403, 204, 404]
    assert Video.objects.get(pk=right.pk).path.read_bytes() == numbered_video(8, 4).read_bytes()
    assert labels_of("op") == LABELS


def test_a_video_that_was_overwritten_meanwhile_is_not_put_back(admin, replace, tmp_path):
    new = replace("new.mp4", 2, 3)
    shutil.copy(numbered_video(1, 5), tmp_path / "op" / "p2.mp4")
    assert "has changed since" in put_back(admin, ReplacedVideo.objects.get()).data["detail"]
    assert Video.objects.get(pk=new.pk).sha256 == new.sha256


@pytest.mark.parametrize("end", ["discarded", "expired", "part removed", "case deleted"])
def test_a_replaced_upload_does_not_stay_for_ever(case, admin, replace, end):
    wrong = replace("wrong.mp4", 2, 3)
    put_back(admin, ReplacedVideo.objects.get())
    run_queued_jobs()
    replacing.discard_expired()
    assert wrong.path.exists()
    if end == "discarded":
        api_client(admin).delete(f"/api/replaced-videos/{ReplacedVideo.objects.get().pk}/")
    elif end == "expired":
        ReplacedVideo.objects.update(replaced_at=timezone.now() - timedelta(days=31))
        replacing.discard_expired()
    elif end == "part removed":
        api_client(admin).delete(f"/api/parts/{wrong.pk}/")
    else:
        delete_case(case, admin, "op")
    assert (wrong.path.exists(), ReplacedVideo.objects.count()) == (False, 0)


def test_replacing_is_previewed_and_undone_in_the_browser(case, admin, sign_in, tmp_path):
    review.approve(case, make_member(case.project, "surgeon"), case.current_revision)
    page = sign_in(admin)
    page.goto(f"/cases/{case.pk}/parts/")
    page.get_by_role("row", name="p2.mp4").get_by_role("link", name="Replace video").click()
    page.locator("[type=file]").set_input_files(shutil.copy(numbered_video(2, 3), tmp_path / "p1.mp4"))
    press(page, "Upload")
    for warning in ("(0:02) takes the place of the video of p2.mp4 (0:08)", "like another part", "approval again"):
        expect(page.get_by_text(warning)).to_be_visible()
    assert (Case.objects.get().status, labels_of("op")) == ("approved", LABELS)
    press(page, "Use this video")
    page.goto(f"/cases/{case.pk}/parts/")
    page.get_by_role("button", name="Put back p2.mp4").click()
    expect(page.get_by_role("button", name="Put back p1.mp4")).to_be_visible()
    assert labels_of("op") == LABELS


def test_an_overwritten_file_is_noticed_until_the_original_is_found(case, admin, scopeline, tmp_path):
    file = tmp_path / "op" / "p2.mp4"

    def fault():
        return sources.fault(Video.objects.get(part__name="p2.mp4"))

    os.utime(file, (1, 1))
    assert fault() == ""
    file.write_bytes(file.read_bytes()[::-1])
    assert "has changed since it was ingested" in fault()
    assert "has changed since it was ingested" in api_client(admin).get(f"/cases/{case.pk}/parts/").text
    scopeline("ingest", write_case(tmp_path / "archive" / "op", videos={"p2.mp4": (8, 2)}))
    assert fault() == ""


@pytest.fixture
def recording(tmp_path):
    """The bytes of a stream that can be read however early it ends."""
    file = tmp_path / "whole.ts"
    subprocess.run(["ffmpeg", "-v", "error", "-i", numbered_video(8, 2), "-c", "copy", file], check=True)
    return file.read_bytes()


def test_a_file_that_is_growing_is_refused(project, scopeline, tmp_path, recording, monkeypatch):
    file = write_case(tmp_path / "op") / "a.ts"
    file.write_bytes(recording[: len(recording) // 2])
    monkeypatch.setattr(sources, "time", SimpleNamespace(time=time.time, sleep=lambda _: file.write_bytes(recording)))
    with pytest.raises(CommandError, match=r"a\.ts is still being written"):
        scopeline("ingest", file.parent)
    assert not Case.objects.exists()


def test_the_finished_file_takes_the_place_of_its_beginning(project, scopeline, tmp_path, recording):
    file = write_case(tmp_path / "op", [task("a.ts", [(0, 8, "A")])]) / "a.ts"
    file.write_bytes(recording[: len(recording) // 2])
    scopeline("ingest", file.parent)
    assert labels_of("op")[0][1] < 5
    shutil.copy(numbered_video(9, 3), file)
    with pytest.raises(CommandError, match="different video"):
        scopeline("ingest", file.parent)
    file.write_bytes(recording)
    assert "was unfinished when it was first added" in scopeline("ingest", file.parent)
    assert (labels_of("op"), sources.fault(Video.objects.get())) == ([(0, 8, "A")], "")
