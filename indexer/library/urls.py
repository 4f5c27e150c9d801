from django.urls import include, path

from indexer.library.api import cases, finding, labels, sharing, statistics
from indexer.library.pages import finding as finding_pages
from indexer.library.pages import keeping as keeping_pages
from indexer.library.pages import statistics as statistics_pages

api = [
    path("projects/<int:pk>/search/", finding.Search.as_view()),
    path("projects/<int:pk>/dashboard/", statistics.ChartTable.as_view(), name="chart-table"),
    path("projects/<int:pk>/collections/", sharing.CollectionList.as_view()),
    path("projects/<int:pk>/case-details/", cases.ImportDetails.as_view(), name="import-details-api"),
    path("projects/<int:pk>/labels/delete/", labels.DeleteLabels.as_view(), name="delete-labels"),
    path("cases/<int:pk>/still/", finding.Still.as_view(), name="case-still"),
    path("cases/<int:pk>/playlist/", finding.Playlist.as_view()),
    path("cases/<int:pk>/more-like-this/", finding.MoreLikeThis.as_view()),
    path("cases/<int:pk>/report/", statistics.CaseReport.as_view()),
    path("cases/<int:pk>/details/", cases.CaseDetails.as_view(), name="case-details-api"),
    path("cases/<int:pk>/delete/", cases.DeleteCase.as_view(), name="delete-case"),
    path("cases/<int:pk>/collect/", sharing.Collect.as_view(), name="collect"),
    path("cases/<int:pk>/cut/", sharing.CutClip.as_view(), name="cut-clip"),
    path("cases/<int:pk>/cut-highlights/", sharing.CutHighlights.as_view(), name="cut-highlights"),
    path("collections/<int:pk>/", sharing.CollectionDetail.as_view(), name="collection-api"),
    path("collections/<int:pk>/cut/", sharing.CutCollection.as_view(), name="cut-collection"),
    path("clips/<int:pk>/", sharing.ClipDetail.as_view(), name="clip-api"),
    path("downloads/<int:pk>/", sharing.DownloadDetail.as_view()),
    path("downloads/<int:pk>/cut/", sharing.CutAgain.as_view(), name="cut-again"),
    path("downloads/<int:pk>/preview/", sharing.DownloadPreview.as_view(), name="download-preview"),
    path("downloads/<int:pk>/confirm/", sharing.DownloadConfirm.as_view(), name="download-confirm"),
    path("downloads/<int:pk>/file/", sharing.DownloadFile.as_view(), name="download-file"),
]

urlpatterns = [
    path("projects/<int:pk>/search/", finding_pages.search, name="search"),
    path("projects/<int:pk>/dashboard/", statistics_pages.dashboard, name="dashboard"),
    path("projects/<int:pk>/collections/", keeping_pages.collections, name="collections"),
    path("projects/<int:pk>/case-details/", keeping_pages.import_details, name="import-details"),
    path("projects/<int:pk>/log/", keeping_pages.log, name="log"),
    path("cases/<int:pk>/report/", statistics_pages.report, name="report"),
    path("cases/<int:pk>/clip/", finding_pages.clip, name="clip"),
    path("cases/<int:pk>/more-like-this/", finding_pages.similar, name="more-like-this"),
    path("cases/<int:pk>/side-by-side/", finding_pages.side_by_side, name="side-by-side"),
    path("cases/<int:pk>/details/", keeping_pages.case_details, name="case-details"),
    path("collections/<int:pk>/", keeping_pages.collection, name="collection"),
    path("downloads/<int:pk>/", keeping_pages.download, name="download"),
    path("api/", include(api)),
]
