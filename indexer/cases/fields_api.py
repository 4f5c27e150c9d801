from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.errors import Conflict
from annotations.models import CaseField, Role
from indexer.cases import fields
from indexer.cases.api import CommaSeparated


class ChoicesField(CommaSeparated):
    def to_internal_value(self, data: Any) -> Any:
        return fields.split_choices(super().to_internal_value(data))

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return super().run_validation(data) or []


class CaseFieldSerializer(serializers.ModelSerializer[CaseField]):
    key = serializers.CharField(read_only=True, help_text="Its name in a case's details, and in filters.")
    choices = ChoicesField(allow_blank=True, required=False, help_text="With commas between them.")
    lowest = serializers.IntegerField(min_value=0, max_value=100, required=False, help_text="Of a rating.")
    highest = serializers.IntegerField(min_value=1, max_value=100, required=False, help_text="Of a rating.")
    filled_in = serializers.IntegerField(source="values.count", read_only=True, help_text="For how many cases.")

    class Meta:
        model = CaseField
        fields = ["id", "key", "name", "kind", "choices", "lowest", "highest", "filled_in"]


class CaseFieldEditSerializer(CaseFieldSerializer):
    was = CaseFieldSerializer(required=False, write_only=True, help_text="As you last saw it. 409 if that has changed.")

    class Meta(CaseFieldSerializer.Meta):
        fields = [*CaseFieldSerializer.Meta.fields, "was"]


class FieldList(ScopedView, generics.ListAPIView[CaseField]):
    """A project's case fields."""

    queryset = CaseField.objects.none()
    serializer_class = CaseFieldSerializer
    pagination_class = None

    def get_queryset(self) -> Any:
        return self.project().case_fields.all()

    @extend_schema(responses={201: CaseFieldSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Adds one. For admins."""
        field = fields.add(self.project(Role.ADMIN), **self.valid(CaseFieldSerializer))
        return self.noted(Response(CaseFieldSerializer(field).data, status.HTTP_201_CREATED), field.name)


class FieldView(ScopedView):
    def field(self) -> CaseField:
        own = self.project(Role.ADMIN).case_fields
        return generics.get_object_or_404(own, pk=self.kwargs["field_id"])


class FieldDeletionSerializer(serializers.Serializer[Any]):
    filled_in = serializers.IntegerField(default=0, help_text="How many values you mean to lose. 409 if it has more.")


class FieldDetail(FieldView):
    @extend_schema(request=CaseFieldEditSerializer, responses=CaseFieldSerializer)
    def patch(self, request: Request, pk: int, field_id: int) -> Response:
        """Changes a field's name, choices or range. A value that is in use cannot be dropped. For admins."""
        field, serializer = self.field(), CaseFieldEditSerializer(data=request.data, partial=True)
        serializer.is_valid(raise_exception=True)
        name, was = field.name, serializer.validated_data.pop("was", {})
        try:
            fields.change(field, serializer.validated_data, was)
        except Conflict as conflict:
            reply = {"detail": str(conflict), "current": CaseFieldSerializer(field).data}
            return Response(reply, status.HTTP_409_CONFLICT)
        return self.noted(Response(CaseFieldSerializer(field).data), ", now ".join(dict.fromkeys([name, field.name])))

    @extend_schema(parameters=[FieldDeletionSerializer], responses={204: None})
    def delete(self, request: Request, pk: int, field_id: int) -> Response:
        """Deletes a field with its values. For admins."""
        field = self.field()
        fields.delete(field, self.valid(FieldDeletionSerializer, request.query_params)["filled_in"])
        return self.noted(Response(status=status.HTTP_204_NO_CONTENT), field.name)


class ChoiceRenamingSerializer(serializers.Serializer[Any]):
    old = serializers.CharField()
    new = serializers.CharField()
    merge = serializers.BooleanField(default=False, help_text="Allows a name that is another choice's.")


class RenameChoice(FieldView):
    @extend_schema(request=ChoiceRenamingSerializer, responses=CaseFieldSerializer)
    def post(self, request: Request, pk: int, field_id: int) -> Response:
        """Renames a choice, in every case that has it. For admins."""
        field, data = self.field(), self.valid(ChoiceRenamingSerializer)
        fields.rename_choice(field, **data)
        return self.noted(Response(CaseFieldSerializer(field).data), f"{field}, from {data['old']} to {data['new']}")
