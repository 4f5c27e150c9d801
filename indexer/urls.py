from django.urls import include, path

from indexer.web import errors

handler400 = handler403 = handler404 = errors.refused
handler500 = errors.failed

urlpatterns = [
    path("", include("annotations.pages.urls")),
    path("api/", include("annotations.api.urls")),
    path("", include("indexer.accounts.urls")),
    path("", include("indexer.audit.urls")),
    path("", include("indexer.cases.urls")),
    path("", include("indexer.editor.urls")),
    path("", include("indexer.exports.urls")),
    path("", include("indexer.forecasting.urls")),
    path("", include("indexer.ingest.urls")),
    path("", include("indexer.insights.urls")),
    path("", include("indexer.insights.note.urls")),
    path("", include("indexer.jobs.urls")),
    path("", include("indexer.label_studio_sync.urls")),
    path("", include("indexer.labels.urls")),
    path("", include("indexer.media.urls")),
    path("", include("indexer.notifications.urls")),
    path("", include("indexer.operations.urls")),
    path("", include("indexer.prelabelling.urls")),
    path("", include("indexer.privacy.urls")),
    path("", include("indexer.search.urls")),
    path("", include("indexer.sharing.urls")),
    path("", include("indexer.training.urls")),
    path("", include("indexer.watching.urls")),
    path("", include("indexer.web.urls")),
]
