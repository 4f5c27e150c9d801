"""The site's people and its log, for site admins."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.models import User
from annotations.projects import hand_over_link
from indexer.accounts import people

STANDINGS = {
    ("is_active", True): "is open",
    ("is_active", False): "is closed",
    ("is_superuser", True): "is a site admin",
    ("is_superuser", False): "is not a site admin",
}


class AccountSerializer(serializers.ModelSerializer[User]):
    class Meta:
        model = User
        fields = ["id", "username", "is_active", "is_superuser", "last_login"]
        read_only_fields = ["username", "last_login"]


class AccountView(ScopedView):
    queryset = User.objects.none()
    serializer_class = AccountSerializer
    lookup_url_kwarg = "user_id"

    def get_queryset(self) -> Any:
        self.user.require_site_admin()
        return User.objects.order_by("username")


class AccountList(AccountView, generics.ListAPIView[User]):
    """Every account. For site admins."""


class AccountDetail(AccountView):
    def patch(self, request: Request, user_id: int) -> Response:
        """Closes or reopens an account, or makes its owner a site admin. For site admins."""
        user, standing = self.get_object(), self.valid(AccountSerializer)
        people.change_standing(self.user, user, **standing)
        note = ", ".join(f"{user} {STANDINGS[change]}" for change in standing.items())
        return self.noted(Response(AccountSerializer(user).data), note)


class ResetSerializer(serializers.Serializer[Any]):
    username = serializers.CharField()
    link = serializers.URLField(help_text="Where its owner sets a new password. Works once, for three days.")
    advice = serializers.CharField(help_text="Whether the link is being emailed.")


class ResetOptions(serializers.Serializer[Any]):
    # Not by default: whoever has broken into an account may have changed its address.
    by_email = serializers.BooleanField(default=False, help_text="Also send the link to the account's address.")


class ResetAccess(AccountView):
    @extend_schema(request=ResetOptions, responses=ResetSerializer)
    def post(self, request: Request, user_id: int) -> Response:
        """Removes an account's password, sessions, tokens, second factor and linked logins. For site admins."""
        user, options = self.get_object(), self.valid(ResetOptions)
        link = request.build_absolute_uri(people.reset_access(user))
        reply = {"username": user.username, "link": link, "advice": hand_over_link(user, **options)}
        return self.noted(Response(reply), user.username)
