"""The library's player and a collection's list in Chromium, on video whose frames carry their own number."""

import random

import pytest
from playwright.sync_api import expect

from indexer.models import Clip
from tests.factories import edit
from tests.indexer.editor.driver import READ_PICTURE
from tests.indexer.library.helpers import BLEED, CUT, DEEP_CUT, OUTSIDE, imported_case

pytestmark = pytest.mark.django_db(transaction=True)

# The part's tag and the frame's index on each screen, or the notice that is there instead.
ON_SHOW = f"""() => [...document.querySelectorAll(".screen")].map((screen) => {{
    const picture = screen.querySelector("canvas.on-show");
    if (!picture) return screen.textContent;
    // A page that is held up as it draws blacks the picture out. The foot of every real frame is grey.
    if (!picture.getContext("2d").getImageData(0, picture.height - 1, 1, 1).data[0]) return "black";
    return ({READ_PICTURE.replace('document.querySelector("video.on-show")', "picture")})();
}})"""
# Notes them before every paint, in a page that is held up now and then.
WATCH = f"""() => {{
    window.seen = [];
    const note = () => {{
        seen.push(...({ON_SHOW})());
        if (seen.length % 10 === 0) for (const end = performance.now() + 60; performance.now() < end; );
        requestAnimationFrame(note);
    }};
    note();
}}"""


def expect_on_show(page, *screens):
    page.wait_for_function(f"(wanted) => String(({ON_SHOW})()) === String(wanted)", arg=list(screens))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def seek(page, share):
    bar = page.get_by_role("slider", name="Position")
    bar.click(position={"x": share * bar.bounding_box()["width"], "y": 10})


def order():
    return "".join(Clip.objects.values_list("title", flat=True))


