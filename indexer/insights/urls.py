from django.urls import path

from indexer.insights import api, pages

urlpatterns = [
    path("projects/<int:pk>/dashboard/", pages.dashboard, name="dashboard"),
    path("projects/<int:pk>/surgeon/", pages.surgeon, name="surgeon"),
    path("projects/<int:pk>/progress/", pages.progress, name="progress"),
    path("cases/<int:pk>/report/", pages.report, name="report"),
    path("cases/<int:pk>/side-by-side/", pages.side_by_side, name="side-by-side"),
    path("api/projects/<int:pk>/dashboard/", api.ChartTable.as_view(), name="chart-table"),
    path("api/cases/<int:pk>/report/", api.CaseReport.as_view()),
    path("api/cases/<int:pk>/cut-highlights/", api.CutHighlights.as_view(), name="cut-highlights"),
]
