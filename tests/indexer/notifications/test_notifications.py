import re
import ssl
import subprocess
import threading
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from aiosmtpd.smtp import AuthResult
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from annotations import readings, review
from annotations.errors import Refusal
from annotations.models import User
from indexer.models import LogEntry, Notice, Webhook
from indexer.notifications import delivery, mail
from indexer.notifications.delivery import deliver
from tests.factories import PASSWORD, api_client, edit, make_case, make_member, make_project
from tests.mail import SITE_URL

PATIENT = "Jane Doe 4471902"
SPANS = [(0, 10, "Setup.Scope.No Action")]


@pytest.fixture
def case(db):
    return make_case(make_project(f"Follow-up of {PATIENT}"), PATIENT)


def person(case, role, name):
    user = make_member(case.project, role, name)
    user.email = f"{name}@example.org"
    user.save()
    return user


def sent(server):
    deliver()
    return sorted((message["To"].partition("@")[0], message["Subject"]) for message in server.take())


def retry():
    Notice.objects.update(retry_at=None)


def test_each_step_of_a_review_tells_the_right_people_and_nothing_of_the_patient(case, mail_server, chat_server):
    ann, sam, ada = person(case, "annotator", "ann"), person(case, "surgeon", "sam"), person(case, "admin", "ada")
    anns, sams, adas, url = api_client(ann), api_client(sam), api_client(ada), f"/api/cases/{case.pk}"
    adas.put(f"/api/projects/{case.project_id}/webhook/", {"service": "slack", "url": f"{chat_server.host}/a"})
    revision = edit(case, ann, SPANS).pk
    comment = anns.post(f"{url}/comments/", {"part": case.parts.first().pk, "start_us": 0, "text": PATIENT}).data

    def fail(**by):
        case.project.jobs.create(
            kind="prelabel", case=case, state="failed", message=PATIENT, finished_at=timezone.now(), **by
        )

    steps = [
        (lambda: [sams.post(f"{url}/assign/", {"user": ann.pk}) for _ in "12"], "ann", "has been assigned to you"),
        (lambda: anns.post(f"{url}/submit/", {"revision": revision, "note": PATIENT}), "sam", "is ready for review"),
        (lambda: sams.post(f"{url}/send-back/", {"revision": revision, "note": PATIENT}), "ann", "has been sent back"),
        (lambda: sams.post(f"{url}/comments/", {"parent": comment["id"], "text": PATIENT}), "ann", "has a new reply"),
        (lambda: fail(created_by=sam), "sam", "has failed"),
        (fail, "ada", "has failed"),
    ]
    for step, name, words in steps:
        step()
        deliver()
        deliver()
        (message,) = mail_server.take()
        assert message["To"] == f"{name}@example.org"
        assert words in message["Subject"]
        assert f"Case #{case.pk}" in message["Subject"]
        assert re.search(rf"^{SITE_URL}/(cases/{case.pk}|jobs/\d+)/$", message.get_content(), re.MULTILINE)
        assert "Jane" not in str(message)
        assert "VID" not in str(message)
    assert Notice.objects.count() == 2 * len(steps)
    assert len(chat_server.posts) == 1 + len(steps)
    assert "Jane" not in str(chat_server.posts)
    assert chat_server.posts[1][1]["text"] == f"<{SITE_URL}/cases/{case.pk}/|Case #{case.pk} has been assigned>"


def test_nothing_is_stored_or_offered_until_it_is_set_up(case, client):
    review.assign(case, person(case, "surgeon", "sam"), person(case, "annotator", "ann"))
    assert "sends no email" in client.post("/accounts/forgotten/", {"name": "ann"}).text
    assert not Notice.objects.exists()
    assert mail.check().startswith("off")


