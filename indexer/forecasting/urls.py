from django.urls import path

from indexer.forecasting import api, pages
from indexer.forecasting.jobs import TRAIN_GENERATOR, TRAIN_VLM
from indexer.forecasting.teaching_page import teaching

urlpatterns = [
    path("projects/<int:pk>/forecasts/", pages.forecasts, name="forecasts"),
    path("cases/<int:pk>/teaching/", teaching, name="teaching"),
    path("api/projects/<int:pk>/forecasters/", api.ForecasterList.as_view()),
    path("api/projects/<int:pk>/train-vlm/", api.Tune.as_view(kind=TRAIN_VLM), name="train-vlm"),
    path("api/projects/<int:pk>/train-generator/", api.Tune.as_view(kind=TRAIN_GENERATOR), name="train-generator"),
    path("api/cases/<int:pk>/forecasts/", api.CaseForecasts.as_view()),
    path("api/cases/<int:pk>/forecast/", api.CaseForecast.as_view()),
    path("api/cases/<int:pk>/question/", api.NextQuestion.as_view()),
    path("api/cases/<int:pk>/similar-clips/", api.SimilarClipList.as_view()),
    path("api/cases/<int:pk>/causal-prelabel/", api.CausalPrelabel.as_view(), name="causal-prelabel"),
    path("api/cases/<int:pk>/preview/", api.Preview.as_view()),
    path("api/jobs/<int:pk>/frames/<int:seconds>/", api.PreviewFrame.as_view(), name="preview-frame"),
    path("api/jobs/<int:pk>/changes/<int:label>/", api.PreviewChange.as_view(), name="preview-change"),
]
