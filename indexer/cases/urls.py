from django.urls import path

from indexer.cases import api, pages

urlpatterns = [
    path("projects/<int:pk>/case-details/", pages.import_details, name="import-details"),
    path("cases/<int:pk>/details/", pages.case_details, name="case-details"),
    path("projects/<int:pk>/", pages.cases, name="project"),
    path("api/projects/<int:pk>/case-details/", api.ImportDetails.as_view(), name="import-details-api"),
    path("api/cases/<int:pk>/details/", api.CaseDetails.as_view(), name="case-details-api"),
    path("api/cases/<int:pk>/name/", api.CaseName.as_view(), name="case-name"),
    path("api/cases/<int:pk>/delete/", api.DeleteCase.as_view(), name="delete-case"),
]