def test_people_choose_at_once_daily_or_never(case, mail_server):
    sam = person(case, "surgeon", "sam")
    for name, frequency in {"day": "daily", "nev": "never", "gone": "at_once", "sam": "at_once"}.items():
        user, browser = sam if name == "sam" else person(case, "annotator", name), Client()
        browser.force_login(user)
        assert browser.post("/accounts/email/", {"email": user.email, "frequency": frequency}).status_code == 302
        for _ in "12":
            review.assign(make_case(case.project), sam, user)
    case.project.memberships.filter(user__username="gone").delete()
    with transaction.atomic():
        review.assign(case, sam, person(case, "annotator", "undone"))
        transaction.set_rollback(True)
    assert sent(mail_server) == []
    Notice.objects.update(created_at=timezone.now() - timedelta(days=1))
    assert sent(mail_server) == [("day", "Scopeline: 2 updates")]
    assert sent(mail_server) == []

    moved = {"email": "new@example.org", "frequency": "daily"}
    assert "Give your present password" in browser.post("/accounts/email/", moved).text
    assert (
        "new@example.org: once a day"
        in browser.post("/accounts/email/", moved | {"password": PASSWORD}, follow=True).text
    )


def test_an_email_leaves_out_what_is_no_longer_true(case, mail_server):
    sam, sue = person(case, "surgeon", "sam"), person(case, "surgeon", "sue")
    for name in ("wrong", "right"):
        review.assign(case, sam, ann := person(case, "annotator", name))
    review.submit(case, ann, revision := edit(case, ann, SPANS))
    review.approve(case, sue, revision)
    readings.start(make_case(case.project), sam, [sue, person(case, "annotator", "reader")])
    assert [name for name, subject in sent(mail_server) if "assigned to you" in subject] == ["reader", "right", "sue"]
    assert Notice.objects.count() == 3


@given(st.datetimes(datetime(2026, 1, 1), datetime(2028, 1, 1), timezones=st.just(UTC)))
def test_the_digest_goes_at_the_same_hour_all_year(now):
    with timezone.override(ZoneInfo("Europe/London")):
        last = delivery.last_digest_time(now)
    assert last.hour == delivery.DIGEST_HOUR
    assert timedelta() <= now - last < timedelta(hours=25)


def test_mail_waits_out_every_failure_of_the_server(case, mail_server):
    sam, ann, bob = person(case, "surgeon", "sam"), person(case, "annotator", "ann"), person(case, "annotator", "bob")
    mail_server.stop()
    review.assign(make_case(case.project), sam, bob)
    review.assign(case, sam, ann)
    case.project.operations.create(number=7, case=case)
    assert sent(mail_server) == []
    with pytest.raises(Refusal, match="cannot be reached"):
        mail.check()

    mail_server.start()
    assert sent(mail_server) == []  # it is not yet time to try again
    retry()
    mail_server.unknown = {bob.email}
    assert sent(mail_server) == [("ann", "Scopeline: Study-0007 has been assigned to you")]
    assert "550 No such user" in api_client(bob).get("/accounts/").text
    with pytest.raises(Refusal, match="bob@example"):
        mail.check()

    mail_server.unknown = set()
    for mail_server.hangs_up in (True, False, False):
        retry()
        deliver()
    unconfirmed, repeat = mail_server.take()
    assert unconfirmed["Message-ID"] == repeat["Message-ID"]
    assert "takes mail" in mail.check()


def test_workers_that_run_at_once_send_each_message_once(transactional_db, mail_server):
    case = make_case(make_project())
    sam, names = person(case, "surgeon", "sam"), list("abcdef")
    for name in names:
        review.assign(make_case(case.project), sam, person(case, "annotator", name))

    def work():
        deliver()
        connection.close()

    for _ in range(3):
        threading.Thread(target=work, name="notices").start()
    delivery.deliver_in_background()
    for thread in threading.enumerate():
        if thread.name == "notices":
            thread.join()
    assert sorted(message["To"][0] for message in mail_server.messages) == names


