import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from annotations import review, timelines
from annotations.taxonomy.editing import add_label, rename
from indexer.models import Job
from tests.factories import PASSWORD, edit, store_prelabel
from tests.indexer.editor.driver import (
    BLEEDING,
    IDLE,
    INSERTION,
    PRELABEL,
    STITCHING,
    Editor,
    close_silently,
    relabelled,
    stored,
)

SAVES = "**/revisions/"


def cut_off(editor):
    editor.page.route(SAVES, lambda route: route.abort())


def close_and_reopen(editor):
    close_silently(editor.page)
    return Editor(editor.page.context.new_page(), editor.case)


def drafts(editor):
    return editor.page.evaluate("Object.keys(localStorage)")


def settle_conflict(editor, winner):
    editor.expect_state("Conflict")
    editor.page.get_by_role("radio", name=winner).check()
    editor.button("Merge and save").click()
    editor.expect_state("Saved")


def test_edits_survive_a_closed_tab(editor, case):
    cut_off(editor)
    editor.relabel(25, "blee")
    reopened = close_and_reopen(editor)
    expect(reopened.notices).to_contain_text("Recovered your unsaved edits")
    assert reopened.save() == relabelled({20: BLEEDING})
    reopened.page.wait_for_function("() => localStorage.length === 0")


def test_leaving_with_unsaved_edits_asks_first(editor):
    cut_off(editor)
    editor.relabel(25, "blee")
    with editor.page.expect_event("dialog") as prompt:
        editor.page.close(run_before_unload=True)
    assert prompt.value.type == "beforeunload"
    prompt.value.dismiss()


def test_edits_survive_a_dropped_network(editor, case):
    editor.page.context.set_offline(True)
    editor.relabel(25, "blee")
    editor.expect_state("Offline")
    editor.relabel(5, "no action")
    assert stored(case) == PRELABEL
    editor.page.context.set_offline(False)
    editor.expect_state("Saved")
    assert stored(case) == relabelled({0: IDLE, 20: BLEEDING})


def test_a_save_whose_answer_was_lost_is_no_conflict_with_oneself(editor, case):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    editor.page.route(SAVES, lose_the_answer, times=1)
    editor.relabel(25, "blee")
    editor.expect_state("Offline")
    assert stored(case) == relabelled({20: BLEEDING})
    editor.relabel(25, "no action")
    assert editor.save() == relabelled({20: IDLE})


def test_edits_survive_an_expired_login(editor, annotator, case):
    Session.objects.all().delete()
    editor.relabel(25, "blee")
    editor.expect_state("Signed out")
    with editor.page.context.expect_page() as opened:
        editor.page.get_by_role("link", name="Sign in").click()
    login = opened.value
    login.get_by_label("Username").fill(annotator.username)
    login.get_by_label("Password").fill(PASSWORD)
    login.get_by_role("button", name="Sign in").click()
    editor.expect_state("Saved")
    assert stored(case) == relabelled({20: BLEEDING})

    login.wait_for_url(f"**/cases/{case.pk}/")
    editor.page.locator("summary", has_text=annotator.username).click()
    editor.button("Sign out").click()
    expect(editor.page.get_by_label("Password")).to_be_visible()


def test_an_open_page_does_nothing_as_the_next_person_to_sign_in(sign_in, editor, annotator, surgeon, case):
    browser = editor.page.context
    own = browser.cookies()
    browser.add_cookies(sign_in(surgeon).context.cookies())
    editor.decide("Submit")
    expect(editor.notices).to_contain_text("Someone else has signed in")
    editor.relabel(25, "blee")
    editor.press("Control+s")
    expect(editor.notices).to_contain_text("no longer signed in as annotator")
    assert stored(case) == PRELABEL
    assert not case.review_events.exists()

    browser.add_cookies(own)
    assert editor.save() == relabelled({20: BLEEDING})
    assert case.current_revision.author == annotator


def test_edits_that_do_not_touch_merge_and_undo_spares_the_other_persons(editor, surgeon, case):
    edit(case, surgeon, relabelled({90: IDLE}))
    editor.relabel(25, "blee")
    assert editor.save() == relabelled({20: BLEEDING, 90: IDLE})
    expect(editor.notices).to_contain_text("Merged with the changes from surgeon")
    editor.press("Control+z")
    assert editor.save() == relabelled({90: IDLE})


@pytest.mark.parametrize(("winner", "label"), [("Yours", BLEEDING), ("surgeon", IDLE)])
def test_edits_that_touch_are_shown_and_nothing_is_overwritten_meanwhile(sign_in, editor, surgeon, case, winner, label):
    other = Editor(sign_in(surgeon), case)
    other.relabel(25, "no action")
    other.relabel(100, "insertion")
    theirs = other.save()

    editor.relabel(25, "blee")
    editor.expect_state("Conflict")
    expect(editor.page.get_by_role("group", name="0:20.00 \N{EN DASH} 0:50.00")).to_be_visible()
    editor.press("Delete", "Control+z")
    assert stored(case) == theirs
    settle_conflict(editor, winner)
    assert stored(case) == relabelled({20: label, 90: INSERTION})


