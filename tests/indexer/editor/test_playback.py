"""The picture and the playhead, checked against videos whose frames carry their own number."""

import re
import subprocess
from fractions import Fraction

import pytest
from django.conf import settings
from playwright.sync_api import expect

from indexer.media.playback import Playback
from indexer.media.sources import examine
from indexer.models import Job
from inference.progress import silent
from tests.browsers import OTHER_BROWSERS
from tests.factories import make_case, numbered_video, store_prelabel
from tests.indexer.editor.driver import INSERTION, MUCOSAL, READ_PICTURE, STITCHING, Editor

TIME = "document.getElementById('timecode').textContent.slice(2)"
# Notes the playhead and the picture at every paint.
WATCH = f"""() => {{
    window.seen = [];
    const note = () => {{
        seen.push([document.getElementById("timecode").textContent, ...({READ_PICTURE})()]);
        requestAnimationFrame(note);
    }};
    note();
}}"""


@pytest.fixture
def case(project):
    case = make_case(project, durations=[2, 2, 2], video=True)
    store_prelabel(case, [(0, 1, INSERTION), (1, 3, MUCOSAL), (3, 6, STITCHING)], strength=20)
    return case


def test_stepping_shows_every_frame_once_across_a_join(sign_in, annotator, case):
    editor = Editor(sign_in(annotator), case, "?t=1.92")
    frames = [("0:01.92", 0, 48), ("0:01.96", 0, 49), ("0:02.00", 1, 0), ("0:02.04", 1, 1)]
    for key, stops in ((".", frames[1:]), (",", frames[-2::-1])):
        for time, part, index in stops:
            editor.press(key)
            editor.expect_time(time)
            editor.expect_frame(part, index)
    editor.press("End", ".")
    editor.expect_frame(2, 49)


def test_stepping_is_exact_at_a_fractional_frame_rate(sign_in, project, annotator):
    case = make_case(project, durations=[10.01])
    video = examine(numbered_video(Fraction(1001, 100), rate=Fraction(30000, 1001)))
    video.part = case.parts.get()
    video.save()
    editor = Editor(sign_in(annotator), case, "?t=9.5")
    for index in range(285, 291):
        editor.press(".")
        editor.expect_frame(0, index)


def test_playback_runs_through_the_joins_and_never_shows_an_earlier_frame(editor):
    editor.expect_frame(0, 0)
    editor.page.evaluate(WATCH)
    editor.press("Space")
    editor.expect_time("0:05.96")
    expect(editor.button("Play or pause")).to_have_attribute("aria-pressed", "false")
    editor.expect_frame(2, 49)
    pictures = [(part, index) for _, part, index in editor.page.evaluate("seen")]
    assert pictures == sorted(pictures)
    assert {part for part, _ in pictures} == {0, 1, 2}


@pytest.mark.parametrize("name", OTHER_BROWSERS)
def test_other_browsers_show_the_playheads_frame_when_stepping_pausing_and_playing(sign_in_with, annotator, case, name):
    def expect_frame(index):
        tab.wait_for(f"() => document.querySelector('#picture[aria-busy=false]') && {playhead} === {index}")
        tab.wait_for(f"() => String(({READ_PICTURE})()) === '{index // 50},{index % 50}'")

    playhead = f"Math.round({TIME} * 25)"
    tab = sign_in_with(name, annotator)
    tab.goto(f"/cases/{case.pk}/?t=1.92")
    expect_frame(48)
    for key, index in zip("...,,,", [49, 50, 51, 50, 49, 48], strict=True):
        tab.press(key)
        expect_frame(index)

    tab.evaluate(WATCH)
    tab.press("l")
    tab.wait_for(f"() => {playhead} > 60")
    tab.press("k")
    tab.wait_for("() => document.querySelector('[aria-label=\"Play or pause\"]').ariaPressed === 'false'")
    expect_frame(tab.evaluate(f"() => {playhead}"))
    tab.press("l")
    tab.wait_for(f"() => {playhead} > 110")
    assert {part for _, part, _ in tab.evaluate("() => seen")} == {0, 1, 2}


