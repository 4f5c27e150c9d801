from django.urls import path

from indexer.watching import api

urlpatterns = [
    path("api/projects/<int:pk>/watched-folder/", api.WatchedFolderDetail.as_view(), name="watched-folder"),
]
