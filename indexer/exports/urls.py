from django.urls import path

from indexer.exports import api, pages

urlpatterns = [
    path("projects/<int:pk>/exports/", pages.exports, name="exports"),
    path("api/projects/<int:pk>/datasets/", api.Datasets.as_view(), name="datasets"),
    path("api/jobs/<int:pk>/dataset/", api.DatasetFile.as_view(), name="dataset-file"),
]
