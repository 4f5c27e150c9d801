import pytest
from playwright.sync_api import expect

from indexer.models import Prelabel
from tests.factories import make_case, store_prelabel
from tests.indexer.editor.driver import BLEEDING, INSERTION, MUCOSAL, STITCHING, Editor, stored

GUIDANCE = "**/guidance/"


@pytest.fixture
def case(project):
    """The model has no evidence from 20 s to 80 s, so one answer there changes its mind about a long stretch."""
    case = make_case(project)
    store_prelabel(case, [(0, 20, INSERTION), (80, 100, MUCOSAL), (100, 120, STITCHING)])
    return case


def label_at(spans, second):
    return next(label for start, end, label in spans if start <= second < end)


def ask(editor):
    """Returns the second that the model asks about."""
    editor.press("g")
    expect(editor.page.get_by_role("heading", name="Is this right?")).to_be_visible()
    return editor.playhead()


def test_a_running_prelabel_shows_its_first_parts_until_it_ends(sign_in, annotator, project):
    case = make_case(project)
    job = project.jobs.create(kind="prelabel", case=case, state="running")
    editor = Editor(sign_in(annotator), case)
    row = editor.page.locator("#gutter").get_by_text("So far")
    label = project.labels.first().pk
    job.show_sketch([{"part": case.parts.first().pk, "start_us": 0, "end_us": 60_000_000, "label": label}])
    expect(row).to_be_visible()
    expect(editor.segments).to_have_count(0)

    store_prelabel(case, [(0, 20, INSERTION), (20, 120, MUCOSAL)])
    project.jobs.update(state="succeeded")
    expect(editor.segments).to_have_count(2)
    expect(row).to_have_count(0)


def test_confirming_pins_only_that_moment_and_goes_on(editor, case):
    before = stored(case)
    moment = ask(editor)
    editor.press("c")
    expect(editor.notices).to_contain_text("Pinned")
    assert editor.playhead() != moment
    assert len(editor.save()) == len(before)
    [(_, start, end)] = case.current_revision.touched_rows
    assert (start, end) == (moment % 60 * 1e6, (moment % 60 + 1) * 1e6)


def test_a_relabelled_phase_is_unchecked_and_outlasts_the_models_answers(editor):
    editor.page.mouse.click(*editor.point(5, "Phase"))
    editor.press("Enter")
    editor.choose("clos")
    expect(editor.page.locator("#target-state")).to_contain_text("not checked")
    editor.save()
    editor.page.reload()
    editor.wait_for_picture()
    ask(editor)
    editor.press("c")
    expect(editor.notices).to_contain_text("Pinned")
    assert label_at(editor.save(), 5) == STITCHING


def test_a_fix_redecodes_what_is_untouched_as_one_undoable_step(editor):
    editor.relabel(110, "no action")
    before = editor.save()
    moment = ask(editor)
    editor.press("2")
    expect(editor.notices).to_contain_text("The model relabelled")

    after = editor.save()
    assert label_at(after, moment) != label_at(before, moment)
    assert sum(label_at(after, second) != label_at(before, second) for second in range(120)) > 1
    assert after[-1] == before[-1]
    editor.press("Control+z")
    assert editor.save() == before


def test_undoing_an_answer_brings_its_question_back(editor):
    moment = ask(editor)
    editor.press("2")
    expect(editor.notices).to_contain_text("Pinned")
    playhead = editor.page.get_by_role("slider", name="Playhead")
    asked = editor.page.locator("#target-time")
    expect(playhead).not_to_have_attribute("aria-valuenow", f"{moment:g}")
    following = asked.text_content()
    editor.press("Control+z")
    expect(asked).not_to_have_text(following)
    editor.press("Control+y")
    expect(asked).to_have_text(following)

    editor.press("Control+z", "Enter")
    editor.choose("blee")
    expect(editor.notices).to_contain_text("Pinned")
    assert label_at(editor.save(), moment) == BLEEDING
    [(_, start, _)] = editor.case.current_revision.touched_rows
    assert start == moment % 60 * 1e6


def test_a_reply_that_an_edit_has_overtaken_is_dropped(editor):
    moment = ask(editor)
    held = []
    editor.page.route(GUIDANCE, lambda route: held.append(route))
    editor.press("Enter")
    with editor.page.expect_request(GUIDANCE):
        editor.choose("blee")
    editor.press("Escape")
    editor.go(5)
    editor.press("s")
    edited = editor.save()
    assert (moment, moment + 1, BLEEDING) in edited

    with editor.page.expect_request_finished(lambda request: request.url.endswith("/guidance/")):
        held[0].continue_()
    editor.open_tab("History")
    expect(editor.page.get_by_text("Current", exact=True)).to_be_visible()
    assert editor.save() == edited


def test_an_answer_is_kept_when_the_model_cannot_be_reached(editor):
    moment = ask(editor)
    editor.page.route(GUIDANCE, lambda route: route.abort())
    editor.press("Enter")
    editor.choose("blee")
    expect(editor.notices).to_contain_text("cannot be reached")
    assert (moment, moment + 1, BLEEDING) in editor.save()


def test_an_unfamiliar_recording_comes_with_a_warning(sign_in, annotator, case):
    Prelabel.objects.update(unfamiliar=True)
    expect(Editor(sign_in(annotator), case).notices).to_contain_text("unlike those that the model learned from")
