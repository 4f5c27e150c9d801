"""What annotators, surgeons and admins do around the timeline."""

from playwright.sync_api import expect

from annotations import review, timelines
from annotations.taxonomy.lookup import Taxonomy
from indexer.ingest import replacing
from indexer.media.sources import examine
from tests.factories import edit, make_case, make_member, numbered_video, segments_of
from tests.indexer.editor.driver import BLEEDING, IDLE, PRELABEL, Editor, relabelled, stored
from tests.servers import wait_until


def test_two_surgeons_approve_and_a_later_edit_reopens(sign_in, editor, project, surgeon, case):
    project.required_approvals = 2
    project.save()
    expect(editor.button("Approve")).to_be_hidden()
    editor.relabel(25, "blee")
    editor.decide("Submit")
    editor.expect_status("submitted")
    assert stored(case) == relabelled({20: BLEEDING})

    for user, status in ((surgeon, "1 of 2"), (make_member(project, "surgeon"), "approved")):
        reviewer = Editor(sign_in(user), case)
        reviewer.decide("Approve")
        reviewer.expect_status(status)
    expect(reviewer.page.get_by_text("An edit reopens it")).to_be_visible()
    expect(reviewer.page.locator("#checked-share")).to_have_text("100% checked")

    reviewer.relabel(5, "no action")
    expect(reviewer.notices).to_contain_text("reopened this case")
    reviewer.expect_status("in correction")
    reviewer.open_tab("Review")
    expect(reviewer.page.locator("#approvals")).to_have_text("0 of 2")
    expect(reviewer.page.locator("#events")).to_contain_text("surgeon approved revision 2")


def test_a_surgeon_sends_a_case_back_and_the_annotator_sees_why(sign_in, annotator, surgeon, case):
    review.submit(case, annotator, case.current_revision)
    waiting = sign_in(annotator)
    waiting.clock.install()
    editor = Editor(waiting, case)
    reviewer = Editor(sign_in(surgeon), case)
    reviewer.button("Send back").click()
    reviewer.page.get_by_label("What needs to change?").fill("The closure starts later.")
    reviewer.page.get_by_role("dialog").get_by_role("button", name="Send back").click()
    reviewer.expect_status("in correction")
    waiting.clock.fast_forward(15_000)
    expect(editor.notices).to_contain_text("sent this case back: The closure starts later.")
    editor.expect_status("sent back")
    waiting.goto("/")
    expect(waiting.get_by_role("row", name="Sent back")).to_contain_text("The closure starts later.")


def test_a_surgeon_cannot_approve_a_revision_unseen(sign_in, annotator, surgeon, case):
    reviewer = Editor(sign_in(surgeon), case)
    edit(case, annotator, relabelled({0: IDLE}))
    reviewer.decide("Approve")
    expect(reviewer.notices).to_contain_text("has changed since you looked")
    reviewer.expect_label("No Action")
    assert not case.review_events.exists()
    reviewer.decide("Approve")
    reviewer.expect_status("approved")


def test_a_surgeon_cannot_approve_a_video_unseen(sign_in, project, annotator, surgeon):
    case = make_case(project, durations=[2], video=True)
    edit(case, annotator, [(0, 2, IDLE)])
    reviewer = Editor(sign_in(surgeon), case)
    reviewer.expect_frame(0, 0)
    replacing.replace(case.parts.get(), examine(numbered_video(2, tag=1)))
    replacing.review_afresh(case)
    with reviewer.page.expect_event("load"):
        reviewer.decide("Approve")
    reviewer.expect_frame(1, 0)
    assert not case.review_events.exists()
    reviewer.decide("Approve")
    reviewer.expect_status("approved")


