import io
import json
import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import hypothesis
import pytest
from django.conf import settings
from django.core.cache import caches
from django.core.management import call_command
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from tests.browsers import OTHER_BROWSERS, Tab
from tests.servers import postgres_server, s3_server

# Playwright's synchronous API runs an event loop in this thread, which Django would take for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
expect.set_options(timeout=20_000)

hypothesis.settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
hypothesis.settings.load_profile("seeded")


# These start first, or one worker would run the last of them while the others wait.
SLOW_FILES = {"test_live", "test_faults", "test_upgrades", "test_operations", "test_whole_loop"}
SLOW_FILES |= {"test_separate_machines", "test_api_fuzzing"}


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    if "PYTEST_XDIST_WORKER" in os.environ:
        items.sort(key=lambda item: item.path.stem not in SLOW_FILES)


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    database = settings.DATABASES["default"]
    if "postgresql" not in database["ENGINE"]:
        yield
        return
    with postgres_server() as port:
        database |= {"HOST": "127.0.0.1", "PORT": port}
        yield


@pytest.fixture(autouse=True)
def _forget_earlier_requests():
    for cache in caches.all():
        cache.clear()


@pytest.fixture(autouse=True)
def _files_are_finished_at_once(monkeypatch):
    monkeypatch.setattr("indexer.media.sources.QUIET_SECONDS", 0)


@pytest.fixture(autouse=True, scope="session")
def _fewer_networks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("inference.classifiers.stalnet.preset.ENSEMBLE_SIZE", 1)
        patch.setattr("inference.classifiers.stalnet.preset.MAX_FOLDS", 2)
        yield


@pytest.fixture(scope="session")
def make_bucket():
    with s3_server() as make_bucket:
        yield make_bucket


@pytest.fixture(scope="session")
def sample_data():
    if not (folder := os.environ.get("SCOPELINE_SAMPLE_DATA")):
        pytest.skip("SCOPELINE_SAMPLE_DATA does not name the folder of real sample data.")
    return Path(folder)


@pytest.fixture(scope="session")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        # The shell has no windows or toolbars to draw, which take much of a short test's time.
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=quiet)
        yield browser
        browser.close()


@pytest.fixture
def open_page(browser):
    """Opens a page in a browser profile of its own. An uncaught script error fails the test."""
    contexts, errors = [], []

    def open_page(base_url, **options):
        context = browser.new_context(**{"base_url": base_url, "viewport": {"width": 1366, "height": 768}, **options})
        context.on("weberror", lambda error: errors.append(error.error))
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def sign_in(live_server, open_page):
    def sign_in(user, **options):
        page = open_page(live_server.url, **options)
        page.context.add_cookies([{**_session_cookie(user), "url": live_server.url}])
        return page

    return sign_in


@pytest.fixture
def sign_in_with(live_server):
    """Opens a `Tab` in one of the `OTHER_BROWSERS`."""
    with ExitStack() as running:
        yield lambda name, user: Tab(
            running.enter_context(OTHER_BROWSERS[name]()), live_server.url, _session_cookie(user)
        )


def _session_cookie(user):
    client, name = Client(), settings.SESSION_COOKIE_NAME
    client.force_login(user)
    return {"name": name, "value": client.cookies[name].value}


@pytest.fixture
def scopeline(transactional_db):
    """Runs a command on the project P, and returns what it printed; parsed, under --json."""

    def scopeline(name, *arguments):
        printed = io.StringIO()
        call_command(name, "--project=P", *map(str, arguments), stdout=printed)
        return json.loads(printed.getvalue()) if "--json" in arguments else printed.getvalue()

    return scopeline
