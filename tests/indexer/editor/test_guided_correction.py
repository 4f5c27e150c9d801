import numpy as np
import pytest
from django.conf import settings
from playwright.sync_api import expect

from indexer.models import Glance, Prelabel
from inference.features.spec import FeatureSpec
from tests.factories import PATHS, make_case, make_member, make_project, store_prelabel
from tests.indexer.editor.driver import INSERTION, MUCOSAL, READ_PICTURE, STITCHING, Editor
from tests.indexer.editor.test_accessibility import serious_findings
from tests.inference.cases import evidence_from

GUIDANCE = "**/guidance/"
READ_STILLS = f"""() => [...document.querySelectorAll(".still canvas")].map((still) =>
    ({READ_PICTURE.replace('document.querySelector("video.on-show")', "still")})())"""


class Board:
    def __init__(self, editor):
        self.editor, self.page = editor, editor.page
        self.stills = self.page.get_by_role("listbox", name="Stills").get_by_role("option")
        self.names = self.stills.locator(".name")

    def expect(self, question):
        expect(self.page.locator("#board-question")).to_contain_text(question)
        expect(self.editor.button("Accept")).to_be_enabled()

    def seconds(self):
        """When each still was filmed, by the number in its picture."""
        return [8 * part + frame / 25 for part, frame in self.page.evaluate(READ_STILLS)]

    def give(self, name):
        self.editor.press(self.page.locator("#board-digits button", has_text=name).locator("kbd").text_content())

    def leave(self):
        self.editor.press("Escape")
        expect(self.page.locator("#board")).to_be_hidden()
        return self.editor.save()


def is_fix(request):
    return request.url.endswith("/guidance/") and "fix" in request.post_data_json


def label_at(spans, second):
    return next(label for start, end, label in spans if start <= second < end)


def test_a_case_is_corrected_by_the_tour_and_the_grid(sign_in, project, annotator):
    case = make_case(project, durations=[8, 8], video=True)
    store_prelabel(case, [(0, 6, INSERTION), (6, 16, MUCOSAL)], strength=1)
    editor = Editor(sign_in(annotator), case)
    board, page, before = Board(editor), editor.page, editor.save()
    expect(page.locator("#finish")).to_contain_text("Probably still wrong")

    # One click moves the change to that still, and one undo brings back both the timeline and the strip.
    editor.press("g")
    expect(page.locator("#board")).to_have_attribute("aria-busy", "false")
    editor.button("Action tour").click()
    board.expect("Where does Dissection begin?")
    assert serious_findings(page) == []
    seconds, estimate = board.seconds(), page.text_content("#finish-estimate")
    late = next(index for index, second in enumerate(seconds) if second > 9)
    board.stills.nth(late).click()
    expect(page.locator("#finish-estimate")).not_to_have_text(estimate)
    moved = editor.save()
    assert [label for *_, label in moved] == [INSERTION, MUCOSAL]
    assert seconds[late - 1] < moved[1][0] <= seconds[late]
    editor.press("Control+z")
    board.expect("Where does Dissection begin?")
    assert (editor.save(), board.seconds()) == (before, seconds)

    # The video shows over the board while it plays.
    editor.press("Space")
    expect(page.locator("#picture")).to_be_visible()
    editor.wait_for_picture()
    editor.press("Escape")
    expect(page.locator("#picture")).to_be_hidden()

    # The zoom ends at single frames.
    editor.press("z")
    board.expect("first frame of Dissection")
    editor.press("ArrowRight", "x")
    expect(page.locator("#board-hint")).to_contain_text("over 0.44 s")
    board.expect("first frame of Dissection")
    chosen = board.seconds()[5]
    board.stills.nth(5).click()
    expect(page.locator("#board-question")).not_to_contain_text("first frame")
    assert editor.save()[1][0] == pytest.approx(chosen) != 6

    # A page that cannot be sent keeps its labels, and can be sent again.
    editor.button("Grid").click()
    board.expect("Are these all")
    page.route(GUIDANCE, lambda route: route.abort())
    editor.press("ArrowRight", "x")
    board.give("Stitching")
    expect(board.names.first).to_have_text("Stitching")
    editor.press("Enter")
    expect(editor.notices).to_contain_text("cannot be reached")
    page.unroute(GUIDANCE)
    second = board.seconds()[0]
    assert label_at(board.leave(), second) == STITCHING


