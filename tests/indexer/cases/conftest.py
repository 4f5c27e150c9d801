from tests.indexer.library.conftest import admin, api, project, surgeon  # noqa: F401
