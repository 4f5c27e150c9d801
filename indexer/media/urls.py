from django.urls import path

from indexer.media import api

urlpatterns = [
    path("api/parts/<int:pk>/video/", api.PartVideo.as_view(), name="part-video"),
]
