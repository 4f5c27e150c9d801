from playwright.sync_api import expect

from annotations import review, timelines
from tests.factories import make_member, segments_of
from tests.indexer.editor.driver import BLEEDING, IDLE, INSERTION, MUCOSAL, STITCHING, SUBMUCOSAL, Editor


def test_a_case_is_read_blind_settled_and_approved(sign_in, project, annotator, surgeon, case):
    other, judge = make_member(project, username="other"), Editor(sign_in(surgeon), case)
    judge.open_tab("Review")
    judge.page.get_by_text("Have it read blind").click()
    judge.page.get_by_label("First reader").select_option(str(annotator.pk))
    judge.page.get_by_label("Second reader").select_option(str(other.pk))
    judge.page.get_by_label("Start from the pre-label").check()
    judge.button("Start the blind reading").click()
    expect(judge.notices).to_contain_text("you can only watch it")
    expect(judge.page.locator('[data-command="label"]')).to_be_disabled()

    theirs = [(0, 26, INSERTION), (26, 50, MUCOSAL), (50, 90, SUBMUCOSAL), (90, 100, IDLE), (100, 120, STITCHING)]
    review.save(case, other, timelines.Content(segments_of(case, theirs)), base=case.current_revision, note="")
    review.submit(case, other, case.readings.get(reader=other).revision)
    reader = Editor(sign_in(annotator), case)
    reader.relabel(55, "blee")
    reader.press("Control+s")
    reader.expect_state("Saved")
    reader.decide("Submit")
    expect(reader.notices).to_contain_text("a surgeon will settle")

    judge.page.reload()
    summary = judge.page.locator("#differences-summary")
    expect(summary).to_have_text("3 differences to settle")
    expect(judge.page.get_by_role("row", name="Action").get_by_role("cell")).to_have_text(
        ["53.3%", "0.46", "0.67", "3.0 s"]
    )
    judge.button("Approve").click()
    expect(judge.notices).to_contain_text("still have 3 differences")
    judge.go(21)
    judge.press("/", "(")
    expect(summary).to_have_text("1 difference to settle")
    judge.button("Take B").click()
    settled = [(0, 23, INSERTION), (23, 50, MUCOSAL), (50, 90, BLEEDING), (90, 100, IDLE), (100, 120, STITCHING)]
    assert judge.save() == settled
    judge.decide("Approve")
    judge.expect_status("approved")
