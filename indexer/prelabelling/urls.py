from django.urls import path

from indexer.prelabelling import api

urlpatterns = [
    path("api/projects/<int:pk>/prelabel/", api.PrelabelProject.as_view(), name="prelabel-project"),
    path("api/cases/<int:pk>/prelabel/", api.PrelabelCase.as_view(), name="prelabel-case"),
]
