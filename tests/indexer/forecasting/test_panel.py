"""The forecast panel, the surprise strip, clip cards and teaching mode, in a browser."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from annotations import timelines
from annotations.models import Case
from annotations.segments import SECOND
from indexer.forecasting.outlook import forecast_at
from inference.forecast import surprise
from tests.factories import edit, make_case, make_member, segments_of, store_prelabel
from tests.indexer.editor.driver import Editor, close_silently
from tests.indexer.editor.test_accessibility import serious_findings
from tests.inference.forecast.toys import NAMES, imported_case, routine, spans


@pytest.fixture
def open_case(project, sign_in):
    editors = []

    def open_case(case):
        editors.append(editor := Editor(sign_in(make_member(project)), case))
        editor.open_tab("Forecast")
        return editor

    yield open_case
    for editor in editors:
        close_silently(editor.page)


@pytest.fixture
def case(project):
    case = make_case(project, "new")
    store_prelabel(case, spans(np.repeat([0, 2, 3, 2, 1, 5], [10, 10, 10, 10, 10, 70])))
    return case


def test_the_panel_follows_the_playhead_and_is_never_stale(trained, case, open_case, monkeypatch):
    monkeypatch.setattr(surprise, "IMPROBABLE", 0.1)
    editor = open_case(case)
    page, panel = editor.page, editor.page.get_by_role("tabpanel", name="Forecast")
    soon = panel.get_by_role("region", name="In 5 s")

    def shows_the_forecast_at(second):
        case.refresh_from_db()
        outlook = forecast_at(case, second * SECOND)
        expect(soon.locator(".name")).to_contain_text([guess.names[-1] for guess in outlook.horizons[1].likely])
        for level in outlook.levels:
            expect(panel.get_by_role("region", name=f"Next {level.name}")).to_contain_text(level.next[0].names[-1])

    expect(panel.get_by_role("region", name="Time left")).to_contain_text("about")
    expect(soon).to_be_hidden()
    panel.get_by_text("In the next seconds").click()
    shows_the_forecast_at(0)
    expect(panel).to_contain_text("how the video looked to the model then")
    expect(panel).to_contain_text("not for guiding an operation")
    panel.get_by_text("surprise").click()
    panel.get_by_role("button", name="0:40").click()
    assert editor.playhead() == 40
    expect(page.locator("#gutter")).to_contain_text("Surprise")

    editor.go(27)
    shows_the_forecast_at(27)
    expect(panel.get_by_text("pre-label", exact=True)).to_have_count(0)
    panel.get_by_text("Reveal what happened").click()
    expect(soon.get_by_role("listitem").filter(has_text="pre-label")).to_contain_text("Mucosal Dissection")
    expect(panel.get_by_text("happened", exact=True)).to_have_count(0)
    expect(panel.get_by_role("region", name="Next phase")).to_contain_text("The pre-label has it after 0:13")
    expect(panel.get_by_role("region", name="Time left")).to_contain_text("It really took 1:33 more")
    expect(reveal := panel.get_by_role("switch", name="Reveal")).not_to_be_focused()

    held = []
    page.route("**/forecasts/?*", lambda route: held.append(route))
    with page.expect_request("**/forecasts/?*"):
        editor.relabel(27, "Stitching")
        expect(soon).to_be_hidden()
    expect(panel).to_contain_text("Forecasting…")
    page.unroute("**/forecasts/?*")
    expect(panel).to_contain_text("It starts from a person's labels.")
    panel.get_by_role("switch", name="As it looked then").check()
    expect(page.locator("#forecast-state")).to_have_text(re.compile("Looked like.*Bleeding.*Really.*Stitching"))
    panel.get_by_role("switch", name="As it looked then").uncheck()
    editor.go(22)
    expect(soon.get_by_role("listitem").filter(has_text="happened")).to_contain_text("Stitching")
    reveal.uncheck()
    shows_the_forecast_at(22)


def test_a_long_case_is_forecast_around_the_playhead(trained, open_case):
    case = make_case(trained, "long", [2000])
    store_prelabel(case, spans(np.repeat([0, 5], [1990, 10])))
    editor = open_case(case)
    state = editor.page.locator("#forecast-state")
    for keys, label in (["Home"], 0), (["End", "ArrowLeft"], 5), (["Home"], 0):
        editor.press(*keys)
        expect(state).to_be_visible()
        expect(state).to_contain_text(NAMES[label].split(".")[-1])


def test_forecasts_for_someone_elses_revision_are_not_shown(trained, case, open_case):
    editor = open_case(case)
    expect(editor.page.get_by_role("region", name="Time left")).to_be_visible()

    def someone_saves_first(route):
        edit(case, make_member(trained), spans(routine(3, 120)))
        route.continue_()

    editor.page.route("**/forecasts/?*", someone_saves_first)
    editor.page.reload()
    editor.open_tab("Forecast")
    expect(editor.page.get_by_role("tabpanel", name="Forecast")).to_contain_text("changed elsewhere")


def test_a_clip_card_headlines_another_label_from_a_second_inside_the_clip(project, scopeline, sign_in):
    scopeline("train", "--horizons=1,11/5")
    case = make_case(project, "new")
    # The model was late to see the clip's label, and so expects it next.
    store_prelabel(case, [(0, 120, NAMES[2])])
    expected, runner_up = forecast_at(case, 10 * SECOND).levels[-1].next[:2]
    segments = segments_of(case, [(0, 9.5, NAMES[2]), (9.5, 10.5, expected.path), (10.5, 60, NAMES[5])])
    timelines.save_prelabel(case, "model", segments)
    page = sign_in(make_member(project))
    page.goto(f"/projects/{project.pk}/search/?case={case.pk}")
    card = page.get_by_role("article").filter(has_text="new at 0:09")
    expect(card.locator("summary")).to_contain_text(f"Likely next: {runner_up.short}")
    card.locator("summary").click()
    expect(card).to_contain_text("The forecast at 0:10. It starts from how the video looked")
    expect(card).to_contain_text("not for guiding an operation")
    expect(card.get_by_role("region", name="In ")).to_contain_text(["chance of another label"] * 2)
    expect(card.get_by_text("pre-label", exact=True)).to_have_count(0)
    card.get_by_role("switch").check()
    revealed = card.get_by_role("region", name="Next action").get_by_role("listitem").filter(has_text="pre-label")
    expect(revealed).to_contain_text("Stitching")

    page.goto(f"/projects/{project.pk}/search/?case={project.cases.get(name='a').pk}&phase=Setup")
    expect(page.get_by_role("article").first.locator("summary strong")).to_have_text("Dissection")


def test_a_trainee_plays_against_the_forecast(trained, sign_in):
    case = imported_case(trained, "recorded", np.repeat([0, 2, 5], [4, 4, 2]), video=True)
    page = sign_in(make_member(trained))
    page.goto(f"/cases/{case.pk}/teaching/?level=action")
    answer, score = page.get_by_role("region", name="Answer"), page.get_by_role("group", name="Score")

    def stops_at(second):
        expect(page.get_by_text("Stopped just before the change.")).to_be_visible()
        shown = int(page.locator(".screen canvas.on-show").get_attribute("data-time"))
        assert (second - 0.5) * SECOND < shown <= second * SECOND

    stops_at(1)
    assert "Dissection" not in page.locator("#teaching").inner_text()
    assert serious_findings(page) == []
    for name in ("Another task", "Another phase", "Dissection", "Mucosal Dissection", "Dissection"):
        key = page.get_by_role("button", name=re.compile(f"^{name}")).first.get_attribute("aria-keyshortcuts")
        page.keyboard.press(key)
    expect(answer).to_contain_text("You got it right.The forecast got it right.")
    expect(answer.get_by_role("region", name="Next action")).to_contain_text("happened")

    page.reload()
    expect(score).to_have_text("You 1 of 1 · Forecast 1 of 1")
    page.get_by_role("button", name="Bleeding").click()
    expect(answer).to_contain_text(re.compile("At 0:08 came Closure.*Stitching.*You said .*Bleeding", re.DOTALL))
    expect(score).to_have_text("You 1 of 2 · Forecast 1 of 2")
    expect(page.get_by_role("button", name="Next question")).to_be_focused()
    # Playing again, while the next question is on its way, must not lose it.
    page.evaluate("['teaching-next', 'teaching-replay'].forEach((id) => document.getElementById(id).click())")
    expect(page.get_by_text("That was the last change")).to_be_visible()
    assert Case.objects.get(pk=case.pk).current_revision == case.current_revision


def test_a_project_without_a_forecaster_says_so(case, open_case):
    expect(open_case(case).page.get_by_role("tabpanel", name="Forecast")).to_contain_text("no forecaster yet")
