from django.urls import path

from indexer.editor import api, pages

urlpatterns = [
    path("cases/<int:pk>/", pages.case, name="case"),
    path("api/cases/<int:pk>/workspace/", api.Workspace.as_view()),
    path("api/cases/<int:pk>/guidance/", api.Guidance.as_view()),
    path("api/cases/<int:pk>/glances/", api.Glances.as_view()),
    path("api/cases/<int:pk>/suggestions/", api.Suggestions.as_view()),
    path("api/cases/<int:pk>/usual-order/", api.UsualOrder.as_view()),
]
