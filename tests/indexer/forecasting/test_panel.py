"""The forecast panel, the surprise strip and the preview, in a browser."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from annotations import timelines
from annotations.segments import SECOND
from indexer.forecasting import picture_training
from indexer.forecasting.outlook import forecast_at
from inference.forecast import surprise
from tests.factories import edit, make_case, make_member, run_queued_jobs, segments_of, store_prelabel
from tests.indexer.editor.driver import Editor, close_silently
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
        likely = forecast_at(case, second * SECOND).horizons[1].likely
        expect(soon.locator(".name")).to_contain_text([guess.path.split(".")[-1] for guess in likely])

    shows_the_forecast_at(0)
    expect(panel).to_contain_text("This label is a pre-label")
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
    expect(panel.get_by_role("switch")).not_to_be_focused()

    held = []
    page.route("**/forecasts/?*", lambda route: held.append(route))
    with page.expect_request("**/forecasts/?*"):
        editor.relabel(27, "Stitching")
        expect(soon).to_be_hidden()
    expect(panel).to_contain_text("Forecasting…")
    page.unroute("**/forecasts/?*")
    expect(panel).to_contain_text("A person set this label.")
    editor.go(22)
    expect(soon.get_by_role("listitem").filter(has_text="happened")).to_contain_text("Stitching")
    panel.get_by_role("switch").uncheck()
    shows_the_forecast_at(22)


def test_a_long_case_is_forecast_around_the_playhead(trained, open_case):
    case = make_case(trained, "long", [2000])
    timelines.save_prelabel(case, "model", segments_of(case, spans(np.repeat([0, 5], [1990, 10]))))
    editor = open_case(case)
    state = editor.page.locator("#forecast-state")
    for keys, label in (["Home"], 0), (["End", "ArrowLeft"], 5), (["Home"], 0):
        editor.press(*keys)
        expect(state).to_be_visible()
        expect(state).to_contain_text(NAMES[label].split(".")[-1])


def test_forecasts_for_someone_elses_revision_are_not_shown(trained, case, open_case):
    editor = open_case(case)
    expect(editor.page.get_by_role("region", name="In 5 s")).to_be_visible()

    def someone_saves_first(route):
        edit(case, make_member(trained), spans(routine(3, 120)))
        route.continue_()

    editor.page.route("**/forecasts/?*", someone_saves_first)
    editor.page.reload()
    editor.open_tab("Forecast")
    expect(editor.page.get_by_role("tabpanel", name="Forecast")).to_contain_text("changed elsewhere")


def test_a_clip_card_opens_to_every_horizon_from_a_second_inside_the_clip(project, scopeline, sign_in):
    scopeline("train", "--horizons=1,11/5")
    case = make_case(project, "new")
    segments = segments_of(case, [(0, 9.5, NAMES[0]), (9.5, 10.5, NAMES[2]), (10.5, 60, NAMES[3])])
    timelines.save_prelabel(case, "model", segments)
    page = sign_in(make_member(project))
    page.goto(f"/projects/{project.pk}/search/?case={case.pk}")
    card = page.get_by_role("article").filter(has_text="at 0:09")
    card.get_by_text("Forecast +11 s").click()
    expect(card).to_contain_text(f"From 0:10, in {NAMES[2].split('.')[-1]}. This label is a pre-label")
    expect(card.get_by_role("region")).to_contain_text(["chance of a change"] * 2)
    expect(card).to_contain_text("not for guiding an operation")
    expect(card.get_by_text("pre-label", exact=True)).to_have_count(0)
    card.get_by_role("switch").check()
    revealed = card.get_by_role("listitem").filter(has_text="pre-label")
    expect(revealed).to_contain_text([NAMES[3].split(".")[-1]] * 2)


def test_a_project_without_a_forecaster_says_so(case, open_case):
    expect(open_case(case).page.get_by_role("tabpanel", name="Forecast")).to_contain_text("no forecaster yet")


def test_a_preview_shows_generated_frames_beside_real_clips(project, scopeline, open_case, monkeypatch):
    for device, effort in list(picture_training.EFFORTS.items()):
        monkeypatch.setitem(picture_training.EFFORTS, device, replace(effort, generator_updates=1))
    case = imported_case(project, "recorded", np.repeat([0, 2], 3), video=True)
    scopeline("train", "--horizons=1,3/2")
    editor = open_case(case)
    editor.button("Preview").click()
    dialog = editor.page.get_by_role("dialog", name="Preview from 0:00")
    expect(dialog).to_contain_text("Waiting for a worker")
    expect(dialog.get_by_role("link")).to_have_count(2)
    expect(dialog).to_contain_text(" \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} ")
    run_queued_jobs()
    expect(dialog.get_by_role("button", name="Generated")).to_have_text(["+1 s", "+3 s"])
    expect(dialog.get_by_role("img", name="A generated picture")).to_have_js_property("naturalWidth", 480)
