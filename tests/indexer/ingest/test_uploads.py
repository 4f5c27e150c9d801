import json
from datetime import timedelta

import pytest

from annotations.errors import Conflict
from annotations.models import Case, User
from indexer.ingest import uploads
from indexer.models import Job, Upload, Video
from tests.factories import api_client, make_member, numbered_video, run_queued_jobs, task, write_case
from tests.indexer.ingest.exports import frames, region, table, task_of


def finished(reply):
    run_queued_jobs()
    return Job.objects.get(pk=reply.data["id"])


def test_an_upload_goes_on_from_where_it_stopped(project, uploader):
    client, content = uploader(make_member(project)), numbered_video(2).read_bytes()
    begun = client.begin("op/é 1.MP4", len(content))
    url, ids = begun["Location"], [begun.data["id"]]
    assert client.patch(url, 0, content[:1000])["Upload-Offset"] == "1000"
    assert "not finished" in client.ask(uploads=ids).data["detail"]
    assert client.patch(url, 0, content).status_code == 409
    assert client.patch(url, 1000, content).status_code == 413
    assert client.api.head(url)["Upload-Offset"] == "1000"
    assert uploader(make_member(project)).patch(url, 1000, content[1000:]).status_code == 404

    client.patch(url, 1000, content[1000:])
    assert finished(client.ask(uploads=ids, preview=False)).state == "succeeded"
    video = Video.objects.get(part__name="é 1.MP4", part__case__name="op")
    assert (video.path.read_bytes(), Upload.objects.count()) == (content, 0)


def test_a_request_that_hung_cannot_write_over_the_one_that_replaced_it(project, admin):
    upload = uploads.begin(project, admin, "a.mp4", 6, "")

    def stalling():
        yield b"ab"
        uploads.append(upload, 2, [b"cd"])
        yield b"cd"

    with pytest.raises(Conflict):
        uploads.append(upload, 0, stalling())
    assert upload.path.read_bytes() == b"abcd"


@pytest.mark.parametrize(
    ("name", "length", "status", "cause"),
    [
        ("../a.mp4", 1, 400, "neither a video"),
        ("/a.mp4", 1, 400, "not a file name"),
        ("a.exe", 1, 400, "neither a video"),
        ("a.mp4", 2**40, 413, "larger than"),
        ("a.mp4", -1, 400, "Upload-Length"),
        ("a.csv", 1, 403, "only admins"),
        ("a.zip", 1, 403, "only admins"),
    ],
)
def test_an_upload_is_refused_before_any_byte_is_sent(project, uploader, name, length, status, cause):
    reply = uploader(make_member(project)).begin(name, length)
    assert (reply.status_code, Upload.objects.count()) == (status, 0)
    assert cause in reply.data["detail"]


def test_a_failed_import_keeps_its_uploads_for_a_week(project, admin, uploader):
    client = uploader(admin)
    ids = [client.send("a.mp4", numbered_video(1).read_bytes()), client.send("b.mp4", b"text")]
    assert "b.mp4 is not a video" in finished(client.ask(uploads=ids, choices={"case": "op"})).message
    kept = list(Upload.objects.all())
    assert [upload.path.exists() for upload in kept] == [True, True]
    Upload.objects.update(touched_at=kept[0].touched_at - timedelta(days=8))
    uploads.discard_expired()
    assert [upload.path.parent.exists() for upload in kept] == [False, False]


@pytest.mark.parametrize("preview", [True, False])
@pytest.mark.parametrize(
    ("results", "question"),
    [
        ([frames("l", 1, 5, "A")], "or give its frame rate: 24"),
        ([region("phase", 0, 1, "A"), region("action", 0, 1, "B", kind="choices")], "name the controls to read."),
    ],
)
def test_a_question_names_no_option_of_the_command(admin, uploader, preview, results, question):
    client = uploader(admin)
    job = finished(client.ask(uploads=[client.send("a.csv", table([task_of(results)]).encode())], preview=preview))
    assert question in job.result["cases"][0]["error"]
    assert "--" not in f"{job.message} {job.result}"


@pytest.fixture
def share(project, tmp_path):
    site_admin = api_client(User.objects.create_superuser("root"))
    write_case(tmp_path / "share" / "op", videos={"a.mp4": (1, 0)})
    write_case(tmp_path / "private", videos={"b.mp4": (1, 1)})
    assert site_admin.post(f"/api/projects/{project.pk}/folders/", {"path": f"{tmp_path}/share"}).status_code == 201
    return tmp_path / "share"


def test_files_in_an_allowed_folder_are_registered_in_place(project, uploader, share):
    finished(uploader(make_member(project)).ask(paths=[str(share)], preview=False))
    assert Video.objects.get().path == share / "op" / "a.mp4"


def test_nothing_outside_an_allowed_folder_is_read(project, admin, uploader, share, settings):
    for path in (share / ".." / "private", share.parent / "missing", "share"):
        assert "not in a folder" in uploader(admin).ask(paths=[str(path)]).data["detail"]
    (share / "op" / "b.mp4").symlink_to(share.parent / "private" / "b.mp4")
    assert "b.mp4 is not in a folder" in finished(uploader(admin).ask(paths=[str(share)], preview=False)).message
    url = f"/api/projects/{project.pk}/folders/"
    assert api_client(admin).post(url, {"path": str(share.parent)}).status_code == 403
    assert (
        api_client(User.objects.get(username="root")).post(url, {"path": str(settings.HOME.uploads)}).status_code == 400
    )
    assert not Case.objects.exists()


def test_only_admins_add_exports_from_a_folder_too(project, uploader, share):
    (share / "op" / "export.json").write_text(json.dumps([task("a.mp4", [(0, 1, "A")])]))
    assert "only admins" in finished(uploader(make_member(project)).ask(paths=[str(share)], preview=False)).message
    assert not Case.objects.exists()