def test_a_surgeon_cannot_approve_over_a_send_back_unseen(sign_in, project, annotator, surgeon, case):
    review.submit(case, annotator, case.current_revision)
    reviewer = Editor(sign_in(surgeon), case)
    review.send_back(case, make_member(project, "surgeon", "colleague"), case.current_revision, "Closure is late.")
    reviewer.button("Approve").dblclick()
    reviewer.button("Approve anyway").click()
    expect(reviewer.notices).to_contain_text(
        "colleague has sent this case back since you looked at it: Closure is late."
    )
    reviewer.expect_status("in correction")
    assert not review.approvals(case)
    reviewer.decide("Approve")
    reviewer.expect_status("approved")


def test_an_edit_that_is_undone_gives_the_approvals_back(sign_in, annotator, surgeon, case):
    approved = case.current_revision
    review.approve(case, surgeon, approved)
    editor = Editor(sign_in(annotator), case)
    editor.relabel(55, "blee")
    editor.save()
    editor.expect_status("in correction")
    editor.press("Control+z")
    editor.save()
    editor.expect_status("approved")
    assert (case.status, case.current_revision) == ("approved", approved)
    editor.press("Control+y")
    assert editor.save() == relabelled({50: BLEEDING})


def test_the_assignee_list_gives_the_keys_back_after_a_click(sign_in, annotator, surgeon, case):
    editor = Editor(sign_in(surgeon), case)
    editor.open_tab("Review")
    assignee = editor.page.get_by_label("Assigned to")
    assignee.click()
    editor.press("Escape", "ArrowDown", "a")
    editor.expect_time("0:20.00")
    expect(assignee).to_have_value("")
    expect(assignee).not_to_be_focused()


def test_an_admin_assigns_a_case_and_an_annotator_cannot(sign_in, project, annotator, case):
    admin = Editor(sign_in(make_member(project, "admin")), case)
    admin.open_tab("Review")
    with admin.page.expect_response("**/assign/"):
        admin.page.get_by_label("Assigned to").select_option(str(annotator.pk))

    editor = Editor(sign_in(annotator), case)
    editor.open_tab("Review")
    expect(editor.page.get_by_label("Assigned to")).to_have_value(str(annotator.pk))
    expect(editor.page.get_by_label("Assigned to")).to_be_disabled()


def test_a_comment_on_a_range_is_answered_and_resolved(sign_in, editor, surgeon, case):
    reviewer = Editor(sign_in(surgeon), case)
    reviewer.go(55)
    reviewer.press("i", "Shift+ArrowRight", "o", "t")
    reviewer.page.keyboard.type("Is this <b>bleeding</b>?\n")
    expect(reviewer.page.get_by_role("article")).to_contain_text("Is this <b>bleeding</b>?")

    editor.open_tab("Comments")
    thread = editor.page.get_by_role("article")
    thread.get_by_role("link", name="0:55.00 \N{EN DASH} 1:05.00").click()
    editor.expect_time("0:55.00")
    thread.get_by_label("Reply").fill("No, only staining.")
    editor.button("Send").click()
    expect(thread.locator(".message").last).to_contain_text("No, only staining.")
    editor.button("Resolve").click()
    expect(thread).to_have_count(0)
    editor.page.get_by_label("Show resolved").check()
    expect(editor.button("Reopen")).to_be_visible()


def test_a_comment_that_could_not_be_sent_stays_in_its_field(editor):
    editor.press("t")
    editor.page.context.set_offline(True)
    editor.page.keyboard.type("Check this\n")
    expect(editor.notices).to_contain_text("cannot be reached")
    expect(editor.page.locator("#comment-text")).to_have_value("Check this")


def test_a_link_leads_to_its_moment(editor):
    editor.go(75)
    editor.press(".", "u")
    expect(editor.notices).to_contain_text("a link to this moment")
    editor.page.goto(editor.page.url)
    editor.expect_time("1:15.04")


