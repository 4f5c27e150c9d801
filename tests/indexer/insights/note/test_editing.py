import pytest
from playwright.sync_api import expect

from annotations.taxonomy.editing import add_label, rename
from indexer.models import NoteEdit
from tests.factories import make_case, make_member, run_queued_jobs
from tests.indexer.insights.note.helpers import approve, change, said, sentence, sentences, word_file
from tests.indexer.library.helpers import BLEED, CUT, INSERT

FIRST = [(0, 20, INSERT), (20, 60, CUT), (60, 70, BLEED), (70, 120, CUT)]


def test_edits_outlive_the_timeline_and_are_flagged_where_it_changed(project, surgeon, api, admin):
    case = approve(make_case(project), surgeon, FIRST)
    for old, new in [("opens with", "Easy access."), ("Bleeding was", "A small ooze."), ("one recorded", "One bleed.")]:
        assert change(api, case, sentence(api, case, old), text=new).status_code == 200
    change(api, case, sentence(api, case, "too early"), left_out=True)

    approve(case, surgeon, [(0, 20, INSERT), (20, 60, CUT), (60, 90, BLEED), (90, 120, CUT)])
    assert [each["text"] for each in sentences(api, case) if each["outdated"]] == ["One bleed.", "A small ooze."]
    assert "30\xa0s" in sentence(api, case, "ooze")["drafted"]
    text = word_file(api, case).element.xml
    assert (text.count("Check this"), "too early" in text, "leaves out one drafted sentence" in text) == (
        2,
        False,
        True,
    )

    change(admin, case, sentence(api, case, "One bleed"))
    kept = sentence(api, case, "One bleed")
    assert (kept["outdated"], kept["author"]) == (False, surgeon.name)

    approve(case, surgeon, [(0, 120, INSERT)])
    assert said(api, case, "Remarks") == ["A small ooze."]
    assert sentence(api, case, "ooze")["outdated"]
    approve(case, surgeon, FIRST)
    assert [each["text"] for each in sentences(api, case) if each["outdated"]] == ["One bleed."]

    rename(project, "Setup", "Access")
    assert sentence(api, case, "Easy access")["drafted"].startswith("The recording opens with access")
    assert project.log.filter(kind="changed", text__startswith=f"The note of the case {case.name}").count() == 5
    admin.post(f"/api/cases/{case.pk}/delete/", {"name": case.name})
    assert not NoteEdit.objects.exists()


def test_edits_stay_with_their_sentences_when_a_label_is_merged(project, surgeon, api):
    add_label(project, "Closure.Unused")
    add_label(project, "Closure.Stitching")
    case = approve(make_case(project), surgeon, [(0, 60, INSERT), (60, 120, "Closure.Stitching")])
    change(api, case, sentence(api, case, "Closure began"), text="Closed.")
    change(api, case, sentence(api, case, "consisted of stitching"), left_out=True)
    rename(project, "Closure.Unused", "Closure.Stitching", merge=True)
    assert (said(api, case, "Remarks"), sentence(api, case, "consisted of stitching")["left_out"]) == ([], True)
    assert not sentence(api, case, "Closed.")["outdated"]
    change(api, case, sentence(api, case, "Closed."), text="Closed in one layer.")
    approve(case, surgeon, [(0, 50, INSERT), (50, 120, "Closure.Stitching")])
    assert sentence(api, case, "one layer")["drafted"].startswith("Closure began at 0:50")


def test_a_change_from_a_stale_page_is_refused_and_a_repeated_one_is_harmless(project, surgeon, api, admin):
    case = approve(make_case(project), surgeon, FIRST)
    seen, url = sentence(api, case, "opens with"), f"/api/cases/{case.pk}/note/"
    assert [change(api, case, seen, text="Mine.").status_code for _ in range(2)] == [200, 200]
    refused = change(admin, case, seen, text="Theirs.")
    assert (refused.status_code, refused.data["current"]["text"]) == (409, "Mine.")
    assert admin.delete(f"{url}sentences/{seen['key']}/?version={seen['version']}").status_code == 409
    assert (
        admin.delete(f"{url}sentences/{seen['key']}/?version={refused.data['current']['version']}").status_code == 200
    )
    assert sentence(api, case, "opens with") == seen

    approve(case, surgeon, [(0, 30, INSERT)])
    assert change(api, case, seen, text="Of the old timeline.").status_code == 409
    replies = [api.post(url, {"text": text}).status_code for text in (" ", "a" * 4001, "Home.", "Home.")]
    assert (replies, said(api, case, "Remarks")) == ([400, 400, 200, 200], ["Home."])


@pytest.mark.django_db(transaction=True)
def test_two_people_edit_one_note_and_print_and_download_it(project, surgeon, admin, sign_in):
    case = approve(make_case(project, "DOE_Jane", durations=[4], video=True), surgeon, [(0, 2, INSERT), (2, 4, CUT)])
    project.cases.update(private_name=True, operated_on="2024-02-01")
    page = sign_in(make_member(project, "admin"), viewport={"width": 390, "height": 800})
    page.add_init_script("window.print = () => {}")
    page.goto(f"/cases/{case.pk}/report/")
    page.get_by_role("button", name="Edit", exact=True).click()
    page.locator(".sentence", has_text="opens with").get_by_role("button", name="Reword").click()
    box, save = page.get_by_label("Your words"), page.get_by_role("button", name="Save")
    box.fill("<b>Mine</b>.")
    page.get_by_role("button", name="Done").click()
    expect(page.get_by_text("Save or cancel these words first.")).to_be_visible()
    change(admin, case, sentence(admin, case, "opens with"), text="Theirs.")
    save.click()
    expect(page.get_by_role("alert")).to_contain_text("wrote: “Theirs.”")
    save.click()
    expect(page.locator("#note em")).to_have_text("<b>Mine</b>.")

    page.locator(".sentence", has_text="Dissection began").get_by_role("button", name="Reword").click()
    box.fill("Typed while it went.")
    approve(case, surgeon, [(0, 4, INSERT)])
    for advice in ("its paragraph", "the remarks"):
        save.click()
        expect(page.get_by_role("alert")).to_contain_text(advice)
    save.click()
    expect(page.locator("[data-paragraph=remarks] em")).to_have_text("Typed while it went.")
    page.get_by_role("button", name="Keep these words").click()
    expect(page.locator(".outdated")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.emulate_media(media="print")
    printed = page.locator("body").inner_text()
    assert ("Mine" in printed, "DOE" in printed, "2024" in printed) == (True, False, False)
    expect(page.locator("main img:visible")).to_have_count(0)
    page.emulate_media(media="screen")

    with page.expect_download() as download:
        page.get_by_role("link", name="Download .docx").click()
        expect(page.get_by_text("Waiting for a worker")).to_be_visible()
        run_queued_jobs()
    assert download.value.suggested_filename == f"operative-note-{case.pk}.docx"
    page.get_by_role("link", name="Print note").click()
    expect(page.locator("figure img")).to_have_count(1)
    assert project.log.filter(kind="downloaded").count() == 2
