from django.urls import path

from indexer.labels import api, pages

urlpatterns = [
    path("projects/<int:pk>/definition/", pages.definition, name="definition"),
    path("api/cases/<int:pk>/example/", api.SetExample.as_view(), name="set-example"),
    path("api/projects/<int:pk>/labels/delete/", api.DeleteLabels.as_view(), name="delete-labels"),
]
