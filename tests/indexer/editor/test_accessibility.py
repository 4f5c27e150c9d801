from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.factories import edit
from tests.indexer.editor.driver import IDLE, Editor, relabelled

AXE = Path(__file__).parents[3] / "node_modules/axe-core/axe.min.js"


def serious_findings(page):
    if not AXE.exists():
        pytest.fail("axe-core is not installed. Run npm ci.")
    page.evaluate(AXE.read_text())
    violations = page.evaluate("async () => (await axe.run()).violations")
    return [
        (violation["id"], [node["html"] for node in violation["nodes"]])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
    ]


def test_no_state_of_the_page_has_serious_findings(sign_in, annotator, surgeon, case):
    editor = Editor(sign_in(surgeon), case)
    page = editor.page

    def check(selector):
        expect(page.locator(selector).first).to_be_visible()
        expect(page.locator("#shortlist")).to_have_attribute("aria-busy", "false")
        assert serious_findings(page) == [], selector

    check("#segments .row")
    editor.press("Enter")
    check("#picker [aria-selected=true]")
    editor.press("Escape", "?")
    check("#help")
    editor.press("Escape", "t")
    page.keyboard.type("A comment\n")
    check(".thread")
    editor.relabel(25, "blee")
    editor.save()
    editor.open_tab("History")
    check(".revision")
    editor.button("Changes").click()
    check(".difference")
    editor.button("Approve").click()
    check("#loose-ends button")
    editor.button("Approve anyway").click()
    editor.open_tab("Review")
    check("#events li")
    editor.button("Send back").click()
    check("#send-back-dialog")
    editor.press("Escape")
    edit(case, annotator, relabelled({20: IDLE}))
    page.locator("#tracks").focus()
    editor.relabel(25, "stitch")
    check("#conflicts fieldset")


def test_the_panels_can_be_worked_without_a_pointer(editor):
    editor.page.get_by_role("tab", name="Segments").focus()
    editor.press("ArrowLeft")
    expect(editor.page.get_by_role("tabpanel", name="Review")).to_be_visible()
    editor.expect_time("0:00.00")
    editor.button("Next boundary").focus()
    editor.press("Space")
    editor.expect_time("0:20.00")


def test_after_a_click_on_a_button_space_plays(editor):
    editor.button("Next boundary").click()
    editor.press("Space")
    expect(editor.button("Play or pause")).to_have_attribute("aria-pressed", "true")


def test_every_button_is_named_and_the_page_breaks_no_security_policy(sign_in, annotator, case):
    page = sign_in(annotator)
    errors = []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    editor = Editor(page, case)
    editor.press("?")
    expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_contain_text("Split at the playhead")
    # Only a case with readings to settle has the commands for that.
    expect(page.locator("[data-command]:not([title], #settle-all[hidden] *)")).to_have_count(0)
    assert errors == []
