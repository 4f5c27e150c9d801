import pytest
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.core.files.uploadedfile import SimpleUploadedFile
from knox.models import AuthToken

from indexer.models import LogEntry
from tests.factories import PASSWORD, api_client, edit, make_case, make_member, make_project

pytestmark = pytest.mark.django_db


@pytest.fixture
def project():
    return make_project("P")


def entries(project):
    return list(LogEntry.objects.filter(project=project).exclude(kind="signed_in").values_list("kind", "text"))[::-1]


def test_the_log_says_who_viewed_changed_approved_downloaded_and_deleted_what(project):
    user, admin = make_member(project, "surgeon"), make_member(project, "admin")
    case, client = make_case(project, "op"), api_client(user)
    base = edit(case, user, [(0, 5, "Setup.Scope.No Action")])
    for _ in range(3):
        client.get(case.get_absolute_url())
    revision = client.post(f"/api/cases/{case.pk}/revisions/", {"base": base.pk, "segments": []}).data["id"]
    client.post(f"/api/cases/{case.pk}/approve/", {"revision": base.pk})
    client.post(f"/api/cases/{case.pk}/approve/", {"revision": revision})
    client.get(f"/api/cases/{case.pk}/export/csv/")
    api_client(make_member(make_project())).get(case.get_absolute_url())
    api_client(admin).delete(f"/api/projects/{project.pk}/members/{user.pk}/")
    found = api_client(admin).get(f"/api/projects/{project.pk}/log/").data["results"]
    assert [(each["user"], each["kind"], each["text"]) for each in reversed(found)] == [
        (user.username, "viewed", "The case op"),
        (user.username, "changed", "The timeline of the case op"),
        (user.username, "approved", "The case op"),
        (user.username, "downloaded", "The timeline of the case op"),
        (admin.username, "deleted", f"A member of the project P: {user} (surgeon)"),
    ]


def test_collecting_and_importing_details_are_logged_in_their_own_words(project):
    case, admin = make_case(project, "op {0}"), api_client(make_member(project, "admin"))
    admin.post(f"/api/cases/{case.pk}/collect/", {"start": 1, "end": 3, "name": "Teaching"})
    sheet = SimpleUploadedFile("a.csv", b"case,surgeon\nop {0},Ada\n")
    admin.post(f"/api/projects/{project.pk}/case-details/", {"file": sheet}, format="multipart")
    admin.delete(f"/api/collections/{project.collections.get().pk}/")
    assert entries(project) == [
        ("collected", "A clip of the case op {0}: in the collection Teaching"),
        ("changed", "Details from a spreadsheet: op {0}"),
        ("deleted", "The collection Teaching"),
    ]


def test_only_what_happened_to_an_account_is_logged(project, client):
    user, new = make_member(project), {"new_password1": "another long one", "new_password2": "another long one"}
    client.force_login(user)
    client.post("/accounts/tokens/")
    key = AuthToken.objects.get().token_key
    for _ in range(2):
        client.post(f"/accounts/tokens/{key}/revoke/")
    for old in ("a guess", PASSWORD):
        client.post("/accounts/", {"old_password": old, **new})
    client.post("/accounts/logout/")
    TOTP.activate(user, generate_totp_secret())
    client.post("/accounts/login/", {"login": user.username, "password": "another long one"})
    client.post("/accounts/2fa/authenticate/", {"code": "no code"})
    assert entries(None) == [
        ("access", f"Made the API token {key[:6]}…"),
        ("access", f"Revoked the API token {key[:6]}…"),
        ("access", "Changed their password, which ended any API tokens"),
        ("signed_out", ""),
        ("refused", "A wrong code."),
    ]
