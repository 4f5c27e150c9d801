from tests.indexer.ingest.conftest import admin, project, uploader  # noqa: F401