def test_a_label_chosen_while_a_conflict_arrives_is_kept(editor, surgeon, case):
    edit(case, surgeon, relabelled({20: IDLE}))
    held = []
    editor.page.route(SAVES, lambda route: held.append(route), times=1)
    editor.relabel(25, "blee")
    with editor.page.expect_request(SAVES):
        editor.press("Control+s")
    editor.go(100)
    editor.press("Enter")
    with editor.page.expect_request_finished(lambda request: request.url.endswith("/revisions/")):
        held[0].continue_()
    editor.choose("insertion")
    settle_conflict(editor, "Yours")
    assert stored(case) == relabelled({20: BLEEDING, 90: INSERTION})


@pytest.mark.parametrize(
    ("answer", "status", "changes"),
    [("Discard them", "approved", {}), ("Apply and reopen", "in_correction", {20: BLEEDING})],
)
def test_a_draft_does_not_reopen_an_approved_case_unasked(editor, surgeon, case, answer, status, changes):
    cut_off(editor)
    editor.relabel(25, "blee")
    review.approve(case, surgeon, case.current_revision)
    reopened = close_and_reopen(editor)
    expect(reopened.page.get_by_role("dialog")).to_contain_text(
        "at 0:20.00 \N{EN DASH} 0:50.00. The case is now approved"
    )
    reopened.press("Escape")
    assert reopened.save() == PRELABEL

    reopened = close_and_reopen(reopened)
    reopened.button(answer).click()
    expect(reopened.segments.filter(has_text="Bleeding")).to_have_count(len(changes))
    assert (reopened.save(), case.status) == (relabelled(changes), status)
    reopened.page.wait_for_function("() => localStorage.length === 0")


def test_a_draft_from_a_closed_tab_meets_what_others_have_saved_since(editor, surgeon, case):
    cut_off(editor)
    editor.relabel(25, "blee")
    edit(case, surgeon, relabelled({20: IDLE, 90: IDLE}))
    reopened = close_and_reopen(editor)
    reopened.expect_state("Conflict")
    # Nor does closing the tab again, undecided, lose it.
    reopened = close_and_reopen(reopened)
    settle_conflict(reopened, "Yours")
    assert stored(case) == relabelled({20: BLEEDING, 90: IDLE})


def test_two_tabs_do_not_overwrite_each_others_drafts(editor, case):
    second = Editor(editor.page.context.new_page(), case)
    for tab, seconds in ((editor, 5), (second, 100)):
        cut_off(tab)
        tab.relabel(seconds, "blee")
    close_silently(second.page)
    reopened = close_and_reopen(editor)
    expect(reopened.segments.filter(has_text="Bleeding")).to_have_count(2)
    assert reopened.save() == relabelled({0: BLEEDING, 90: BLEEDING})


def test_a_draft_is_not_offered_to_the_next_person_at_the_computer(sign_in, editor, surgeon, case):
    cut_off(editor)
    editor.relabel(25, "blee")
    editor.page.context.add_cookies(sign_in(surgeon).context.cookies())
    reopened = close_and_reopen(editor)
    assert reopened.save() == PRELABEL
    assert len(drafts(reopened)) == 1


def test_a_new_prelabel_arriving_mid_edit_changes_nothing(sign_in, project, annotator, case):
    job = project.jobs.create(kind="prelabel", case=case, state=Job.State.RUNNING, message="Encoding")
    editor = Editor(sign_in(annotator), case)
    cut_off(editor)
    editor.relabel(25, "blee")
    newer = store_prelabel(case, [(0, 120, STITCHING)])
    job.delete()
    expect(editor.notices).not_to_contain_text("Encoding")
    expect(editor.segments).to_have_count(4)

    editor.page.unroute(SAVES)
    assert editor.save() == relabelled({20: BLEEDING})
    assert newer in timelines.history(case)


def test_a_draft_outlasts_a_new_prelabel_and_a_merged_label(editor, project, case):
    cut_off(editor)
    editor.relabel(25, "blee")
    store_prelabel(case, [(0, 120, STITCHING)])
    rename(project, BLEEDING, IDLE, merge=True)
    reopened = close_and_reopen(editor)
    expect(reopened.notices).to_contain_text("Recovered")
    assert reopened.save() == relabelled({20: IDLE})


def test_a_label_that_the_page_does_not_know_is_not_dropped_in_a_merge(editor, project, surgeon, case):
    add_label(project, "Closure.Suturing.Clipping")
    edit(case, surgeon, relabelled({90: "Closure.Suturing.Clipping"}))
    editor.relabel(25, "blee")
    editor.expect_state("Not saved")
    editor.button("Reload").click()
    expect(editor.notices).to_contain_text("Recovered")
    assert editor.save() == relabelled({20: BLEEDING, 90: "Closure.Suturing.Clipping"})


def test_a_browser_that_cannot_store_a_draft_says_so(editor):
    editor.page.evaluate("""() => {
        for (let size = 2 ** 22, key = 0; size >= 1; ) {
            try { localStorage.setItem(key++, "x".repeat(size)); } catch { size /= 2; }
        }
    }""")
    cut_off(editor)
    editor.relabel(25, "blee")
    expect(editor.notices).to_contain_text("keep this tab open")
    editor.page.unroute(SAVES)
    assert editor.save() == relabelled({20: BLEEDING})
