"""What every API view shares."""

import logging
from typing import Any, TypeVar

import msgspec
from django.core.exceptions import ObjectDoesNotExist
from django.db import Error as DatabaseError
from django.http import HttpResponse
from drf_spectacular.extensions import OpenApiSerializerFieldExtension
from rest_framework import exceptions, pagination, serializers, status
from rest_framework.generics import GenericAPIView, get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.settings import api_settings
from rest_framework.views import exception_handler

from annotations.models import Case, Project, Role, User
from annotations.problems import explain

logger = logging.getLogger(__name__)

MAX_SEGMENTS = 100_000

ResponseT = TypeVar("ResponseT", bound=HttpResponse)


class Pages(pagination.LimitOffsetPagination):
    default_limit = 100
    max_limit = 1000


class ScopedView(GenericAPIView[Any]):
    """Finds rows only among those that the user may see. Anything else is 404, as if it did not exist."""

    model: Any
    pagination_class: type[pagination.BasePagination] | None = Pages

    @property
    def user(self) -> User:
        assert isinstance(self.request.user, User)  # the API is closed to anonymous users
        return self.request.user

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        """A page names the user that it was opened for, so that it never acts as whoever signs in next."""
        super().initial(request, *args, **kwargs)
        if request.headers.get("X-Scopeline-User", str(self.user.pk)) != str(self.user.pk):
            raise exceptions.AuthenticationFailed("Someone else has signed in since this page was opened. Reload it.")

    def get_queryset(self) -> Any:
        return self.model.objects.visible_to(self.request.user)

    def valid(self, serializer_class: type[serializers.Serializer[Any]], data: Any = None) -> dict[str, Any]:
        serializer = serializer_class(data=self.request.data if data is None else data)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def noted(self, response: ResponseT, note: str) -> ResponseT:
        """Adds to the log's entry what the address alone does not say."""
        response.audit_note = note  # type: ignore[attr-defined]
        return response

    def project(self, role: Role | None = None) -> Project:
        """The project in the URL."""
        project: Project = get_object_or_404(Project.objects.visible_to(self.user), pk=self.kwargs["pk"])
        if role:
            project.require(self.user, role)
        return project

    def case(self) -> Case:
        """The case in the URL."""
        return get_object_or_404(Case.objects.visible_to(self.user).select_related("project"), pk=self.kwargs["pk"])


class StructList(serializers.Field[Any, Any, Any, Any]):
    """A long list of structs. msgspec checks thousands in the time that nested serializers take for dozens."""

    def __init__(self, struct: type[msgspec.Struct], **options: Any) -> None:
        super().__init__(**options)
        self.struct = struct

    def to_representation(self, value: Any) -> Any:
        return msgspec.to_builtins(value)

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, list) and len(data) > MAX_SEGMENTS:
            raise serializers.ValidationError(f"At most {MAX_SEGMENTS:,} are allowed.")
        try:
            return msgspec.convert(data, list[self.struct])  # type: ignore[name-defined]
        except msgspec.ValidationError as error:
            raise serializers.ValidationError(str(error)) from error


class StructListSchema(OpenApiSerializerFieldExtension):  # type: ignore[no-untyped-call]
    target_class = StructList

    def map_serializer_field(self, auto_schema: Any, direction: Any) -> dict[str, Any]:
        _, components = msgspec.json.schema_components([self.target.struct])
        return {"type": "array", "items": components[self.target.struct.__name__]}


class PersonSerializer(serializers.ModelSerializer[User]):
    name = serializers.CharField(read_only=True)

    class Meta:
        model = User
        fields = ["id", "name"]


def explain_error(error: Exception, context: dict[str, Any]) -> Response | None:
    """Gives every error a `detail` that can be shown to a person."""
    if problem := explain(error):
        if isinstance(error, DatabaseError | OSError | ObjectDoesNotExist):
            logger.warning("%s answered %d.", type(context["view"]).__name__, problem.status, exc_info=error)
        return Response({"detail": problem.detail}, problem.status)
    if isinstance(error, exceptions.ValidationError):
        fields = serializers.as_serializer_error(error)
        return Response({"detail": describe_problems(fields), "fields": fields}, status.HTTP_400_BAD_REQUEST)
    response = exception_handler(error, context)
    if response and isinstance(error, exceptions.NotAuthenticated):
        response.data = {"detail": "You are not signed in. Sign in, or send an API token."}
    return response


def describe_problems(by_field: dict[Any, Any]) -> str:
    return " ".join(
        _flatten(problems) if name == api_settings.NON_FIELD_ERRORS_KEY else f"{name}: {_flatten(problems)}"
        for name, problems in by_field.items()
    )


def _flatten(problems: Any) -> str:
    if isinstance(problems, dict):
        problems = list(problems.values())
    return " ".join(map(_flatten, problems)) if isinstance(problems, list) else str(problems)
