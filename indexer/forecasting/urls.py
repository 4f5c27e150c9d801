from django.urls import path

from indexer.forecasting import api, pages
from indexer.forecasting.jobs import TRAIN_GENERATOR, TRAIN_VLM

urlpatterns = [
    path("projects/<int:pk>/forecasts/", pages.forecasts, name="forecasts"),
    path("api/projects/<int:pk>/forecasters/", api.ForecasterList.as_view()),
    path("api/projects/<int:pk>/train-vlm/", api.Tune.as_view(kind=TRAIN_VLM), name="train-vlm"),
    path("api/projects/<int:pk>/train-generator/", api.Tune.as_view(kind=TRAIN_GENERATOR), name="train-generator"),
    path("api/cases/<int:pk>/forecasts/", api.CaseForecasts.as_view()),
    path("api/cases/<int:pk>/forecast/", api.CaseForecast.as_view()),
    path("api/cases/<int:pk>/similar-clips/", api.SimilarClipList.as_view()),
    path("api/cases/<int:pk>/preview/", api.Preview.as_view()),
    path("api/jobs/<int:pk>/frames/<int:seconds>/", api.PreviewFrame.as_view(), name="preview-frame"),
]
