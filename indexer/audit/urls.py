from django.urls import path

from indexer.audit import api, pages

urlpatterns = [
    path("projects/<int:pk>/log/", pages.log, name="log"),
    path("api/projects/<int:pk>/log/", api.ProjectLog.as_view()),
]
