import pytest

from tests.factories import make_case, make_member, make_project, store_prelabel
from tests.indexer.editor.driver import PRELABEL, Editor, close_silently


@pytest.fixture(autouse=True)
def _no_parting_writes(browser, open_page):
    """A write that arrives as a tab closes would race with the emptying of the test database."""
    yield
    for page in [page for context in browser.contexts for page in context.pages]:
        close_silently(page)


@pytest.fixture
def project(live_server):
    return make_project()


@pytest.fixture
def case(project):
    """Two pre-labelled parts of a minute each, without video."""
    case = make_case(project)
    store_prelabel(case, PRELABEL)
    return case


@pytest.fixture
def annotator(project):
    return make_member(project, "annotator", "annotator")


@pytest.fixture
def surgeon(project):
    return make_member(project, "surgeon", "surgeon")


@pytest.fixture
def editor(sign_in, annotator, case):
    return Editor(sign_in(annotator), case)
