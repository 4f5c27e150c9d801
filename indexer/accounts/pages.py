"""The page on which site admins see every account and the site's log."""

from django.http import HttpResponse
from django.shortcuts import render

from annotations.models import User
from annotations.pages.base import SignedInRequest
from indexer.audit.pages import entries


def site(request: SignedInRequest) -> HttpResponse:
    request.user.require_site_admin()
    context = {
        "people": User.objects.order_by("username").prefetch_related("memberships__project", "authenticator_set"),
        **entries(request, None),
    }
    return render(request, "accounts/site.html", context)
