from django.urls import path

from indexer.sharing import api, pages

urlpatterns = [
    path("projects/<int:pk>/collections/", pages.collections, name="collections"),
    path("cases/<int:pk>/clip/", pages.clip, name="clip"),
    path("collections/<int:pk>/", pages.collection, name="collection"),
    path("downloads/<int:pk>/", pages.download, name="download"),
    path("api/projects/<int:pk>/collections/", api.CollectionList.as_view()),
    path("api/cases/<int:pk>/collect/", api.Collect.as_view(), name="collect"),
    path("api/cases/<int:pk>/cut/", api.CutClip.as_view(), name="cut-clip"),
    path("api/collections/<int:pk>/", api.CollectionDetail.as_view(), name="collection-api"),
    path("api/collections/<int:pk>/cut/", api.CutCollection.as_view(), name="cut-collection"),
    path("api/clips/<int:pk>/", api.ClipDetail.as_view(), name="clip-api"),
    path("api/downloads/<int:pk>/", api.DownloadDetail.as_view()),
    path("api/downloads/<int:pk>/cut/", api.CutAgain.as_view(), name="cut-again"),
    path("api/downloads/<int:pk>/preview/", api.DownloadInspection.as_view(), name="download-preview"),
    path("api/downloads/<int:pk>/confirm/", api.DownloadConfirm.as_view(), name="download-confirm"),
    path("api/downloads/<int:pk>/file/", api.DownloadFile.as_view(), name="download-file"),
]
