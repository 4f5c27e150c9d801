from playwright.sync_api import expect

from annotations import timelines
from annotations.segments import SECOND, Event, EventCheck
from annotations.taxonomy import event_types
from annotations.taxonomy.lookup import Taxonomy
from indexer.privacy import findings
from indexer.privacy.visibility import Visibility
from tests.factories import make_case, segments_of
from tests.indexer.editor.driver import INSERTION, Editor, close_silently
from tests.indexer.editor.test_accessibility import serious_findings


def content_of(case):
    case.refresh_from_db()
    return timelines.read(case.current_revision, case.layout(), Taxonomy(case.project))


def events_of(case, event_type):
    """As they are shown, in seconds, with whether each is only a suggestion."""
    case.refresh_from_db()
    return [
        (round(event.start_us / SECOND, 1), round(event.end_us / SECOND, 1), event.confidence is not None)
        for event in timelines.current_events(case, Taxonomy(case.project))
        if event.type == event_type.pk
    ]


def test_events_are_marked_corrected_merged_and_reviewed(sign_in, project, annotator, surgeon):
    case = make_case(project, durations=[20], video=True)
    part, taxonomy = case.parts.get(), Taxonomy(project)
    bleeding = event_types.add(taxonomy, "Bleeding", key="A", adverse_event=True)
    smoke = event_types.add(taxonomy, "Smoke", key="D")
    clip = event_types.add(taxonomy, "Clip placed", "point", key="Shift+A")
    outside = project.event_types.get(out_of_body=True)
    suggested = [Event(part.pk, start * SECOND, (start + 2) * SECOND, smoke.pk, 0.8) for start in (12, 16)]
    timelines.save_prelabel(case, "Model 1", segments_of(case, [(0, 20, INSERTION)]), suggested)
    with findings.updating(part.video) as screening:
        screening.out_of_body = [[18 * SECOND, 19 * SECOND, 0.9]]
    editor = Editor(sign_in(annotator), case)
    page = editor.page

    def click(seconds, lane):
        page.mouse.click(*editor.point(seconds, lane))

    # By key: two ranges that overlap, and a point inside both.
    editor.press("ArrowRight", "a", "ArrowRight", "d", "ArrowRight", "Shift+A", "ArrowRight", "a")
    expect(editor.notices).to_contain_text("Smoke began at 0:02.00")
    editor.press("ArrowRight", "d")
    editor.save()
    assert events_of(case, bleeding) == [(1, 4, False)]
    assert events_of(case, smoke) == [(2, 5, False), (12, 14, True), (16, 18, True)]
    assert events_of(case, clip) == [(3, 3, False)]

    # By pointer: resize, draw, move and undo. One suggestion is confirmed, and the other deleted.
    editor.drag(4, 6, "Bleeding")
    editor.drag(8, 10, "Bleeding")
    editor.drag(9, 10, "Bleeding")
    editor.drag(3, 7, "Clip placed")
    editor.press("Delete", "Control+z")
    click(13, "Smoke")
    expect(page.locator("#target-state")).to_contain_text("model 80% sure")
    editor.press("c")
    click(17, "Smoke")
    editor.press("Delete", "Shift+C")
    editor.save()
    assert events_of(case, bleeding) == [(1, 6, False), (9, 11, False)]
    assert events_of(case, smoke) == [(2, 5, False), (12, 14, False)]
    assert events_of(case, clip) == [(7, 7, False)]
    assert EventCheck(part.pk, 0, 20 * SECOND, smoke.pk) in content_of(case).event_checks

    # What the detector found is uncovered only after it has been played.
    click(18.5, "Out of body")
    editor.press("Delete")
    expect(editor.notices).to_contain_text("Only someone who has watched 0:18.00")
    editor.expect_state("Saved")
    assert Visibility(case).hidden
    editor.button("Play it").click()
    for _ in range(20):
        page.wait_for_timeout(1200)
        editor.press("Delete")
        if page.locator("#target-label").inner_text() == "Inside the body":
            break
    editor.press("k")
    editor.save()
    assert events_of(case, outside) == []
    assert Visibility(case).hidden == []

    # An edit made offline survives the tab, and collides with what a surgeon has said of that lane meanwhile.
    page.route("**/revisions/", lambda route: route.abort())
    editor.drag(14, 15, "Bleeding")
    editor.drag(0.5, 1.5, "Out of body")
    editor.press("Control+s")
    editor.expect_state("Offline")
    context = page.context
    close_silently(page)
    theirs = content_of(case)
    theirs.event_checks.append(EventCheck(part.pk, 0, 20 * SECOND, bleeding.pk))
    timelines.save_edit(case, surgeon, theirs, base=case.current_revision)
    editor = Editor(context.new_page(), case)
    page = editor.page
    expect(page.locator("#conflicts fieldset")).to_have_count(1)
    page.get_by_role("radio", name="No Bleeding").check()
    editor.button("Merge and save").click()
    editor.save()
    assert events_of(case, bleeding) == [(1, 6, False), (9, 11, False)]
    assert events_of(case, outside) == [(0.5, 1.5, False)]

    # History shows a change to events alone, and can take it back.
    editor.open_tab("History")
    editor.button("Changes").first.click()
    expect(page.locator("#differences-summary")).to_have_text("Action: 0 differences · Events: 1")
    editor.button("Take A").click()
    editor.save()
    assert events_of(case, outside) == []
    editor.open_tab("Review")
    expect(page.get_by_role("row", name="Smoke").get_by_role("cell")).to_have_text(["2", "0", "100%"])
    assert serious_findings(page) == []
