import pytest
import torch

from inference.forecast.compact import agents_fit
from tests.factories import make_project
from tests.inference.forecast.toys import imported_case, routine


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    """These models are so small that threads only wait for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def scopeline(scopeline, monkeypatch):
    """With brief training."""
    monkeypatch.setattr(agents_fit, "MAX_UPDATES", 40)
    return scopeline


@pytest.fixture
def project(transactional_db):
    """Two imported cases, a and b, without video."""
    project = make_project("P")
    for seed, name in enumerate("ab"):
        imported_case(project, name, routine(seed))
    return project


@pytest.fixture
def trained(project, scopeline):
    scopeline("train")
    return project
