from django.urls import path

from indexer.cases import api, fields_api, list_api, pages

urlpatterns = [
    path("projects/<int:pk>/case-details/", pages.import_details, name="import-details"),
    path("cases/<int:pk>/details/", pages.case_details, name="case-details"),
    path("projects/<int:pk>/", pages.cases, name="project"),
    path("api/projects/<int:pk>/case-details/", api.ImportDetails.as_view(), name="import-details-api"),
    path("api/cases/<int:pk>/details/", api.CaseDetails.as_view(), name="case-details-api"),
    path("api/cases/<int:pk>/name/", api.CaseName.as_view(), name="case-name"),
    path("api/cases/<int:pk>/delete/", api.DeleteCase.as_view(), name="delete-case"),
    path("api/projects/<int:pk>/cases/", list_api.CaseList.as_view()),
    path("api/projects/<int:pk>/cases/selection/", list_api.Selection.as_view()),
    path("api/projects/<int:pk>/cases/assign/", list_api.AssignMany.as_view()),
    path("api/projects/<int:pk>/cases/deal/", list_api.DealMany.as_view()),
    path("api/projects/<int:pk>/cases/read-blind/", list_api.ReadManyBlind.as_view()),
    path("api/projects/<int:pk>/cases/tag/", list_api.TagMany.as_view()),
    path("api/projects/<int:pk>/cases/details/", list_api.EditMany.as_view()),
    path("api/projects/<int:pk>/cases/prelabel/", list_api.PrelabelMany.as_view()),
    path("api/projects/<int:pk>/cases/export/", list_api.ExportMany.as_view()),
    path("api/projects/<int:pk>/cases/delete/", list_api.DeleteMany.as_view()),
    path("api/projects/<int:pk>/members/<int:user_id>/turn/", list_api.Turns.as_view(), name="turn"),
    path("api/projects/<int:pk>/members/<int:user_id>/surgeon/", api.OperatesAs.as_view(), name="operates-as"),
    path("api/projects/<int:pk>/case-fields/", fields_api.FieldList.as_view(), name="case-fields"),
    path("api/projects/<int:pk>/case-fields/<int:field_id>/", fields_api.FieldDetail.as_view(), name="case-field"),
    path(
        "api/projects/<int:pk>/case-fields/<int:field_id>/rename/",
        fields_api.RenameChoice.as_view(),
        name="rename-choice",
    ),
]
