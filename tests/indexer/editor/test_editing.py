"""An annotator's work on the timeline."""

import pytest
from playwright.sync_api import expect

from annotations.taxonomy.editing import add_label
from tests.factories import edit, make_case, make_member, make_project
from tests.indexer.editor.driver import (
    BLEEDING,
    IDLE,
    INSERTION,
    MUCOSAL,
    PRELABEL,
    STITCHING,
    SUBMUCOSAL,
    Editor,
    relabelled,
    stored,
)


def test_a_correction_saves_by_itself_and_is_there_after_a_reload(editor, annotator, case):
    editor.relabel(25, "blee")
    editor.expect_status("in correction")
    editor.expect_state("Saved")
    assert stored(case) == relabelled({20: BLEEDING})
    assert case.current_revision.author == annotator

    editor.press("+")
    editor.page.reload()
    editor.expect_time("0:25.00")
    assert editor.page.locator("#overview-window").evaluate("(pane) => pane.style.width") == "50%"
    expect(editor.segments.nth(1)).to_contain_text("Bleeding")
    expect(editor.page.locator("#target-state")).to_contain_text("partly checked")
    editor.press("c")
    editor.expect_time("0:50.00")
    expect(editor.notices).to_contain_text("20 s of that stays unchecked")
    editor.go(45)
    editor.press("c")
    expect(editor.segments.nth(1).get_by_role("img", name="checked")).to_be_visible()
    expect(editor.segments.nth(2).get_by_role("img", name="checked")).to_have_count(0)


def test_a_key_pressed_as_the_picker_closes_is_the_editors(editor):
    editor.press("Enter")
    query = editor.page.get_by_role("combobox", name="Find a label")
    query.fill("blee")
    # Both within one frame, as on a slow computer: the first chooses, and the second opens the picker again.
    query.evaluate("""async (input) => {
        for (const key of ["Enter", "Enter"]) {
            input.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true }));
            await null;
        }
    }""")
    expect(query).to_be_visible()


def test_split_merge_delete_trim_and_nudge_by_keyboard(editor):
    editor.go(30)
    editor.press("s")
    assert editor.save()[1:3] == [(20, 30, MUCOSAL), (30, 50, MUCOSAL)]
    editor.press("Shift+M")
    assert editor.save()[1:3] == [(20, 30, MUCOSAL), (30, 90, SUBMUCOSAL)]
    editor.press(">", ">", ">", "<")
    editor.expect_time("0:30.08")
    editor.go(95)
    editor.press("[")
    editor.go(5)
    editor.press("Delete")
    assert editor.save() == [(20, 30.08, MUCOSAL), (30.08, 95, SUBMUCOSAL), (95, 120, STITCHING)]


def test_undo_and_redo_reach_across_saves(editor):
    editor.relabel(25, "blee")
    editor.press("s")
    edited = editor.save()
    editor.press("Control+z", "Control+z")
    assert editor.save() == PRELABEL
    expect(editor.button("Undo")).to_be_disabled()
    editor.press("Control+Shift+Z", "Control+y")
    assert editor.save() == edited


def test_dragging_a_boundary_moves_both_neighbours(editor):
    editor.drag(20, 33)
    first, second, *rest = editor.save()
    assert first[1] == second[0] == pytest.approx(33, abs=0.15)
    assert round(first[1] * 1e6) % 40_000 == 0, "it lands between two frames"
    assert rest == PRELABEL[2:]


def test_a_boundary_snaps_to_a_part_join_unless_snapping_is_off(editor):
    editor.drag(50, 59.6)
    assert editor.save()[1][1] == 60
    editor.press("Control+z", "n")
    editor.drag(50, 59.6)
    assert editor.save()[1][1] == pytest.approx(59.6, abs=0.15)


def test_escape_abandons_a_drag(editor):
    editor.drag(20, 33, release=False)
    editor.press("Escape")
    editor.page.mouse.up()
    assert editor.save() == PRELABEL


def test_drawing_over_a_range_by_pointer_and_by_in_and_out(editor):
    editor.drag(20.6, 30)
    editor.choose("blee")
    assert editor.save()[1] == (20, pytest.approx(30, abs=0.15), BLEEDING)

    editor.go(55)
    editor.press("i")
    editor.go(100)
    editor.press("o", "Enter")
    editor.choose("no action")
    assert editor.save()[-3:] == [(50, 55, SUBMUCOSAL), (55, 100, IDLE), (100, 120, STITCHING)]


def test_relabelling_a_phase_relabels_every_segment_in_it(editor):
    editor.page.mouse.click(*editor.point(30, "Phase"))
    expect(editor.page.locator("#target-time")).to_have_text("0:20.00 \N{EN DASH} 1:30.00")
    editor.press("Enter")
    expect(editor.page.locator("#picker").get_by_role("option")).to_have_count(3)
    editor.choose("clos")
    assert editor.save() == relabelled({20: STITCHING, 50: STITCHING})
    assert editor.case.current_revision.touched_rows == []


