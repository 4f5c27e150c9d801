"""The library's pages in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.factories import make_case, run_queued_jobs, store_prelabel
from tests.indexer.library.helpers import BLEED, CUT, frames, imported_case

pytestmark = pytest.mark.django_db(transaction=True)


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
