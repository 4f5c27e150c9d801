from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.models import Label, Role
from annotations.taxonomy import editing
from annotations.taxonomy.lookup import Taxonomy


class LabelSerializer(serializers.ModelSerializer[Label]):
    path = serializers.ListField(child=serializers.CharField(), read_only=True)
    colours = serializers.SerializerMethodField(help_text="One for each level of the label.")

    class Meta:
        model = Label
        fields = ["id", "path", "colour", "colours", "out_of_body", "adverse_event", "idle"]

    def get_colours(self, label: Label) -> list[str]:
        taxonomy: Taxonomy = self.context["taxonomy"]
        return taxonomy.colours[label.pk]


class NewLabelSerializer(serializers.Serializer[Any]):
    path = serializers.CharField(help_text="The levels, joined with dots.")


class RenameSerializer(serializers.Serializer[Any]):
    old = serializers.CharField(help_text="A label, or the start of several, with the levels joined with dots.")
    new = serializers.CharField()
    merge = serializers.BooleanField(default=False, help_text="Allow merging into labels that exist. Cannot be undone.")


def serialize_labels(taxonomy: Taxonomy) -> Any:
    return LabelSerializer(taxonomy.ordered, many=True, context={"taxonomy": taxonomy}).data


def _serialize(label: Label) -> Any:
    return LabelSerializer(label, context={"taxonomy": Taxonomy(label.project)}).data


def _describe(setting: tuple[str, str | bool]) -> str:
    name, value = setting
    if isinstance(value, bool):
        return f"{'flagged' if value else 'not flagged'} {name.replace('_', ' ')}"
    return f"{name} {value or 'reset'}"


class LabelList(ScopedView):
    pagination_class = None

    @extend_schema(responses=LabelSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The project's labels, in the order in which they are shown."""
        return Response(serialize_labels(Taxonomy(self.project())))

    @extend_schema(request=NewLabelSerializer, responses={201: LabelSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Adds a label. For admins."""
        label = editing.add_label(self.project(Role.ADMIN), self.valid(NewLabelSerializer)["path"])
        return self.noted(Response(_serialize(label), status.HTTP_201_CREATED), str(label))


class LabelRename(ScopedView):
    pagination_class = None

    @extend_schema(request=RenameSerializer, responses=LabelSerializer(many=True))
    def post(self, request: Request, pk: int) -> Response:
        """Renames or merges labels. Old exports still import and existing models still work. For admins."""
        project, data = self.project(Role.ADMIN), self.valid(RenameSerializer)
        editing.rename(project, **data)
        note = f"{data['old']} to {data['new']}{', merging' if data['merge'] else ''}"
        return self.noted(Response(serialize_labels(Taxonomy(project))), note)


class LabelDetail(ScopedView):
    model = Label
    serializer_class = LabelSerializer

    def patch(self, request: Request, pk: int) -> Response:
        """Changes a label's colour or flags. 409 means that it has been merged into another. For admins."""
        label = self.get_object()
        label.project.require(self.user, Role.ADMIN)
        serializer = LabelSerializer(data=request.data, partial=True)
        serializer.is_valid(raise_exception=True)
        fields = serializer.validated_data
        editing.change_label(label, **fields)
        return self.noted(Response(_serialize(label)), ", ".join(map(_describe, fields.items())))
