from django.urls import path

from indexer.ingest import api, pages, tus

urlpatterns = [
    path("projects/<int:pk>/add/", pages.add_case, name="add-case"),
    path("cases/<int:pk>/parts/", pages.parts, name="parts"),
    path("api/projects/<int:pk>/uploads/", tus.UploadList.as_view(), name="uploads"),
    path("api/uploads/<int:pk>/", tus.UploadDetail.as_view(), name="upload"),
    path("api/projects/<int:pk>/imports/", api.Imports.as_view(), name="imports"),
    path("api/projects/<int:pk>/folders/", api.FolderList.as_view(), name="folders"),
    path("api/folders/<int:pk>/", api.FolderDetail.as_view(), name="folder"),
    path("api/cases/<int:pk>/part-order/", api.PartOrder.as_view(), name="part-order"),
    path("api/parts/<int:pk>/", api.PartDetail.as_view(), name="part"),
    path("api/replaced-videos/<int:pk>/", api.ReplacedVideoDetail.as_view(), name="replaced-video"),
    path("api/replaced-videos/<int:pk>/put-back/", api.PutBack.as_view(), name="put-back"),
]
