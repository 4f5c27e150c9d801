from django.urls import path

from indexer.privacy import api

urlpatterns = [
    path("api/cases/<int:pk>/still/", api.Still.as_view(), name="case-still"),
    path("api/cases/<int:pk>/playlist/", api.Playlist.as_view()),
    path("api/parts/<int:pk>/thumbnails/", api.PartThumbnails.as_view(), name="part-thumbnails"),
]