def test_history_shows_who_changed_what_and_restores(sign_in, annotator, surgeon, case):
    edit(case, surgeon, relabelled({20: BLEEDING}))
    editor = Editor(sign_in(annotator), case)
    editor.open_tab("History")
    revisions = editor.page.get_by_role("list", name="Revisions").get_by_role("listitem")
    revisions.filter(has_text="2 · surgeon").get_by_role("button", name="Changes").click()
    differences = editor.page.get_by_role("list", name="Differences").get_by_role("listitem")
    expect(differences).to_have_count(1)
    expect(differences).to_contain_text("0:20.00 \N{EN DASH} 0:50.00")

    editor.button("Stop comparing").click()
    editor.button("Restore").click()
    expect(revisions.first).to_contain_text("Restored revision 1")
    assert stored(case) == PRELABEL
    editor.press("Control+z")
    assert editor.save() == relabelled({20: BLEEDING})


def test_restoring_from_a_stale_history_is_refused_until_the_new_revision_is_seen(editor, surgeon, case):
    editor.relabel(25, "blee")
    editor.save()
    editor.open_tab("History")
    revisions = editor.page.get_by_role("list", name="Revisions").get_by_role("listitem")
    expect(revisions).to_have_count(2)
    theirs = relabelled({20: BLEEDING, 90: IDLE})
    edit(case, surgeon, theirs)
    editor.button("Restore").click()
    expect(editor.notices).to_contain_text("nothing was restored")
    expect(revisions).to_have_count(3)
    assert editor.save() == theirs

    editor.button("Restore").last.click()
    expect(revisions.first).to_contain_text("Restored revision 1")
    assert stored(case) == PRELABEL


def test_a_restore_that_a_save_overtakes_is_not_called_a_restore(editor, surgeon, case):
    def someone_saves_first(route):
        edit(case, surgeon, relabelled({20: BLEEDING, 90: IDLE}))
        route.continue_()

    editor.relabel(25, "blee")
    editor.save()
    editor.open_tab("History")
    expect(editor.button("Restore")).to_be_visible()
    editor.page.route("**/revisions/", someone_saves_first, times=1)
    editor.button("Restore").click()
    editor.page.get_by_role("radio", name="Yours").check()
    editor.button("Merge and save").click()
    assert editor.save() == relabelled({90: IDLE})
    assert case.current_revision.note == ""


def test_history_names_an_imported_annotator_and_not_the_importer(editor, project, surgeon, case):
    by_part = {case.parts.first().pk: segments_of(case, [(0, 9, IDLE)])}
    timelines.save_import(case, "Annotator 7", by_part, Taxonomy(project), author=surgeon, note="export.json")
    editor.open_tab("History")
    expect(editor.page.get_by_role("list", name="Revisions")).to_contain_text("2 · Annotator 7")


def test_comparing_with_the_model_gives_figures_and_takes_either_side(sign_in, annotator, case):
    model = case.current_revision
    edit(case, annotator, relabelled({20: BLEEDING, 90: IDLE}))
    editor = Editor(sign_in(annotator), case, f"?compare={model.pk}")
    expect(editor.page.get_by_role("row", name="Phase")).to_contain_text("75.0%")
    expect(editor.page.get_by_role("row", name="Action")).to_contain_text("50.0%")

    editor.button("Keep A").first.click()
    editor.button("Take B").last.click()
    expect(editor.page.locator("#differences-summary")).to_have_text("Action: 1 difference")
    assert editor.save() == relabelled({20: BLEEDING})
    editor.press("Shift+ArrowUp")
    expect(editor.page.locator("#differences-summary")).to_have_text("Task: 0 differences")


def test_editing_time_counts_activity_and_not_idling(sign_in, annotator, case):
    page = sign_in(annotator)
    page.clock.install()
    editor = Editor(page, case)
    reported = []
    page.on("request", lambda request: "editing-time" in request.url and reported.append(request.post_data_json))
    page.clock.run_for(120_000)
    editor.press("ArrowRight")
    page.clock.run_for(600_000)
    editor.open_tab("Review")
    total = sum(report["seconds"] for report in reported)
    assert 29 <= total <= 31
    wait_until(lambda: case.editing_times.filter(seconds__gte=total).exists())
