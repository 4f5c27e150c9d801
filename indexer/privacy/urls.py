from django.urls import path

from indexer.privacy import api

urlpatterns = [
    path("api/cases/<int:pk>/still/", api.Still.as_view(), name="case-still"),
    path("api/cases/<int:pk>/playlist/", api.Playlist.as_view()),
    path("api/cases/<int:pk>/screening/", api.CaseScreening.as_view(), name="screening"),
    path("api/cases/<int:pk>/watched/", api.Watched.as_view()),
    path("api/cases/<int:pk>/rectangles/", api.RectangleList.as_view(), name="rectangles"),
    path("api/rectangles/<int:pk>/", api.RectangleDetail.as_view(), name="rectangle"),
    path("api/parts/<int:pk>/thumbnails/", api.PartThumbnails.as_view(), name="part-thumbnails"),
]
