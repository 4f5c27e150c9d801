import pytest
from playwright.sync_api import expect

from annotations import review
from tests.factories import edit, make_case, make_member, make_project, spans_of

pytestmark = pytest.mark.django_db(transaction=True)

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def project():
    return make_project(name=MARKUP)


def test_each_user_lands_on_their_own_queue(sign_in, project):
    annotator, surgeon = make_member(project), make_member(project, "surgeon")
    mine, finished = make_case(project, "To do"), make_case(project, "Finished")
    review.assign(mine, surgeon, annotator)
    review.submit(finished, annotator, edit(finished, annotator, [(0, 9, "Setup.Scope.No Action")]))
    for user, heading, case in [(annotator, "Assigned to you 1", "To do"), (surgeon, "To approve 1", "Finished")]:
        page = sign_in(user)
        page.goto("/")
        expect(page.locator("#queue h2")).to_have_text([heading])
        expect(page.locator("#queue tbody td").nth(0)).to_have_text(case)
        expect(page.locator("#queue tbody td").nth(1)).to_have_text(MARKUP)


def test_an_admin_renames_and_merges_labels_in_use(sign_in, project):
    admin, case = make_member(project, "admin"), make_case(project)
    edit(case, admin, [(0, 9, "Setup.Scope.No Action")])
    page = sign_in(admin)
    page.goto(f"/projects/{project.pk}/taxonomy/")
    page.get_by_label("New label", exact=True).fill("Pause")
    page.get_by_role("button", name="Add label").click()
    with page.expect_response("**/api/labels/*/"):
        page.get_by_label("Pause is out of body").check()

    page.get_by_label("Old name").fill("Setup.Scope.No Action")
    page.get_by_label("New name", exact=True).fill("pause")
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_role("alert")).to_contain_text("“Pause” exists already")
    page.get_by_label("Merge if").check()
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_label("Setup.Scope.No Action is idle")).to_have_count(0)
    expect(page.get_by_label("Pause is idle")).not_to_be_checked()
    expect(page.get_by_label("Pause is out of body")).to_be_checked()
    assert spans_of(case) == [(0, 9, "Pause")]


def test_an_admin_defines_events_and_turns_detection_off(sign_in, project):
    page = sign_in(make_member(project, "admin"))
    page.goto(f"/projects/{project.pk}/taxonomy/")
    page.get_by_label("Event name").fill(MARKUP)
    page.get_by_label("Kind").select_option("point")
    page.get_by_role("button", name="Add event type").click()
    page.get_by_label(f"Key of {MARKUP}").select_option("X")
    expect(page.get_by_role("alert")).to_contain_text("taken by “Out of body”")
    expect(page.get_by_label(f"Key of {MARKUP}")).to_have_value("A")
    page.get_by_label(f"Name of {MARKUP}").fill("Clip")
    page.keyboard.press("Enter")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete Clip").click()
    expect(page.locator("#event-types tbody tr")).to_have_count(1)

    page.goto(f"/projects/{project.pk}/settings/")
    page.get_by_label("Out-of-body detection").select_option("false")
    page.get_by_role("button", name="Save settings").click()
    expect(page.get_by_role("status")).to_have_text("Saved.")
    assert project.log.filter(text__endswith="out-of-body detection to off").exists()


def test_an_admin_invites_promotes_and_removes_a_member(sign_in, project):
    page = sign_in(make_member(project, "admin"))
    page.goto(f"/projects/{project.pk}/settings/")
    page.get_by_label("Username").fill("newcomer")
    page.get_by_role("button", name="Add member").click()
    expect(page.get_by_role("status")).to_contain_text("/accounts/password/")
    with page.expect_response("**/members/*/"):
        page.get_by_label("Role of newcomer").select_option("surgeon")
    assert project.memberships.get(user__username="newcomer").role == "surgeon"
    page.get_by_role("row", name="newcomer").get_by_role("button", name="Remove").click()
    expect(page.get_by_role("row", name="newcomer")).to_have_count(0)


def test_a_job_is_cancelled_from_its_page(sign_in, project):
    page = sign_in(make_member(project, "admin"))
    page.goto(project.get_absolute_url())
    page.get_by_role("link", name="Admin", exact=True).click()
    page.get_by_role("button", name="Retrain").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled")).to_be_visible()
