import numpy as np
from playwright.sync_api import expect

from indexer.forecasting import next_steps, precedents
from tests.factories import make_member, run_queued_jobs
from tests.indexer.editor.driver import Editor, close_silently
from tests.inference.forecast.toys import imported_case


def test_a_preview_leads_with_the_likeliest_change_beside_real_clips(project, scopeline, sign_in, monkeypatch):
    case = imported_case(project, "recorded", np.repeat([0, 2], 3), video=True)
    scopeline("train", "--horizons=1,3/2")
    # Every step is on offer, and only a likely one has clips.
    monkeypatch.setattr(next_steps, "PLAUSIBLE", 0)
    monkeypatch.setattr(precedents, "PLAUSIBLE", 0.4)
    editor = Editor(sign_in(make_member(project)), case)
    editor.open_tab("Forecast")
    editor.button("Preview").click()
    dialog = editor.page.get_by_role("dialog", name="Preview from 0:00")
    choices, picture = dialog.get_by_role("group", name="What may come next"), dialog.locator("#preview-picture")
    expect(dialog).to_contain_text("Waiting for a worker")
    expect(dialog.get_by_role("link")).to_have_count(2)
    run_queued_jobs()
    name, chance = choices.get_by_role("button", pressed=True).inner_text().rsplit(" ", 1)
    expect(picture).to_contain_text(f"if {name} comes next ({chance})")
    expect(picture.get_by_role("img")).to_have_js_property("naturalWidth", 640)

    choices.get_by_role("button").last.click()
    expect(dialog).to_contain_text("too unlikely for clips")
    expect(dialog.get_by_role("link")).to_have_count(0)
    expect(picture).to_contain_text("No other case has video")

    dialog.get_by_text("Step by step").click()
    expect(dialog.get_by_role("button", name="Generated")).to_have_text(["+1 s", "+3 s"])
    dialog.get_by_role("button", name="+3 s").click()
    expect(picture).to_contain_text("In 3 s")
    close_silently(editor.page)
