from django.urls import path
from drf_spectacular.views import SpectacularAPIView

from indexer.web import pages

urlpatterns = [
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("api/docs/", pages.reference, name="api-docs"),
]
