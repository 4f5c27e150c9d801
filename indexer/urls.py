from django.urls import include, path

from indexer.pages import errors, jobs, learning, views

handler400 = handler403 = handler404 = errors.refused
handler500 = errors.failed

urlpatterns = [
    path("", include("annotations.pages.urls")),
    path("", include("indexer.accounts.urls")),
    path("", include("indexer.operations.monitoring")),
    path("projects/<int:pk>/", views.cases, name="project"),
    path("projects/<int:pk>/models/", learning.models, name="models"),
    path("models/<int:pk>/", learning.model, name="model"),
    path("projects/<int:pk>/jobs/", jobs.jobs, name="jobs"),
    path("jobs/<int:pk>/", jobs.job, name="job"),
    path("cases/<int:pk>/", views.case, name="case"),
    path("", include("indexer.ingest.urls")),
    path("", include("indexer.label_studio.urls")),
    path("", include("indexer.datasets.urls")),
    path("", include("indexer.forecasting.urls")),
    path("", include("indexer.library.urls")),
    path("api/", include("indexer.api.urls")),
]
