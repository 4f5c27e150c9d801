from django.urls import path

from indexer.label_studio_sync import api, ml_backend, pages
from indexer.label_studio_sync.jobs import PULL, PUSH

urlpatterns = [
    path("projects/<int:pk>/label-studio/", pages.connection, name="label-studio"),
    path("api/projects/<int:pk>/label-studio/", api.ConnectionDetail.as_view(), name="connection"),
    path("api/projects/<int:pk>/label-studio/pull/", api.Transfer.as_view(kind=PULL), name="pull"),
    path("api/projects/<int:pk>/label-studio/push/", api.Transfer.as_view(kind=PUSH), name="push"),
    path("api/projects/<int:pk>/label-studio/backend/", api.Backend.as_view(), name="backend-password"),
    # Label Studio adds these names to the backend's address, without a final slash.
    path("ml-backend/health", ml_backend.health, name="ml-backend"),
    path("ml-backend/setup", ml_backend.setup),
    path("ml-backend/predict", ml_backend.predict),
    path("ml-backend/webhook", ml_backend.webhook),
]
