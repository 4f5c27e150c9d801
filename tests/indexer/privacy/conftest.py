from tests.indexer.library.fixtures import admin, api, project, surgeon  # noqa: F401
