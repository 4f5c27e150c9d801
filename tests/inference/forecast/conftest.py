from tests.indexer.forecasting.conftest import _one_thread  # noqa: F401
