"""Forms that are sent twice, or from a page that has been open for a while."""

import pytest
from playwright.sync_api import expect

from annotations.api.base import ScopedView
from annotations.models import Project
from tests.factories import PASSWORD, api_client, make_case, make_member, make_project


@pytest.fixture
def project(transactional_db):
    return make_project("P")


@pytest.fixture
def admin(project):
    return make_member(project, "admin")


def test_a_form_is_sent_once_however_it_is_pressed(project, admin, sign_in):
    page, sent = sign_in(admin), []
    page.goto(f"/projects/{project.pk}/settings/")
    page.route("**/members/", lambda route: sent.append(route))
    page.get_by_label("Username").fill("newcomer")
    with page.expect_request("**/members/"):
        for _ in range(2):
            page.get_by_label("Username").press("Enter")
    page.get_by_role("button", name="Add member").click()
    sent[0].continue_()
    expect(page.get_by_role("status")).to_contain_text("/accounts/password/")
    assert len(sent) == 1

    # The second click of a double click, after the reply to the first.
    button, before = page.get_by_role("button", name="New link"), page.get_by_role("status").inner_text()
    button.dispatch_event("click", {"detail": 2})
    assert page.get_by_role("status").inner_text() == before
    button.click()
    expect(page.locator("main > [role=status]")).to_contain_text("/accounts/password/")


def test_stale_settings_keep_a_colleagues_change_or_ask(project, admin, sign_in):
    page, colleague, url = sign_in(admin), api_client(make_member(project, "admin")), f"/api/projects/{project.pk}/"
    page.goto(f"/projects/{project.pk}/settings/")
    name, save = page.get_by_label("Project name"), page.get_by_role("button", name="Save settings")
    colleague.patch(url, {"required_approvals": 2})
    name.fill("Mine")
    save.click()
    expect(page.get_by_label("Surgeon approvals")).to_have_value("2")

    colleague.patch(url, {"name": "Theirs"})
    name.fill("Mine again")
    save.click()
    expect(page.get_by_role("alert")).to_contain_text("someone else has just set the name to “Theirs”")
    assert Project.objects.get().name == "Theirs"
    save.click()
    expect(page.get_by_role("status")).to_have_text("Saved.")
    assert list(Project.objects.values_list("name", "required_approvals")) == [("Mine again", 2)]


def test_two_changes_to_settings_at_once_both_hold(project, admin, monkeypatch):
    find = ScopedView.project

    def find_and_be_overtaken(view, role):
        found = find(view, role)
        Project.objects.update(required_approvals=3)
        return found

    monkeypatch.setattr(ScopedView, "project", find_and_be_overtaken)
    api_client(admin).patch(f"/api/projects/{project.pk}/", {"name": "New"})
    assert list(Project.objects.values_list("name", "required_approvals")) == [("New", 3)]


def test_sign_out_works_after_signing_in_again_in_another_tab(project, admin, sign_in):
    editor = sign_in(admin)
    editor.goto(make_case(project).get_absolute_url())
    editor.context.clear_cookies(name="scopeline_session")
    other = editor.context.new_page()
    other.goto("/accounts/login/")
    other.get_by_label("Username").fill(admin.username)
    other.get_by_label("Password").fill(PASSWORD)
    other.get_by_role("button", name="Sign in").click()
    expect(other.locator(".menu")).to_be_visible()
    editor.locator(".topbar summary", has_text=admin.username).click()
    editor.get_by_role("button", name="Sign out").click()
    expect(editor.get_by_role("heading", name="Sign in")).to_be_visible()
    assert other.request.get("/api/projects/").status == 401
