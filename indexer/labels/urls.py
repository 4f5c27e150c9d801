from django.urls import path

from indexer.labels import api

urlpatterns = [
    path("api/projects/<int:pk>/labels/delete/", api.DeleteLabels.as_view(), name="delete-labels"),
]
