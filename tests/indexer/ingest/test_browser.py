import json

from playwright.sync_api import expect

from annotations.models import Case, Label, SourceExport
from indexer.models import Upload, Video
from tests.factories import make_case, make_member, numbered_video, run_queued_jobs, write_case
from tests.indexer.ingest.exports import frames, labels_of, task_of

LONG = "x" * 70


def press(page, button):
    """Presses a button that starts a job, and waits for what the job found."""
    with page.expect_navigation():
        page.get_by_role("button", name=button).click()
    run_queued_jobs()
    page.reload()


def choose(page, project, files, case=""):
    page.goto(f"/projects/{project.pk}/add/")
    page.locator("[type=file]").set_input_files(files)
    page.get_by_label("Case name").fill(case)


def test_everything_doubtful_is_settled_in_the_preview(project, admin, sign_in, tmp_path):
    drawn = [
        frames("l", 1, 12, "Cut.Haemostasis"),
        frames("l", 9, 20, "Cut.Haemostatis"),
        frames("l", 21, 25),
        frames("l", 26, 30, "<b>Hook</b>", "Wash"),
        frames("l", 36, 90, "Late"),
    ]
    videos = {f"{LONG}_1.mp4": (2, 0), f"{LONG}_2.mp4": (4, 1), "other.mp4": (1, 2), "unwanted.mp4": (1, 3)}
    folder = write_case(tmp_path, [task_of(drawn, f"{LONG}_SJdMn8y.mp4")], videos)
    (folder / "Thumbs.db").write_text("stray")
    page = sign_in(admin)
    choose(page, project, sorted(folder.iterdir()), "op")
    press(page, "Upload")

    expect(page.get_by_text("an export does not say at what rate")).to_be_visible()
    page.get_by_label("Frame rate").fill("10")
    page.get_by_label("unwanted.mp4").uncheck()
    press(page, "Update preview")
    page.get_by_label(f"Video of {LONG}_SJ").select_option(f"{LONG}_2.mp4")
    page.get_by_label("Case of other.mp4").fill("another")
    press(page, "Update preview")
    page.get_by_role("button", name="Use “Cut.Haemostasis”").click()
    page.get_by_label("has no label").fill("Pause")
    page.get_by_label("has several labels").select_option("Wash")
    page.get_by_label("past the video's end").select_option("Leave it out")
    page.get_by_label("Where neighbours overlap").select_option("earlier")
    page.get_by_label(f"Play {LONG}_2.mp4 earlier").click()
    expect(page.get_by_role("button", name="Import")).to_have_count(0)
    press(page, "Update preview")
    assert [model.objects.count() for model in (Case, Label, Video, SourceExport)] == [0, 0, 0, 0]

    press(page, "Import 2 cases")
    expect(page.get_by_role("heading", name="op created")).to_be_visible()
    assert labels_of("op") == [
        (0, 1.2, "Cut.Haemostasis"),
        (1.2, 2, "Cut.Haemostasis"),
        (2, 2.5, "Pause"),
        (2.5, 3, "Wash"),
    ]
    assert [case.parts.count() for case in Case.objects.all()] == [1, 2]
    assert not Upload.objects.exists()


def test_a_folder_of_cases_is_uploaded_whole(project, sign_in, tmp_path):
    for tag, name in enumerate(["one", "two"]):
        write_case(tmp_path / name, videos={"VID001.MP4": (1, tag), "VID002.MP4": (2, 5)})
    page = sign_in(make_member(project))
    page.goto(f"/projects/{project.pk}/add/")
    page.get_by_label("Choose a whole folder").check()
    page.locator("[type=file]").set_input_files(tmp_path)
    press(page, "Upload")
    expect(page.get_by_text("The case one has some of the same video.")).to_be_visible()
    press(page, "Import 2 cases")
    assert {case.name: case.parts.count() for case in Case.objects.all()} == {"one": 2, "two": 2}


def test_an_upload_resumes_after_the_page_was_closed(project, sign_in, tmp_path):
    file, chunk = tmp_path / "a.mp4", 16 * 2**20
    file.write_bytes(numbered_video(1).read_bytes() + (chunk + 8).to_bytes(4) + b"free" + bytes(chunk))
    user = make_member(project)
    page = sign_in(user)
    page.route(
        "**/api/uploads/*/",
        lambda route: route.continue_() if route.request.headers.get("upload-offset") == "0" else route.abort(),
    )
    choose(page, project, file, "op")
    with page.expect_event("requestfailed"):
        page.get_by_role("button", name="Upload").click()
    page.close()

    page, offsets = sign_in(user), []
    page.on("request", lambda request: request.method == "PATCH" and offsets.append(request.headers["upload-offset"]))
    choose(page, project, file, "op")
    expect(page.get_by_role("row", name="a.mp4")).to_be_visible()
    press(page, "Upload")
    assert offsets == [str(chunk)]
    assert Video.objects.get().path.read_bytes() == file.read_bytes()


def test_a_bad_upload_is_explained_and_can_be_left_out(project, sign_in, tmp_path):
    page = sign_in(make_member(project))
    (tmp_path / "export.json").write_text(json.dumps([]))
    choose(page, project, tmp_path / "export.json", "op")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("alert")).to_contain_text("only admins may add an export")

    (tmp_path / "b.mp4").write_text("text")
    choose(page, project, [numbered_video(1), tmp_path / "b.mp4"], "op")
    press(page, "Upload")
    expect(page.get_by_text("b.mp4 is not a video")).to_be_visible()
    press(page, "Review the files")
    page.get_by_role("checkbox", name="b.mp4").uncheck()
    press(page, "Update preview")
    press(page, "Import 1 case")
    assert Video.objects.count() == 1


def test_parts_are_moved_and_removed_on_their_page(project, sign_in):
    case = make_case(project, durations=[1, 2, 3])
    page = sign_in(make_member(project))
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"/cases/{case.pk}/parts/")
    with page.expect_response("**/parts/"):
        page.get_by_label("Play Part 1 later").click()
    page.get_by_role("row", name="Part 3").get_by_role("button", name="Remove").click()
    expect(page.locator("tbody .name")).to_have_text(["Part 1", "Part 2"])
    assert list(map(str, case.parts.all())) == ["VID002.mp4", "VID001.mp4"]
