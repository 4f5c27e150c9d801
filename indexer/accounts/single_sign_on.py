"""The way to the identity provider."""

import logging

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from requests import RequestException

from annotations.errors import Unavailable
from indexer.web.errors import refused
from indexer.web.middleware import is_navigation

logger = logging.getLogger(__name__)


class SingleSignOn(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """Browsers hold every redirect after a form to `form-action`, and a provider may redirect anywhere.

        So the form ends at a page of this site, which moves on by itself.
        """
        is_form = request.method == "POST" and is_navigation(request)
        if not (is_form and _is_for_provider(request) and isinstance(response, HttpResponseRedirect)):
            return response
        page = render(request, "accounts/leaving.html", {"address": response.url})
        page["Refresh"] = f"0; url={response.url}"
        return page

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        # A KeyError comes of a discovery document without the addresses that it must have.
        if not (_is_for_provider(request) and isinstance(error, RequestException | KeyError)):
            return None
        logger.error("The identity provider cannot be used: %r", error)
        return refused(request, Unavailable("Single sign-on does not answer. Try again later, or use your password."))


def _is_for_provider(request: HttpRequest) -> bool:
    return bool(request.resolver_match and request.resolver_match.view_name.startswith("openid_connect_"))
