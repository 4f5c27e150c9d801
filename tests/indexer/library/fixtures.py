"""A project with a small taxonomy, and its people, for the tests of the features that read the library."""

import pytest

from tests.factories import api_client, make_member, make_project
from tests.indexer.library.helpers import LABELS


@pytest.fixture
def project(db):
    """Its surgeons see one another's names. test_surgeon_names.py covers the default."""
    return make_project(paths=[label.split(".") for label in LABELS], surgeons_seen_by="surgeons")


@pytest.fixture
def surgeon(project):
    return make_member(project, "surgeon")


@pytest.fixture
def api(surgeon):
    return api_client(surgeon)


@pytest.fixture
def admin(project):
    return api_client(make_member(project, "admin"))
