"""The account pages that concern email."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotations.models import User
from annotations.pages.base import SignedInRequest
from annotations.signals import access_changed
from indexer.models import Subscription
from indexer.notifications import outbox
from indexer.notifications.delivery import DIGEST_HOUR


class EmailForm(forms.Form):
    email = forms.EmailField(label="Address", required=False, max_length=254)
    frequency = forms.ChoiceField(
        label="How often",
        choices=Subscription.Frequency.choices,
        help_text=f"The daily email goes at {DIGEST_HOUR}:00 ({settings.TIME_ZONE}), if there is news.",
    )
    password = forms.CharField(
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
        help_text="Needed only to change the address, since password resets go there too.",
    )

    def __init__(self, user: User, data: Any) -> None:
        subscription = Subscription.objects.filter(user=user).first() or Subscription()
        super().__init__(data, initial={"email": user.email, "frequency": subscription.frequency})
        self.user = user
        if not user.has_usable_password():
            del self.fields["password"]

    def clean_password(self) -> None:
        if "email" in self.changed_data and not self.user.check_password(self.cleaned_data["password"]):
            raise forms.ValidationError("Give your present password to change the address.")

    @transaction.atomic
    def save(self) -> None:
        Subscription.objects.update_or_create(user=self.user, defaults={"frequency": self.cleaned_data["frequency"]})
        if "email" in self.changed_data:
            self.user.email = self.cleaned_data["email"]
            self.user.save(update_fields=["email"])
            self.user.notices.unsent().update(retry_at=None, attempts=0, problem="")
            access_changed.send(User, user=self.user, what=f"Set their email address to {self.user.email or 'none'}")


class ForgottenForm(forms.Form):
    name = forms.CharField(label="Username or email address", max_length=254)


def email_settings(request: SignedInRequest) -> HttpResponse:
    form = EmailForm(request.user, request.POST or None)
    if not form.is_valid():
        return render(request, "notifications/email.html", {"form": form})
    form.save()
    messages.success(request, "Your email settings are saved.")
    return redirect("account")


@login_not_required
def forgotten_password(request: HttpRequest) -> HttpResponse:
    """It answers the same whether or not the account exists."""
    form = ForgottenForm(request.POST or None)
    if not (settings.SMTP and form.is_valid()):
        return render(request, "notifications/forgotten.html", {"form": form})
    outbox.request_reset(form.cleaned_data["name"])
    messages.success(
        request, "If that account has an email address, a link is on its way. If none comes, ask an admin."
    )
    return redirect("account_login")


def switches(request: HttpRequest) -> dict[str, Any]:
    """For every template."""
    return {"sends_mail": bool(settings.SMTP), "webhook_hosts": settings.WEBHOOK_HOSTS}
