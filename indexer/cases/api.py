import re
from collections.abc import Mapping
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.api.projects import MemberView
from annotations.errors import Conflict
from annotations.models import Case, Role
from indexer.cases import dates, deletion, details, details_sheet, surgeons


class DayField(serializers.DateField):
    def validate_empty_values(self, data: Any) -> tuple[bool, Any]:
        return super().validate_empty_values(None if data == "" else data)  # as an empty date input is sent


@extend_schema_field(OpenApiTypes.BINARY)
class BinaryField(serializers.FileField):
    pass


class CommaSeparated(serializers.CharField):
    def to_representation(self, value: Any) -> str:
        return ", ".join(value)


class SurgeonAndDateSerializer(serializers.Serializer[details.Details]):
    surgeon = serializers.CharField(allow_blank=True, help_text="Empty if you may not see who operated.")
    operated_on = DayField(allow_null=True)


class DetailsSerializer(SurgeonAndDateSerializer):
    """A case field goes by its key, such as `field_3`, and its value is text. One that is not sent is left as it is."""

    tags = CommaSeparated(allow_blank=True, help_text="With commas between them.")

    def to_internal_value(self, data: Any) -> Any:
        built_in, text = super().to_internal_value(data), serializers.CharField(allow_blank=True, allow_null=True)
        assert isinstance(data, Mapping)
        return built_in | {key: text.run_validation(data[key]) or "" for key in data if re.fullmatch(r"field_\d+", key)}


class DetailsEditSerializer(DetailsSerializer):
    was = DetailsSerializer(required=False, help_text="As you last saw them. Others' changes since then are kept.")


class DetailsConflictSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField()
    current = SurgeonAndDateSerializer(help_text="Tags never conflict, so send them again with the same `was`.")


edit_schema = extend_schema(
    request=DetailsEditSerializer, responses={200: DetailsSerializer, 409: DetailsConflictSerializer}
)


def _shown(case: Case, built_in: type[SurgeonAndDateSerializer] = DetailsSerializer) -> dict[str, Any]:
    found = details.details_of(case)
    return {
        **built_in(found).data,
        **{each.key: found.fields.get(each.key, "") for each in case.project.case_fields.all()},
    }


class CaseDetails(ScopedView):
    @extend_schema(responses=DetailsSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """A case's surgeon, date, tags and fields."""
        return Response(_shown(self.case()))

    @edit_schema
    def put(self, request: Request, pk: int) -> Response:
        """Replaces them."""
        return self._edit(partial=False)

    @edit_schema
    def patch(self, request: Request, pk: int) -> Response:
        """Changes those that are given. 409 means that someone else has changed one of them since `was`."""
        return self._edit(partial=True)

    def _edit(self, *, partial: bool) -> Response:
        case, serializer = self.case(), DetailsEditSerializer(data=self.request.data, partial=partial)
        serializer.is_valid(raise_exception=True)
        typed = dict(serializer.validated_data)
        was = typed.pop("was", {})
        try:
            details.edit(case, typed, was)
        except Conflict as conflict:
            reply = {"detail": str(conflict), "current": _shown(case, SurgeonAndDateSerializer)}
            return Response(reply, status.HTTP_409_CONFLICT)
        return Response(_shown(case))


class NameSerializer(serializers.Serializer[Any]):
    private_name = serializers.BooleanField(help_text="Anyone but an admin sees the case by its number.")


class CaseName(ScopedView):
    @extend_schema(request=NameSerializer, responses=NameSerializer)
    def put(self, request: Request, pk: int) -> Response:
        """Says who sees a case's name. For admins."""
        case = self.case()
        case.project.require(self.user, Role.ADMIN)
        data = self.valid(NameSerializer)
        case.project.cases.filter(pk=pk).update(**data)
        return self.noted(Response(data), "only admins" if data["private_name"] else "every member")


class OperatesAsSerializer(serializers.Serializer[Any]):
    operates_as = serializers.CharField(allow_blank=True, max_length=100, help_text="A surgeon's name, or nothing.")


class OperatesAs(MemberView):
    @extend_schema(request=OperatesAsSerializer, responses=OperatesAsSerializer)
    def patch(self, request: Request, pk: int, user_id: int) -> Response:
        """Says which surgeon's name on the cases is this member's. For admins."""
        membership = self.membership()
        surgeons.tie(membership, details.tidy(self.valid(OperatesAsSerializer)["operates_as"]))
        note = f"{membership.user} operates as {membership.operates_as or 'nobody'}"
        return self.noted(Response(OperatesAsSerializer(membership).data), note)


class SheetSerializer(serializers.Serializer[Any]):
    file = BinaryField(help_text="CSV, TSV, Excel or OpenDocument.")
    date_order = serializers.ChoiceField(list(dates.ORDERS), allow_blank=True, default="")


class SheetOutcomeSerializer(serializers.Serializer[details_sheet.SheetReport]):
    changed = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    unmatched = serializers.ListField(child=serializers.CharField())
    ignored_columns = serializers.ListField(child=serializers.CharField())
    summary = serializers.CharField()


class ImportDetails(ScopedView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=SheetSerializer, responses=SheetOutcomeSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Takes cases' surgeons, dates, tags and fields from a spreadsheet. For admins."""
        project, data = self.project(Role.ADMIN), self.valid(SheetSerializer)
        outcome = details_sheet.import_sheet(project, data["file"].name, data["file"].read(), data["date_order"])
        note = ", ".join(outcome.changed_cases) or "no case changed"
        return self.noted(Response(SheetOutcomeSerializer(outcome).data), note)


class DeletionSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(write_only=True, help_text="The case's name, to show that it is the one meant.")
    keep_shared_exports = serializers.BooleanField(
        write_only=True,
        default=False,
        help_text="Original exports that hold other cases as well as this one.",
    )
    learned_from_by = serializers.ListField(child=serializers.CharField(), read_only=True)


class DeleteCase(ScopedView):
    @extend_schema(request=DeletionSerializer, responses=DeletionSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Deletes a case and all that was made from it, and names the models that learned from it. For admins."""
        case = self.case()
        case.project.require(self.user, Role.ADMIN)
        data = self.valid(DeletionSerializer)
        return Response({"learned_from_by": deletion.delete_case(case, self.user, data.pop("name"), **data)})
