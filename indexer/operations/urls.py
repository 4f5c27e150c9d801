from django.urls import path

from indexer.operations import api

urlpatterns = [
    path("health/live/", api.live),
    path("health/ready/", api.ready),
    path("api/metrics/", api.Metrics.as_view()),
]
