from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from drf_spectacular.views import SpectacularSwaggerSplitView

from indexer.web.middleware import CONTENT_SECURITY_POLICY

_swagger = SpectacularSwaggerSplitView.as_view()


@login_required
def reference(request: HttpRequest) -> HttpResponse:
    """The OpenAPI page. Swagger UI needs inline styles, which no other page may have."""
    response = _swagger(request)
    response["Content-Security-Policy"] = f"{CONTENT_SECURITY_POLICY}; style-src 'self' 'unsafe-inline'"
    return response
