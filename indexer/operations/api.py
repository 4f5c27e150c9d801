from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from rest_framework.request import Request

from annotations.api.base import ScopedView
from indexer.operations.monitoring import SiteCollector, is_ready


@login_not_required
def live(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"live": True})


@login_not_required
def ready(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"ready": True}) if is_ready() else JsonResponse({"ready": False}, status=503)


class Metrics(ScopedView):
    @extend_schema(responses={(200, "text/plain"): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponse:
        """Prometheus metrics. For site admins."""
        self.user.require_site_admin()
        return HttpResponse(generate_latest(SiteCollector()), content_type=CONTENT_TYPE_LATEST)
