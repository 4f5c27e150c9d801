"""Where a pull goes for videos, against small stand-ins for Label Studio and for other hosts."""

import socket
import ssl
import subprocess
from contextlib import ExitStack

import certifi
import pytest
from django.core.management import CommandError

from indexer.models import Video
from tests.factories import numbered_video, task
from tests.indexer.ingest.exports import labels_of
from tests.indexer.label_studio_sync.hosts import Host, storage_proxy


@pytest.fixture
def hosts():
    with ExitStack() as stack:
        yield [stack.enter_context(Host()) for _ in range(3)]


@pytest.fixture
def pull(hosts, scopeline, monkeypatch):
    def pull(video_url):
        row = {**task("a.mp4", [(0, 1, "A")]), "id": 1, "data": {"video": video_url}, "updated_at": "2026-01-01T00:00Z"}
        hosts[0].pages["/api/projects/1"] = {"id": 1, "title": "Theatre", "label_config": "<View/>"}
        hosts[0].pages["/api/tasks"] = {"total": 1, "tasks": [row]}
        monkeypatch.setenv("LABEL_STUDIO_API_KEY", "secret")
        scopeline("connect", f"{hosts[0].url}/projects/1")
        return scopeline("pull")

    return pull


def test_another_host_is_left_alone_until_it_is_listed(hosts, pull, settings):
    other = hosts[1]
    assert f"a.mp4 was skipped: it is at {other.url}," in pull(f"{other.url}/a.mp4")
    assert (other.tokens, labels_of("a")) == ([], [(0, 1, "A")])
    settings.VIDEO_HOSTS = [other.name]
    pull(f"{other.url}/a.mp4")
    assert (other.tokens, Video.objects.count()) == ([None], 1)


def test_label_studio_is_followed_to_its_storage_without_the_token(hosts, pull):
    studio, storage, _ = hosts
    studio.pages["/tasks/1/resolve"] = f"{storage.url}/a.mp4"
    pull("s3://bucket/a.mp4")
    assert (studio.tokens[-1], storage.tokens, Video.objects.count()) == ("Token secret", [None], 1)


def test_a_listed_host_cannot_send_the_pull_elsewhere(hosts, pull, settings):
    _, listed, other = hosts
    settings.VIDEO_HOSTS, listed.pages["/a.mp4"] = [listed.name], f"{other.url}/a.mp4"
    assert "was skipped" in pull(f"{listed.url}/a.mp4")
    assert other.tokens == []


def test_a_circle_of_redirects_ends(hosts, pull):
    hosts[0].pages["/a.mp4"] = "/a.mp4"
    with pytest.raises(CommandError, match="redirects too many times"):
        pull("/a.mp4")


def test_a_video_that_comes_a_stretch_at_a_time_is_fetched_whole(hosts, pull):
    content = numbered_video(4).read_bytes()
    hosts[0].pages["/tasks/1/resolve"] = storage_proxy(content)
    pull("s3://bucket/a.mp4")
    assert Video.objects.get().path.read_bytes() == content


@pytest.mark.parametrize(
    ("tags", "options", "cause"),
    [
        ([0], {"ranges": False}, "keeps breaking off, and gives no more than 1,000 bytes"),
        ([0], {"cut": 0}, "keeps breaking off"),
        ([0, 0, 1], {}, "changed while it was being downloaded"),
    ],
)
def test_a_video_that_cannot_be_had_whole_is_not_stored_until_it_can(hosts, pull, tags, options, cause):
    contents = [numbered_video(4, tag).read_bytes() for tag in tags]
    hosts[0].pages["/a.mp4"] = storage_proxy(*contents, **options)
    with pytest.raises(CommandError, match=cause):
        pull("/a.mp4")
    assert not Video.objects.exists()
    hosts[0].pages["/a.mp4"] = contents[-1]
    pull("/a.mp4")
    assert Video.objects.get().path.read_bytes() == contents[-1]


def test_a_server_that_is_down_is_explained_without_an_error_number(scopeline, monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "secret")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(CommandError, match=r"cannot be reached \(Connection refused\)"):
            scopeline("connect", f"http://127.0.0.1:{deaf.getsockname()[1]}/projects/1")


def test_the_systems_certificate_authorities_are_trusted_and_no_others(hosts, pull, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key", tmp_path / "hospital.pem"
    subject = ["-subj", "/CN=Hospital", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-newkey", "ed25519", "-nodes", "-keyout", key, "-out", certificate]
    subprocess.run(["openssl", "req", "-x509", *subject, *files], check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate, key)
    with Host(tls) as hosts[0]:
        # These two name the system's store. By itself, httpx would read only the first.
        monkeypatch.setenv("SSL_CERT_FILE", certifi.where())
        monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
        with pytest.raises(CommandError, match="CERTIFICATE_VERIFY_FAILED"):
            pull("/a.mp4")
        subprocess.run(["openssl", "rehash", tmp_path], check=True)
        pull("/a.mp4")
    assert Video.objects.count() == 1
