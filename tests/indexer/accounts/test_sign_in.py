import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs, urlsplit

import pytest
from allauth.mfa.totp.internal.auth import TOTP, format_hotp_value, generate_totp_secret, hotp_value
from django.test import Client
from knox.models import AuthToken
from playwright.sync_api import expect

from annotations.models import User
from indexer.models import LogEntry
from tests.factories import PASSWORD, api_client, make_member, make_project

pytestmark = pytest.mark.django_db


@pytest.fixture
def project():
    return make_project()


@pytest.fixture
def user(project):
    return make_member(project, "surgeon")


@pytest.fixture
def site_admin():
    return api_client(User.objects.create_superuser("site-admin"))


def log_in(user, password=PASSWORD):
    client = Client()
    client.post("/accounts/login/", {"login": user.username.upper(), "password": password})
    return client


def is_in(client):
    return client.get("/api/projects/").status_code == 200


def test_five_wrong_passwords_lock_the_account_and_no_other(project, user):
    assert is_in(log_in(user))
    for _ in range(5):
        log_in(user, "a guess")
    assert not is_in(log_in(user))
    assert is_in(log_in(make_member(project)))
    assert LogEntry.objects.filter(kind="refused", user=user).count() == 5


def test_a_second_factor_is_asked_for(user):
    TOTP.activate(user, secret := generate_totp_secret())
    client = log_in(user)
    assert not is_in(client)
    # Of two neighbouring periods, one is right even if the clock ticks over.
    for period in (int(time.time()) // 30 + ahead for ahead in (0, 1)):
        client.post("/accounts/2fa/authenticate/", {"code": format_hotp_value(hotp_value(secret, period))})
    assert is_in(client)


@pytest.fixture
def identity_provider(settings):
    """The least of OIDC: discovery, a token for any code, and always the same person."""

    class Provider(BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            endpoints = {f"{name}_endpoint": f"{issuer}/{name}" for name in ("authorization", "token", "userinfo")}
            if self.path.startswith("/authorization"):  # on to another origin, as a federated provider does
                self.send_response(302)
                self.send_header("Location", f"http://localhost:{self.server.server_port}/elsewhere")
                self.end_headers()
                return
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"issuer": issuer, "access_token": "t", "sub": "7", **endpoints}).encode())

        do_GET = do_POST = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        issuer = f"http://127.0.0.1:{server.server_port}"
        app = {"provider_id": "sso", "name": "Hospital", "client_id": "c", "settings": {"server_url": issuer}}
        settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [app]}}
        Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_oidc_lets_in_only_those_who_have_linked_their_account(user, identity_provider):
    def through_provider(client, process):
        sent = client.post("/accounts/oidc/sso/login/", {"process": process})
        state = parse_qs(urlsplit(sent.url).query)["state"][0]
        return client.get("/accounts/oidc/sso/login/callback/", {"code": "c", "state": state})

    client = Client()
    assert "Sign in with Hospital" in client.get("/accounts/login/").text
    assert "No linked account" in through_provider(client, "login").text
    assert (is_in(client), User.objects.count()) == (False, 1)
    through_provider(log_in(user), "connect")
    through_provider(client, "login")
    assert is_in(client)


def test_single_sign_on_follows_a_provider_to_another_origin(live_server, open_page, identity_provider):
    page = open_page(live_server.url)
    page.goto("/accounts/login/")
    page.get_by_role("button", name="Sign in with Hospital").click()
    expect(page).to_have_url(f"http://localhost:{identity_provider.server_port}/elsewhere")


def test_a_provider_that_is_down_gives_a_plain_page(client, identity_provider):
    identity_provider.shutdown()
    identity_provider.server_close()
    reply = client.post("/accounts/oidc/sso/login/")
    assert (reply.status_code, "Single sign-on does not answer" in reply.text) == (503, True)


def test_nobody_signs_up_or_resets_a_password_by_themselves(client):
    assert [client.get(f"/accounts/{page}/").status_code for page in ("signup", "password/reset")] == [404, 404]


def test_a_reset_ends_every_way_in_and_gives_a_new_one(user, site_admin):
    session, token = log_in(user), Client(headers={"Authorization": f"Token {AuthToken.objects.create(user)[1]}"})
    TOTP.activate(user, generate_totp_secret())
    link = site_admin.post(f"/api/accounts/{user.pk}/reset/").data["link"]
    assert not any(map(is_in, (session, token, log_in(user))))
    session.post(session.get(link).url, {"new_password1": "another long one", "new_password2": "another long one"})
    assert is_in(log_in(user, "another long one"))


def test_a_closed_account_is_signed_out(user, site_admin):
    session = log_in(user)
    site_admin.patch(f"/api/accounts/{user.pk}/", {"is_active": False})
    assert not any(map(is_in, (session, log_in(user))))
    assert f"{user} is closed" in site_admin.get("/site/").text


def test_a_project_admin_cannot_touch_accounts(project, user):
    admin = api_client(make_member(project, "admin"))
    replies = [admin.get("/site/"), admin.get("/api/accounts/"), admin.post(f"/api/accounts/{user.pk}/reset/")]
    replies.append(admin.patch(f"/api/accounts/{user.pk}/", {"is_superuser": True}))
    assert [reply.status_code for reply in replies] == [403] * 4


def test_a_reset_ends_a_lockout(user, site_admin):
    for _ in range(5):
        log_in(user, "a guess")
    client, link = Client(), site_admin.post(f"/api/accounts/{user.pk}/reset/").data["link"]
    client.post(client.get(link).url, {"new_password1": "another long one", "new_password2": "another long one"})
    assert is_in(log_in(user, "another long one"))


def test_two_names_from_an_older_site_that_differ_only_in_case_each_sign_in():
    users = {
        password: User.objects.create_user(name, password=password)
        for name, password in [("Ödön", "first"), ("ödön", "second")]
    }
    for password, user in users.items():
        (client := Client()).post("/accounts/login/", {"login": user.username, "password": password})
        assert is_in(client)
        assert client.session["_auth_user_id"] == str(user.pk)
    (client := Client()).post("/accounts/login/", {"login": "Ödön", "password": "second"})
    assert not is_in(client)