@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_a_password_goes_only_to_a_server_with_a_trusted_certificate(db, mail_server, settings, tmp_path, monkeypatch):
    settings.SMTP |= {"use_tls": True, "username": "scopeline", "password": "wrong"}
    with pytest.raises(Refusal, match="SCOPELINE_SMTP_SECURITY"):
        mail.check()
    make = (
        "openssl req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=a -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    mail_server.stop()
    mail_server.start(
        tls_context=tls, authenticator=lambda *given: AuthResult(success=given[-1].password == b"right", handled=False)
    )
    with pytest.raises(Refusal, match="does not trust"):
        mail.check()
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    with pytest.raises(Refusal, match="SCOPELINE_SMTP_PASSWORD"):
        mail.check()
    settings.SMTP["password"] = "right"
    assert "takes mail" in mail.check()


def test_invitations_and_resets_go_by_email(case, mail_server, client):
    def choose_password(subject):
        deliver()
        (message,) = mail_server.take()
        assert (message["To"], subject in message["Subject"]) == ("new@example.org", True)
        page = client.get(re.search(f"{SITE_URL}(\\S+)", message.get_content())[1], follow=True)
        assert 'value="new@example.org"' in page.text
        chosen = {"new_password1": PASSWORD, "new_password2": PASSWORD, "email": "new@example.org"}
        assert client.post(page.request["PATH_INFO"], chosen).status_code == 302

    root, members = api_client(User.objects.create_superuser("root")), f"/api/projects/{case.project_id}/members/"
    invitation = {"username": "new", "role": "annotator", "new_account": True}
    for address in ("typo@example.org", "new@example.org"):
        reply = root.post(members, invitation | {"email": address}).data
    assert "on its way to new@example.org" in reply["advice"]
    choose_password("invited")
    assert root.post(members, invitation | {"new_account": False, "email": "thief@example.org"}).status_code == 400

    pages = [
        client.post("/accounts/forgotten/", {"name": name}, follow=True) for name in ("NEW@example.org", "new", "x")
    ]
    assert all("a link is on its way" in page.text for page in pages)
    choose_password("new password")

    # After a break-in, neither a waiting email nor a new request may hand the account back.
    Notice.objects.all().delete()
    client.post("/accounts/forgotten/", {"name": "new"})
    root.post(f"/api/accounts/{reply['id']}/reset/")
    assert sent(mail_server) == []
    client.post("/accounts/forgotten/", {"name": "new"})
    assert sent(mail_server) == []
    root.post(f"/api/accounts/{reply['id']}/reset/", {"by_email": True})
    choose_password("Scopeline")


def test_a_webhook_is_secret_goes_only_where_it_may_and_waits_for_its_server(case, chat_server, settings, caplog):
    ada = person(case, "admin", "ada")
    api, url, address = (
        api_client(ada),
        f"/api/projects/{case.project_id}/webhook/",
        f"{chat_server.host}/run?sig=SECRET",
    )
    shown = []
    for wrong in (
        address.replace("127.0.0.1", "localhost"),
        address.replace("http:", "https:"),
        address.replace("//", "//user@"),
        address.removeprefix("http://"),
        "http://[",
    ):
        shown.append(api.put(url, {"service": "teams", "url": wrong}))
    assert not chat_server.posts
    chat_server.status = 307
    shown.append(api.put(url, {"service": "teams", "url": address}))
    assert {reply.status_code for reply in shown} == {400}
    assert len(chat_server.posts) == 1
    assert not Webhook.objects.exists()

    chat_server.status = 202
    shown.append(api.put(url, {"service": "teams", "url": f" {address}\n"}))
    chat_server.posts.clear()
    review.assign(case, ada, ada)
    chat_server.stop()
    deliver()
    shown += [api.get(url), api.get(f"/projects/{case.project_id}/settings/")]
    assert "cannot be reached" in shown[-1].text
    chat_server.start()
    for settings.WEBHOOK_HOSTS, posts in (([], 0), ([chat_server.host], 1), ([chat_server.host], 1)):
        retry()
        deliver()
        assert len(chat_server.posts) == posts
    path, body = chat_server.posts[0]
    assert (path, body["type"]) == ("/run?sig=SECRET", "message")
    assert f"[Case #{case.pk} has been assigned](" in body["attachments"][0]["content"]["body"][0]["text"]
    kept = [*Webhook.objects.values(), *Notice.objects.values(), *LogEntry.objects.values(), caplog.text]
    assert "SECRET" not in str(kept + [reply.text for reply in shown])
    assert api.delete(url).status_code == 204
    assert not Notice.objects.exists()
