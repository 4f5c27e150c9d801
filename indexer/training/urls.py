from django.urls import path

from indexer.training import api, pages

urlpatterns = [
    path("projects/<int:pk>/models/", pages.models, name="models"),
    path("models/<int:pk>/", pages.model, name="model"),
    path("api/projects/<int:pk>/models/", api.ModelList.as_view()),
    path("api/projects/<int:pk>/train/", api.Train.as_view(), name="train"),
    path("api/projects/<int:pk>/evaluate/", api.Evaluate.as_view(), name="evaluate"),
    path("api/projects/<int:pk>/evaluate-forecasts/", api.EvaluateForecasts.as_view(), name="evaluate-forecasts"),
    path("api/models/<int:pk>/activate/", api.ModelActivate.as_view(), name="activate-model"),
    path("api/models/<int:pk>/", api.ModelDetail.as_view(), name="model-detail"),
    path("api/models/<int:pk>/file/", api.ModelFile.as_view(), name="model-file"),
    path("api/projects/<int:pk>/models/import/", api.ImportModel.as_view(), name="import-model"),
    path("api/projects/<int:pk>/training-plan/", api.TrainingPlanDetail.as_view(), name="training-plan"),
    path("api/projects/<int:pk>/training-advice/", api.TrainingAdvice.as_view()),
]