def test_a_found_clip_keeps_its_name_and_is_trimmed_as_people_type(project, surgeon, sign_in):
    case = imported_case(project, [(0, 10, CUT), (10, 20, BLEED), (20, 100, DEEP_CUT)])
    page = sign_in(surgeon)
    page.goto(f"/projects/{project.pk}/search/?action=Bleeding")
    page.hover("article .screen")
    expect(page.locator("article .screen p")).to_have_text("No video")
    page.get_by_role("link", name="Collect or share").click()
    page.get_by_label("Its name").fill("Teaching")
    page.get_by_label("End", exact=True).fill("1:75")
    press(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Write a time as 1:05")
    page.get_by_label("End", exact=True).fill("1:15,5")
    press(page, "Tab", "4", "Enter")
    expect(page.locator("#case-length")).to_have_text("/ 1:09")
    expect(page.get_by_role("alert")).to_have_count(0)

    seek(page, 0.5)
    press(page, "Home", "Shift+ArrowRight", "i")
    expect(page.locator("#clip-title")).to_contain_text("0:16 to 1:15.5")
    page.get_by_role("button", name="Add to the collection").click()
    expect(page.get_by_text("Added to “Teaching”.")).to_be_visible()
    clip = case.parts.first().clips.get()
    assert clip.title.endswith("Bleeding")
    assert (clip.in_case_time(), clip.lead_in_us) == ((16_000_000, 75_500_000), 4_000_000)


def test_no_way_of_moving_shows_a_hidden_frame(project, surgeon, api, sign_in):
    """With the margin, 3.5 s to 8 s is hidden: from frame 88 of the first part to frame 50 of the second."""
    case = imported_case(project, [(0, 5.5, CUT), (5.5, 6, OUTSIDE), (6, 12, BLEED)], durations=[6, 6], video=True)
    clip = {"start": 3, "end": 9, "lead_in": 1, "name": "Teaching"}
    page = sign_in(surgeon)
    page.clock.install()
    page.goto(api.post(f"/api/cases/{case.pk}/collect/", clip).data["url"])
    expect_on_show(page, [0, 50])
    page.evaluate(WATCH)
    press(page, "ArrowRight", *["."] * 12)
    expect_on_show(page, [0, 87])
    press(page, ".")
    expect_on_show(page, "Out of body")
    press(page, "End")
    expect_on_show(page, [1, 74])
    press(page, *[","] * 23)
    expect_on_show(page, [1, 51])
    press(page, ",")
    expect_on_show(page, "Out of body")

    press(page, "Home", *["l"] * 5)
    expect(page.locator("#speed")).to_have_text("16\N{MULTIPLICATION SIGN}")
    expect(page.locator("#timecode")).to_have_text("0:06.96")
    press(page, "j", "j", "j")
    expect_on_show(page, [0, 50])
    chance = random.Random(0)
    for _ in range(15):
        seek(page, chance.uniform(0.01, 0.99))
        press(page, *chance.choices(["j", "k", "l", ",", ".", "ArrowLeft", "ArrowRight"], k=2))
    seen = {tuple(each) for each in page.evaluate("seen") if isinstance(each, list)}
    assert seen <= {(0, index) for index in range(50, 88)} | {(1, index) for index in range(51, 75)}
    expect(page.locator(".screen video").first).to_have_css("opacity", "0")

    # Somebody hides more while the page is left open.
    press(page, "k")
    edit(case, surgeon, [(0, 6, OUTSIDE), (6, 12, BLEED)])
    page.clock.fast_forward("01:00")
    press(page, "Home")
    page.evaluate("seen = []")
    expect(page.locator(".screen p")).to_have_text("Out of body")
    assert [0, 50] not in page.evaluate("seen")

    # The server stops answering while buffered video plays.
    press(page, "End", *[","] * 22, *["Shift+J"] * 6)
    expect_on_show(page, [1, 52])
    page.route("**/playlist/**", lambda route: None)
    press(page, "Space")
    page.wait_for_function("() => [...document.querySelectorAll('.screen video')].some((video) => !video.paused)")
    page.clock.fast_forward("01:00")
    expect(page.locator(".screen")).to_have_attribute("aria-busy", "true")
    expect(page.locator("#timecode")).not_to_have_text("0:06.96")


def test_two_cases_start_each_step_together(project, surgeon, sign_in):
    one = imported_case(project, [(0, 1, CUT), (1, 4, DEEP_CUT)], durations=[4], video=True)
    imported_case(project, [(0, 3, CUT), (3, 4, DEEP_CUT)], durations=[4], video=True, name="b")
    page = sign_in(surgeon, viewport={"width": 390, "height": 520})
    page.goto(f"/cases/{one.pk}/side-by-side/?other=b&level=task")
    expect_on_show(page, [0, 0], [0, 0])
    press(page, "ArrowRight")
    expect_on_show(page, "This case has finished the step", [0, 25])
    press(page, "ArrowDown", ".")
    expect_on_show(page, [0, 26], [0, 76])
    press(page, "Home", "Shift+L", "Shift+L")
    page.get_by_role("button", name="Submucosal").click()
    expect(page.locator("#timecode")).to_have_text("0:05.96")
    expect_on_show(page, [0, 99], "This case has finished the step")
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(page.locator(".screens")).to_be_in_viewport(ratio=1)


def test_clips_are_ordered_and_changed_on_a_stale_page_without_losing_a_colleagues_work(
    project, surgeon, api, admin, sign_in
):
    case = imported_case(project, [(0, 100, CUT)])
    for start, title in enumerate("abcd"):
        clip = {"start": 10 * start, "end": 10 * start + 5, "title": title, "name": "Teaching"}
        collection = api.post(f"/api/cases/{case.pk}/collect/", clip).data
    address = {clip["title"]: f"/api/clips/{clip['id']}/" for clip in collection["clips"]}
    page = sign_in(surgeon, viewport={"width": 390, "height": 1000}, has_touch=True)
    page.goto(collection["url"])

    def middle_of(title):
        box = page.get_by_role("button", name=f"Move {title}").bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def expect_order(titles):
        expect(page.locator("#clips:not([aria-busy=true]) strong")).to_have_text(list(titles))
        assert order() == titles

    admin.patch(address["d"], {"after": None})
    x, y = middle_of("b")
    page.mouse.move(*middle_of("a"))
    page.mouse.down()
    page.mouse.move(x, y + 10, steps=3)
    page.mouse.up()
    expect_order("dbac")
    expect(page.locator("#timecode")).to_have_text("0:10.00")  # still at the start of a

    touch, (x, y), (_, top) = page.context.new_cdp_session(page), middle_of("c"), middle_of("d")
    for kind, points in (("Start", [y]), ("Move", [y - 30]), ("Move", [top - 10]), ("End", [])):
        touch.send(
            "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": [{"x": x, "y": y} for y in points]}
        )
    expect_order("cdba")
    page.get_by_role("button", name="Move c").focus()
    press(page, "End", "ArrowUp", "ArrowUp")
    expect_order("dcba")
    expect(page.get_by_role("button", name="Move c")).to_be_focused()

    page.get_by_role("button", name="Change b").click()
    admin.patch(address["b"], {"title": "theirs", "end": "0:19"})
    page.get_by_label("Title").fill("B")
    page.get_by_label("Lead-in").fill("0:03")
    press(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("title to “theirs”")
    press(page, "Enter")
    expect_order("dcBa")
    expect(page.get_by_text("at 0:10 for 9.0 s, lead-in 0:03")).to_be_visible()
    page.get_by_role("button", name="Change d").click()
    page.get_by_role("button", name="Remove from the collection").click()
    expect_order("cBa")
    page.set_viewport_size({"width": 390, "height": 560})
    page.get_by_role("button", name="Prepare a download").scroll_into_view_if_needed()
    expect(page.locator(".screen")).to_be_in_viewport(ratio=1)

    page.get_by_role("button", name="Change c").click()
    admin.delete(address["c"])
    page.get_by_role("button", name="Remove from the collection").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_be_visible()
    press(page, "Escape")
    admin.delete(address["b"])
    page.get_by_role("button", name="Change a").click()
    page.get_by_role("button", name="Remove from the collection").click()
    expect(page.get_by_text("This collection has no clips.")).to_be_visible()
    expect(page.locator(".screen")).to_have_count(0)
