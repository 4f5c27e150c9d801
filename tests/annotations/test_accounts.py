import re

import pytest
from django.test import Client
from django.utils import timezone
from knox.models import AuthToken

from annotations.models import User
from annotations.pages.accounts import setup_link
from tests.factories import PASSWORD, api_client, make_member, make_project

pytestmark = pytest.mark.django_db


def test_the_setup_link_works_once(client):
    link = setup_link()
    form = {"password1": PASSWORD, "password2": PASSWORD}
    assert client.post("/accounts/setup/guess/", {"username": "guesser", **form}).status_code == 404
    client.post(link, {"username": "first", **form})
    Client().post(link, {"username": "second", **form})
    assert list(User.objects.values_list("username", "is_superuser")) == [("first", True)]
    assert setup_link() is None


def test_a_new_member_sets_their_own_password_once(client):
    project = make_project()
    admin, url = api_client(make_member(project, "admin")), f"/api/projects/{project.pk}/members/"
    invitation = admin.post(url, {"username": "newcomer", "role": "surgeon", "new_account": True}).data["invitation"]
    passwords = {"new_password1": PASSWORD, "new_password2": PASSWORD}
    assert "Sign in as newcomer." in client.post(client.get(invitation).url, passwords, follow=True).text
    client.post("/accounts/login/", {"login": "newcomer", "password": PASSWORD})
    assert client.get(project.get_absolute_url()).status_code == 200
    assert "no longer works" in Client().get(invitation).text
    # Otherwise the admin of any project could take over any account.
    assert admin.post(url, {"username": "NEWCOMER", "role": "admin", "new_account": True}).status_code == 400
    assert "invitation" not in admin.post(url, {"username": "NEWCOMER", "role": "annotator"}).data


def test_a_project_keeps_its_last_admin():
    project = make_project()
    admin = make_member(project, "admin")
    reply = api_client(admin).delete(f"/api/projects/{project.pk}/members/{admin.pk}/")
    assert (reply.status_code, project.memberships.count()) == (400, 1)


def test_a_token_opens_the_api_until_it_is_revoked(client):
    user = make_member(make_project())
    client.force_login(user)
    token = re.search(r'"copyable">(\w+)', client.post("/accounts/tokens/").text)[1]
    program = Client(headers={"Authorization": f"Token {token}"})
    assert program.get("/api/projects/").json()["count"] == 1
    client.post(f"/accounts/tokens/{user.auth_token_set.get().token_key}/revoke/")
    assert program.get("/api/projects/").status_code == 401


def test_a_new_password_ends_api_tokens_and_a_failed_change_does_not(client):
    user = make_member(make_project())
    program = Client(headers={"Authorization": f"Token {AuthToken.objects.create(user)[1]}"})
    client.post("/accounts/login/", {"login": user.username, "password": PASSWORD})
    for old, status in (("a guess", 200), (PASSWORD, 401)):
        client.post("/accounts/", {"old_password": old, "new_password1": "a new one!", "new_password2": "a new one!"})
        assert program.get("/api/projects/").status_code == status


def invite(admin, project, **fields):
    body = {"username": "newcomer", "role": "surgeon", "new_account": True, **fields}
    return admin.post(f"/api/projects/{project.pk}/members/", body)


def works(link):
    return "Choose a password for newcomer" in Client().get(link, follow=True).text


def test_a_repeated_invitation_keeps_its_link_and_a_new_link_ends_it():
    project = make_project()
    admin = api_client(make_member(project, "admin"))
    first, second = invite(admin, project).data, invite(admin, project).data
    assert [works(each["invitation"]) for each in (first, second)] == [True, True]
    assert invite(admin, project, role="annotator").status_code == 400
    third = admin.post(f"/api/projects/{project.pk}/members/{first['id']}/invitation/").data
    assert [works(each["invitation"]) for each in (first, second, third)] == [False, False, True]


@pytest.mark.parametrize("state", ["has a password", "was reset", "site admin", "closed", "in another project"])
def test_an_invitation_is_no_way_into_someone_elses_account(state):
    project = make_project()
    admin = api_client(make_member(project, "admin"))
    user = User.objects.get(pk=invite(admin, project).data["id"])
    if state == "has a password":
        user.set_password(PASSWORD)
    if state == "in another project":
        make_project().memberships.create(user=user, role="surgeon")
    user.last_login = timezone.now() if state == "was reset" else None
    user.is_superuser, user.is_active = state == "site admin", state != "closed"
    user.save()
    replies = invite(admin, project), admin.post(f"/api/projects/{project.pk}/members/{user.pk}/invitation/")
    assert [reply.status_code for reply in replies] == [400, 400]
    assert User.objects.get(pk=user.pk).password == user.password
    assert "New link" not in admin.get(f"/projects/{project.pk}/settings/").text


def test_a_change_of_role_brings_no_removed_member_back():
    project = make_project()
    admin, url = api_client(make_member(project, "admin")), f"/api/projects/{project.pk}/members/"
    url += f"{make_member(project).pk}/"
    assert admin.patch(url, {"role": "surgeon"}).data["role"] == "surgeon"
    admin.delete(url)
    assert (admin.patch(url, {"role": "admin"}).status_code, project.memberships.count()) == (404, 1)
