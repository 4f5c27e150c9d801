"""django-allauth, for a site that nobody can join uninvited."""

from typing import Any

from allauth import urls as allauth_urls
from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.urls import urlpatterns as account_patterns
from django.http import HttpRequest
from django.urls import include, path

from annotations.projects import user_named

# The rest of allauth's account pages sign people up, or send e-mail.
ACCOUNT_PAGES = {"account_login", "account_logout", "account_inactive", "account_reauthenticate"}

urlpatterns = [
    *(pattern for pattern in account_patterns if pattern.name in ACCOUNT_PAGES),
    path("2fa/", include("allauth.mfa.urls")),
    path("linked/", include("allauth.socialaccount.urls")),
    *allauth_urls.build_provider_urlpatterns(),
]


class Adapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        """Also decides for OIDC, so the identity provider lets in only those who have linked an account."""
        return False

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        """Wrong guesses count against a password, so a reset or a new password ends a lockout."""
        key = super()._get_login_attempts_cache_key(request, **credentials)
        user = user_named(credentials.get("username", ""))
        return f"{key}:{user.get_session_auth_hash() if user else ''}"

    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """That signing in worked is plain from the page that follows."""