def test_relabelling_a_phase_asks_for_the_levels_that_it_cannot_keep(editor):
    title = editor.page.locator("#picker-title")

    def choose_dissection():
        editor.press("Enter")
        editor.page.keyboard.type("diss\n")
        expect(title).to_have_text("Task in Dissection, in place of Suturing")

    editor.page.mouse.click(*editor.point(100, "Phase"))
    choose_dissection()
    editor.press("Escape")
    assert editor.save() == PRELABEL
    assert editor.case.current_revision.touched_rows == []

    choose_dissection()
    expect(editor.page.locator("#picker").get_by_role("option")).to_have_count(2)
    editor.page.keyboard.type("muc\n")
    expect(title).to_contain_text("in place of Stitching")
    editor.choose("blee")
    assert editor.save() == relabelled({90: BLEEDING})


def test_a_label_typed_in_full_is_the_one_stored(editor):
    editor.relabel(55, MUCOSAL)
    assert editor.save() == relabelled({50: MUCOSAL})


def test_a_split_on_a_join_is_there_after_a_reload(editor):
    editor.go(60)
    editor.press("s")
    editor.save()
    editor.page.reload()
    expect(editor.segments).to_have_count(5)
    editor.go(60)
    editor.press("m")
    editor.save()
    editor.page.reload()
    expect(editor.segments).to_have_count(4)


def test_an_edit_to_the_end_of_the_case_includes_the_last_frame(editor):
    editor.go(100)
    editor.press("i", "End", "o", "Delete")
    assert editor.save()[-1] == (90, 100, STITCHING)
    editor.press("[")
    assert editor.save() == PRELABEL


def test_the_picker_puts_the_models_guess_first_and_takes_nothing_invalid(editor):
    editor.go(100)
    editor.press("Enter")
    options = editor.page.locator("#picker").get_by_role("option")
    expect(options.first).to_contain_text("Stitching")
    editor.page.keyboard.type("closure bleeding")
    expect(options).to_have_count(0)
    editor.press("Enter", "Escape")
    assert editor.save() == PRELABEL


def test_a_digit_takes_that_suggestion(editor):
    editor.relabel(100, "blee")
    expect(editor.page.locator("#shortlist button").first).to_contain_text("Stitching")
    editor.page.context.set_offline(True)
    editor.press("ArrowUp", "ArrowUp", "ArrowDown", "1")
    editor.expect_label("Stitching")
    editor.page.context.set_offline(False)
    assert editor.save() == PRELABEL


def test_labelling_from_scratch_with_one_level_and_no_model(sign_in):
    project = make_project(paths=[("Preparation",), ("Clipping",)])
    editor = Editor(sign_in(make_member(project)), make_case(project))
    expect(editor.button("Check by stills")).to_be_disabled()
    editor.press("1")
    editor.expect_label("Preparation")
    expect(editor.page.locator("#checked-share")).to_have_text("4% checked")
    editor.go(70)
    editor.press("b")
    editor.choose("clip")
    assert editor.save() == [(0, 70, "Preparation"), (70, 120, "Clipping")]


def test_a_label_is_shown_as_text(sign_in, project, annotator, case):
    add_label(project, "<b>Bold</b>")
    editor = Editor(sign_in(annotator), case)
    editor.relabel(0, "bold")
    editor.expect_label("<b>Bold</b>")


def test_export_includes_the_edit_just_made(editor):
    editor.relabel(25, "blee")
    editor.page.get_by_text("Export").click()
    with editor.page.expect_download() as download:
        editor.page.get_by_role("link", name="CSV", exact=True).click()
    assert BLEEDING in download.value.path().read_text()


def test_export_is_offered_only_once_there_are_labels(sign_in, project, annotator):
    editor = Editor(sign_in(annotator), make_case(project))
    expect(editor.page.get_by_text("Export")).to_be_hidden()
    editor.press("1")
    expect(editor.page.get_by_text("Export")).to_be_visible()


def test_on_a_tablet_buttons_and_fingers_do_it_all(sign_in, annotator, case):
    page = sign_in(annotator, viewport={"width": 820, "height": 1100}, has_touch=True, is_mobile=True)
    editor = Editor(page, case)
    screen = page.context.new_cdp_session(page)

    def swipe(*fingers):
        for kind, stage in (("touchStart", 0), ("touchMove", 0.5), ("touchMove", 1)):
            points = [editor.point(start + stage * (end - start)) for start, end in fingers]
            touches = [{"x": x, "y": y, "id": index} for index, (x, y) in enumerate(points)]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    page.touchscreen.tap(*editor.point(10))
    editor.button("Label").tap()
    page.locator("#picker").get_by_role("option", name="No Action").tap()
    swipe((20, 35))
    expect(editor.segments.first).to_contain_text("35 s")
    assert editor.save()[0] == (0, pytest.approx(35, abs=0.3), IDLE)

    swipe((50, 30), (70, 110))
    page.wait_for_function(
        "() => Math.abs(parseFloat(document.getElementById('overview-window').style.width) - 25) < 2"
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 820


def test_the_segment_list_holds_only_the_rows_in_view_and_follows_the_playhead(sign_in, project, annotator):
    case = make_case(project, durations=[3000])
    edit(case, annotator, [(second, second + 1, (INSERTION, IDLE)[second % 2]) for second in range(3000)])
    editor = Editor(sign_in(annotator), case)
    editor.press("End")
    current = editor.page.get_by_role("option", selected=True)
    expect(current).to_contain_text("49:59")
    expect(current).to_be_in_viewport()
    assert editor.segments.count() < 30