def test_answers_about_phases_are_kept_on_the_server_and_undone_there(sign_in, project, annotator):
    case, seen = make_case(project, durations=[8, 8], video=True), np.repeat([0, 2], 8)
    revision = store_prelabel(case, [(0, 8, INSERTION), (8, 16, MUCOSAL)])
    evidence_from(seen, [seen], PATHS, strength=1).save(revision.prelabel.evidence_file)  # this one has levels
    editor = Editor(sign_in(annotator), case)
    editor.press("g")
    expect(editor.page.locator("#board")).to_have_attribute("aria-busy", "false")
    editor.button("Phase tour").click()
    Board(editor).expect("Where does Dissection begin?")
    for keys, is_kept in [("Enter", True), ("Control+z", False), ("Control+y", True)]:
        with editor.page.expect_response("**/glances/"):
            editor.press(keys)
        assert Glance.objects.exists() == is_kept
        expect(editor.page.locator("#board")).to_have_attribute("aria-busy", "false")
    editor.save()
    assert case.current_revision.touched_rows == []


def test_a_few_labels_spread_without_a_model(sign_in, live_server):
    project = make_project(paths=[("Preparation",), ("Clipping",)])
    editor = Editor(sign_in(make_member(project)), make_case(project, durations=[8, 8], video=True))
    board = Board(editor)
    editor.press("g")
    board.expect("is this?")
    seconds = board.seconds()
    board.give("Preparation")
    editor.press(*["ArrowRight"] * 4)
    board.give("Clipping")
    editor.press("Enter")
    expect(editor.page.locator("#finish")).to_contain_text("Probably still wrong")
    (start, change, first), (_, end, second) = board.leave()
    assert (start, end, first, second) == (0, 16, "Preparation", "Clipping")
    assert seconds[3] < change <= seconds[4]

    # Once features are there, a label also goes to what looks like it, as a step of its own.
    case = make_case(project, durations=[8, 8], video=True)
    for part in case.parts.all():
        file = FeatureSpec().cache_file(settings.HOME.features, part.video.sha256)
        file.parent.mkdir(parents=True, exist_ok=True)
        np.save(file, np.eye(2).repeat(4, axis=0))
    editor = Editor(editor.page, case)
    editor.press("Home", "i", *["ArrowRight"] * 4, "o", "Enter")
    editor.choose("prep")
    expect(editor.notices).to_contain_text("Also relabelled 1 look-alike")
    assert editor.save() == [(0, 4, "Preparation"), (8, 12, "Preparation")]
    editor.press("Control+z")
    assert editor.save() == [(0, 4, "Preparation")]

    # A reply that an edit has overtaken is dropped.
    held = []
    editor.press("Control+z")
    editor.page.route(GUIDANCE, lambda route: held.append(route) if is_fix(route.request) else route.continue_())
    editor.press("Home", "i", *["ArrowRight"] * 4, "o", "Enter")
    with editor.page.expect_request(is_fix):
        editor.choose("prep")
    editor.go(2)
    editor.press("s")
    edited = editor.save()
    with editor.page.expect_request_finished(is_fix) as finished:
        held[0].continue_()
    assert len(finished.value.response().json()["segments"]) == 2
    editor.open_tab("History")
    expect(editor.page.get_by_text("Current", exact=True)).to_be_visible()
    assert editor.save() == edited == [(0, 2, "Preparation"), (2, 4, "Preparation")]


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


def test_an_unfamiliar_recording_comes_with_a_warning(sign_in, annotator, case):
    Prelabel.objects.update(unfamiliar=True)
    expect(Editor(sign_in(annotator), case).notices).to_contain_text("unlike those that the model learned from")
