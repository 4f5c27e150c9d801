import pytest

from inference.classifiers.stalnet import preset


@pytest.fixture(autouse=True, scope="module")
def _fewer_networks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(preset, "ENSEMBLE_SIZE", 1)
        patch.setattr(preset, "MAX_FOLDS", 2)
        yield
