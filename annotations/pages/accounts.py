"""The first admin, and each user's own account."""

from datetime import timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm, UserCreationForm
from django.contrib.auth.views import PasswordResetConfirmView
from django.contrib.messages.views import SuccessMessageMixin
from django.core import signing
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from knox.models import AuthToken

from annotations.models import Project, Role, User
from annotations.pages.base import SignedInRequest
from annotations.signals import access_changed

SETUP_LINK_LIFE = timedelta(days=1)
TOKEN_LIFE = timedelta(days=90)


class FirstAdminForm(UserCreationForm[User]):
    class Meta:
        model = User
        fields = ["username"]


def setup_link() -> str | None:
    """The path at which the first admin is made, for as long as there is none."""
    return None if _has_admin() else reverse("setup", args=[signing.dumps(0, salt="setup")])


@login_not_required
@transaction.atomic
def setup(request: HttpRequest, token: str) -> HttpResponse:
    try:
        signing.loads(token, salt="setup", max_age=SETUP_LINK_LIFE)
    except signing.BadSignature:
        raise Http404("This link no longer works. Start Scopeline again for a new one.") from None
    if _has_admin():
        return redirect("account_login")
    form = FirstAdminForm(request.POST or None)
    if not form.is_valid():
        return render(request, "annotations/accounts/setup.html", {"form": form})
    form.instance.is_superuser = True
    user = form.save()
    for project in Project.objects.filter(synthetic=True):
        project.memberships.create(user=user, role=Role.SURGEON)  # so that one person can try the whole review
    access_changed.send(User, user=user, what="Became the site's first admin")
    login(request, user, backend=settings.AUTHENTICATION_BACKENDS[0])
    return redirect("home")


class NewPasswordForm(SetPasswordForm):  # type: ignore[type-arg]
    """The owner checks the account's address, since someone else may have chosen it and resets go there."""

    email = forms.EmailField(
        label="Your email address", required=False, max_length=254, help_text="Password resets go to this address."
    )

    user: User

    def __init__(self, user: User, *args: Any, **options: Any) -> None:
        super().__init__(user, *args, **options)
        self.initial["email"] = user.email
        if not user.email:
            del self.fields["email"]

    def save(self, commit: bool = True) -> User:
        self.user.email = self.cleaned_data.get("email", "")
        super().save(commit)
        return self.user


class SetPassword(SuccessMessageMixin[Any], PasswordResetConfirmView):
    """Signing in is left to the login page, which asks for the second factor."""

    template_name = "annotations/accounts/set_password.html"
    form_class = NewPasswordForm
    success_url = "/"

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        access_changed.send(User, user=form.user, what="Set a password through a one-time link")
        return response

    def get_success_message(self, cleaned_data: dict[str, Any]) -> str:
        return f"Your password is set. Sign in as {self.user}."


def account(request: SignedInRequest) -> HttpResponse:
    form = PasswordChangeForm(request.user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        access_changed.send(User, user=request.user, what="Changed their password, which ended any API tokens")
        messages.success(request, "Your password is changed. Your other sessions and your API tokens have ended.")
        return redirect("account")
    tokens = AuthToken.objects.filter(user=request.user)
    return render(request, "annotations/accounts/account.html", {"form": form, "tokens": tokens})


@require_POST
def create_token(request: SignedInRequest) -> HttpResponse:
    _, token = AuthToken.objects.create(request.user, expiry=TOKEN_LIFE)
    access_changed.send(User, user=request.user, what=f"Made the API token {token[:6]}…")
    return render(request, "annotations/accounts/token.html", {"token": token})


@require_POST
def revoke_token(request: SignedInRequest, key: str) -> HttpResponse:
    revoked, _ = AuthToken.objects.filter(user=request.user, token_key=key).delete()
    if revoked:
        access_changed.send(User, user=request.user, what=f"Revoked the API token {key[:6]}…")
    return redirect("account")


def _has_admin() -> bool:
    return User.objects.filter(is_superuser=True).exists()
