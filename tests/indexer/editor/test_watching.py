"""Review by watching, from the first key to the approval."""

from playwright.sync_api import expect

from tests.factories import make_case, store_prelabel
from tests.indexer.editor.driver import INSERTION, MUCOSAL, Editor


def test_what_plays_is_checked_and_a_surgeon_on_a_phone_reopens_nothing(sign_in, project, annotator, surgeon):
    case = make_case(project, durations=[2, 2], video=True)
    store_prelabel(case, [(0, 2, INSERTION), (2, 4, MUCOSAL)], strength=20)
    editor = Editor(sign_in(annotator), case, "?t=2")
    editor.press("w")
    expect(editor.notices).to_contain_text("That was the end")
    editor.save()
    assert {part for part, _, _ in case.current_revision.touched_rows} == {case.parts.last().pk}

    editor.button("Submit").click()
    expect(editor.page.locator("#loose-ends")).to_contain_text("that nobody has checked")
    editor.press("1")
    editor.expect_time("0:00.00")
    editor.decide("Submit")
    editor.expect_status("submitted")
    submitted = case.current_revision

    phone = sign_in(surgeon, viewport={"width": 375, "height": 700}, has_touch=True, is_mobile=True)
    reviewer = Editor(phone, case)
    reviewer.button("Confirm").tap()
    reviewer.button("Watch").tap()
    expect(reviewer.button("Watch")).to_have_attribute("aria-pressed", "false")
    reviewer.button("Confirm").tap()
    expect(phone.locator("#checked-share")).to_have_text("100% checked")
    assert phone.evaluate("document.documentElement.scrollWidth") == 375
    reviewer.button("Approve").tap()
    reviewer.expect_status("approved")
    case.refresh_from_db()
    assert case.trusted_revision == submitted

    # No timeline holds what the surgeon has watched, and the model must leave it alone all the same.
    with phone.expect_request("**/guidance/") as asked:
        reviewer.press("g")
    assert sum(span["end_us"] - span["start_us"] for span in asked.value.post_data_json["touched"]) == 4_000_000


def test_a_key_leads_to_the_doubtful_stretch_until_it_is_confirmed(sign_in, project, annotator):
    case = make_case(project)
    store_prelabel(case, [(0, 50, INSERTION), (70, 120, MUCOSAL)])  # no evidence of where the change lies
    editor = Editor(sign_in(annotator), case)
    expect(editor.page.locator("#finish")).to_be_visible()
    editor.press("q")
    assert 45 < editor.playhead() < 70
    editor.press("Home", "i", *["Shift+ArrowRight"] * 12, "o", "c", "q")
    expect(editor.notices).to_contain_text("No doubtful stretch")