@pytest.mark.parametrize("name", ["chromium", *OTHER_BROWSERS])
def test_hevc_is_played_in_pieces_until_its_proxy_is_made(sign_in, sign_in_with, project, annotator, monkeypatch, name):
    def expect_frame(index):
        wait_for(f"() => document.querySelector('#picture[aria-busy=false]') && {playhead} === {index}")
        wait_for(f"() => ({READ_PICTURE})()[1] === {index}")

    monkeypatch.setattr("indexer.media.pieces.PIECE_SECONDS", 0.5)
    rate, file = Fraction(30000, 1001), settings.HOME.scratch / f"hevc-{name}.mp4"
    source, playhead = numbered_video(2, tag=len(name), rate=rate), f"Math.round({TIME} * {rate})"
    encoding = ["-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "log-level=0:keyint=20"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, *encoding, file], check=True)
    case, video = make_case(project, durations=[2.002]), examine(file)
    video.part = case.parts.get()
    video.save()
    project.jobs.create(kind="playback", case=case, state=Job.State.RUNNING)
    tab = sign_in_with(name, annotator) if name in OTHER_BROWSERS else sign_in(annotator)
    wait_for, press = (
        (tab.wait_for, tab.press) if name in OTHER_BROWSERS else (tab.wait_for_function, tab.keyboard.press)
    )

    tab.goto(f"/cases/{case.pk}/?t=0.98")
    expect_frame(29)
    for key, index in zip("..,,,", [30, 31, 30, 29, 28], strict=True):
        press(key)
        expect_frame(index)
    if name in OTHER_BROWSERS:
        press("l")
        expect_frame(59)
    else:
        with tab.expect_request(lambda sent: sent.url.endswith("/watched/") and "2002000" in sent.post_data) as report:
            press("l")
        [watched] = report.value.post_data_json["spans"]
        assert (watched["start_us"], watched["end_us"]) == (pytest.approx(934_267, abs=2000), 2_002_000)
        Playback(video).make_playable(silent)
        tab.wait_for_function("() => document.querySelector('video.on-show').src.endsWith('video/')")
        expect_frame(59)


def test_the_next_part_is_loaded_before_the_join(editor):
    editor.page.wait_for_function(
        "() => [...document.querySelectorAll('video:not(.on-show)')].some((video) => video.readyState >= 3)"
    )
    editor.expect_frame(0, 0)


@pytest.mark.parametrize(("start", "keys"), [("Home", "l"), ("Home", "ll"), ("End", "j")])
def test_pausing_leaves_the_playhead_on_the_frame_shown(editor, start, keys):
    editor.press(start)
    before = editor.playhead()
    editor.press(*keys)
    editor.page.wait_for_function(
        "(before) => Math.abs(document.getElementById('timecode').textContent.slice(2) - before) > 1", arg=before
    )
    editor.press("k")
    assert editor.playhead() != before
    editor.expect_frame(*divmod(round(editor.playhead() * 25), 50))


def test_speeds_run_from_a_quarter_to_sixteen(editor):
    editor.press(*["Shift+J"] * 4)
    expect(editor.page.locator("#speed")).to_have_text("0.25\N{MULTIPLICATION SIGN}")
    editor.press(*["Shift+L"] * 8)
    expect(editor.page.locator("#speed")).to_have_text("16\N{MULTIPLICATION SIGN}")
    editor.press("Space")
    editor.expect_time("0:05.96")
    assert editor.page.locator("video.on-show").evaluate("(video) => video.playbackRate") == 16


def test_a_loop_repeats_its_segment_across_a_join(editor):
    editor.press("ArrowDown", "Shift+L", "r")
    editor.expect_time(re.compile(r"0:0[12]"))
    editor.page.evaluate(WATCH)
    editor.page.wait_for_function("() => seen.some(([time], index) => index && time < seen[index - 1][0])")
    assert all("0:01.00" <= time < "0:03.00" for time, *_ in editor.page.evaluate("seen"))


def test_a_boundary_can_be_marked_without_stopping(editor):
    editor.press("ArrowDown", "ArrowDown", "Shift+J", "Shift+J", "r")
    editor.expect_time(re.compile(r"0:03\.[2-9]|0:0[45]"))
    editor.press("s")
    expect(editor.segments).to_have_count(4)
    expect(editor.button("Play or pause")).to_have_attribute("aria-pressed", "true")
    assert round(editor.save()[-1][0] * 1e6) % 40_000 == 0


def test_a_part_without_video_plays_its_labels(sign_in, annotator, case):
    case.parts.get(position=1).video.delete()
    editor = Editor(sign_in(annotator), case, "?t=3.5")
    expect(editor.page.get_by_text("This part has no video")).to_be_visible()
    expect(editor.page.locator("video.on-show")).to_have_count(0)
    editor.expect_label("Stitching")
    editor.press("Space")
    editor.expect_time("0:05.96")
    editor.expect_frame(2, 49)


def test_a_video_that_fails_says_so_and_is_tried_again(sign_in, annotator, case):
    page = sign_in(annotator)
    page.route("**/video/", lambda route: route.abort())
    editor = Editor(page, case)
    expect(page.get_by_text("could not be loaded")).to_be_visible()
    page.unroute("**/video/")
    editor.press(".")
    editor.expect_frame(0, 1)


def test_a_video_and_a_first_prelabel_appear_when_their_job_ends(sign_in, project, annotator):
    case = make_case(project, durations=[2])
    job = project.jobs.create(kind="prelabel", case=case, state=Job.State.RUNNING, message="Encoding")
    editor = Editor(sign_in(annotator), case)
    expect(editor.notices).to_contain_text("Encoding")

    video = examine(numbered_video(2, tag=1))
    video.part = case.parts.get()
    video.save()
    store_prelabel(case, [(0, 2, MUCOSAL)])
    job.delete()

    editor.expect_label("Dissection")
    editor.expect_frame(1, 0)
    expect(editor.notices).not_to_contain_text("Encoding")
    expect(editor.page.locator("#guide")).to_contain_text("Model 1")
    expect(editor.page.locator("#guide").get_by_role("button")).to_be_enabled()
