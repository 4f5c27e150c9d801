"""The library's pages in Chromium."""

import pytest
from playwright.sync_api import expect

from indexer.models import Clip
from tests.factories import make_case, run_queued_jobs, store_prelabel
from tests.indexer.library.helpers import BLEED, CUT, DEEP_CUT, OUTSIDE, frames, imported_case

pytestmark = pytest.mark.django_db(transaction=True)

# Notes the part and time of every video that can be seen, for as long as the page is open.
WATCH = """() => {
  window.seen = [];
  setInterval(() => {
    for (const video of document.querySelectorAll(".screen:has(> p[hidden]) > video.on-show"))
      seen.push([Number(video.src.split("/").at(-3)), video.currentTime]);
  }, 5);
}"""


def test_search_then_collect_then_play_the_collection(project, surgeon, sign_in):
    case = imported_case(project, [(0, 3, BLEED), (3.5, 4, OUTSIDE), (4, 7, CUT)], durations=[4, 4], video=True)
    first, second = case.parts.values_list("pk", flat=True)
    page = sign_in(surgeon)
    page.goto(f"/projects/{project.pk}/search/")
    page.get_by_text("Filters", exact=True).click()
    page.select_option("[name=action]", "Bleeding")
    page.get_by_role("button", name="Search").click()
    page.wait_for_url("**/search/?action=Bleeding")
    page.hover("article .screen")
    expect(page.locator("article .screen p")).to_have_text("Out of body")

    page.get_by_role("link", name="Collect or share").click()
    page.fill("input[type=number][name=end]", "7")
    page.get_by_label("Its name").fill("Teaching")
    page.get_by_role("button", name="Add to the collection").click()
    expect(page.get_by_text("Added to “Teaching”.")).to_be_visible()

    page.goto(project.collections.get().get_absolute_url())
    page.evaluate(WATCH)
    page.get_by_role("button", name="Play").click()
    page.wait_for_function(f"() => seen.some(([part]) => part === {second})")
    expect(page.locator("[data-toggle]")).to_have_text("Play")
    seen = page.evaluate("seen")
    assert 1 < max(time for part, time in seen if part == first) < 3.5
    assert min(time for part, time in seen if part == second) >= 2


def test_two_cases_start_a_step_together(project, surgeon, sign_in):
    one = imported_case(project, [(0, 1, CUT), (1, 4, DEEP_CUT)], durations=[4], video=True)
    other = imported_case(project, [(0, 3, CUT), (3, 4, DEEP_CUT)], durations=[4], video=True, name="b")
    page = sign_in(surgeon)
    page.goto(f"/cases/{one.pk}/side-by-side/?other=b&level=task")
    page.evaluate(WATCH)
    page.get_by_role("button", name="Submucosal").click()
    expect(page.locator("video.on-show")).to_have_count(2)
    expect(page.locator("[data-toggle]")).to_have_text("Play")
    seen = page.evaluate("seen")
    assert [int(min(time for part, time in seen if part == case.parts.get().pk)) for case in (one, other)] == [1, 3]


def test_an_unchecked_clip_must_be_watched_before_it_is_downloaded(project, surgeon, sign_in):
    case = make_case(project, durations=[4], video=True)
    store_prelabel(case, [(0, 4, CUT)])
    page = sign_in(surgeon)
    page.goto(f"/cases/{case.pk}/clip/?start=1&end=2")
    page.get_by_role("button", name="Prepare a download").click()
    page.wait_for_url("**/downloads/*/")
    run_queued_jobs()
    confirm = page.get_by_role("button", name="I saw nothing that identifies anyone")
    expect(confirm).to_be_disabled()
    page.get_by_role("button", name="Play what I have not seen").click()
    confirm.click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download", exact=True).click()
    assert frames(download.value.path().read_bytes()) == [(0, index) for index in range(25, 50)]


def test_the_editor_leads_to_the_clip_of_its_selection(project, surgeon, sign_in):
    case = imported_case(project, [(0, 1.5, CUT), (1.5, 4, BLEED)], durations=[4], video=True)
    page = sign_in(surgeon)
    page.goto(f"{case.get_absolute_url()}?t=2")
    expect(page.locator("#target-label")).to_contain_text("Bleeding")
    expect(page.get_by_role("link", name="More like this")).to_have_js_property("search", "?start=1.5&end=4")
    page.get_by_role("link", name="Collect or share").click()
    page.wait_for_url("**/clip/?start=1.5&end=4")


def test_trimming_a_clip_keeps_what_is_being_typed(project, surgeon, sign_in):
    case = imported_case(project, [(0, 10, CUT), (10, 30, BLEED)])
    page = sign_in(surgeon)
    page.goto(f"/cases/{case.pk}/clip/?start=0&end=10")
    page.get_by_label("Title").fill("A bleed")
    page.get_by_label("Its name").fill("Teaching")
    page.get_by_label("Start (s)").fill("12")
    page.keyboard.press("Tab")
    page.keyboard.type("20.5")
    page.keyboard.press("Enter")
    expect(page.locator("#clip-title")).to_contain_text("Bleeding")
    expect(page.get_by_role("link", name="More like this")).to_have_js_property("search", "?start=12&end=20.5")
    page.get_by_role("button", name="Add to the collection").click()
    expect(page.get_by_text("Added to “Teaching”.")).to_be_visible()
    assert Clip.objects.values_list("title", "start_us", "duration_us").get() == ("A bleed", 12_000_000, 8_500_000)


def test_a_stale_details_form_erases_nothing_of_a_colleagues(project, surgeon, admin, sign_in):
    case = make_case(project)
    page = sign_in(surgeon)
    page.goto(f"/cases/{case.pk}/details/")
    admin.patch(f"/api/cases/{case.pk}/details/", {"surgeon": "B", "tags": "theirs"})
    page.fill("[name=surgeon]", "A")
    page.fill("[name=tags]", "mine")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("changed the surgeon to B")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("[name=tags]")).to_have_value("mine, theirs")
    stored = admin.get(f"/api/cases/{case.pk}/details/").data
    assert stored == {"surgeon": "A", "operated_on": None, "tags": "mine, theirs"}


def test_a_printed_dashboard_says_which_cases_it_counts(project, surgeon, sign_in):
    page = sign_in(surgeon)
    page.goto(f"/projects/{project.pk}/dashboard/?surgeon=A&since=2024-02-01&status=in_correction")
    page.emulate_media(media="print")
    filters = "Only cases by A, operated on or after 1 February 2024, with the status “In correction”."
    expect(page.get_by_text(filters)).to_be_visible()
