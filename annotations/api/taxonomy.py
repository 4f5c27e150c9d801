"""Adding many labels, their order, and their definitions."""

from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.generics import get_object_or_404
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.api.labels import LabelSerializer, serialize_labels
from annotations.errors import Conflict, Refusal
from annotations.formats.taxonomies import reading
from annotations.models import Project, Role
from annotations.taxonomy import adding, definitions, editing
from annotations.taxonomy.built_in import BUILT_IN, BUILT_IN_NAMES
from annotations.taxonomy.lookup import Taxonomy

NAME = "A label, or a phase or task, with the levels joined with dots."


def _labels(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.ListField(child=serializers.CharField()), help_text=help_text)


class SourceSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(
        required=False,
        allow_blank=True,
        trim_whitespace=False,
        max_length=reading.MAX_BYTES,
        help_text="A list, a table or a Label Studio config.",
    )
    file = serializers.FileField(required=False, help_text="The same, or a workbook.")
    project = serializers.IntegerField(required=False, help_text="A project of yours to copy from.")
    built_in = serializers.ChoiceField(BUILT_IN_NAMES, required=False)
    dry_run = serializers.BooleanField(default=False, help_text="Only say what would be added.")


class AddedSerializer(serializers.Serializer[Any]):
    added = _labels("The new labels.")
    present = _labels("Those that the project had already.")
    defined = _labels("Those that gained a definition or a rule.")
    event_types = serializers.ListField(child=serializers.CharField(), help_text="The new event types.")
    notes = serializers.ListField(child=serializers.CharField())


class ImportLabels(ScopedView):
    parser_classes = [JSONParser, MultiPartParser]

    @extend_schema(request=SourceSerializer, responses=AddedSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Adds the labels of one source that the project lacks, with their definitions. For admins."""
        project, data = self.project(Role.ADMIN), self.valid(SourceSerializer)
        dry_run = data.pop("dry_run")
        offer, source = self._offer({name: value for name, value in data.items() if value})
        outcome = adding.add(project, offer, dry_run=dry_run)
        note = f"only previewed those of {source}" if dry_run else f"{len(outcome.added)} new, from {source}"
        return self.noted(Response(asdict(outcome)), note)

    def _offer(self, given: dict[str, Any]) -> tuple[adding.Offer, str]:
        match list(given.items()):
            case [("text", text)]:
                return reading.read_text(text), "a list"
            case [("file", file)]:
                return reading.read_file(file.read(reading.MAX_BYTES + 1)), "a file"
            case [("project", pk)]:
                other = get_object_or_404(Project.objects.visible_to(self.user), pk=pk)
                return adding.Offer.of_project(other), f"project {other.pk}"
            case [("built_in", name)]:
                return adding.Offer.of_built_in(name), BUILT_IN[name].title
        raise Refusal("Give one source of labels: a list, a file, another project or a built-in taxonomy.")


class MoveLabelSerializer(serializers.Serializer[Any]):
    path = serializers.CharField(help_text=NAME)
    beside = serializers.CharField(help_text="Another under the same parent.")
    side = serializers.ChoiceField(["before", "after"])


class MoveLabel(ScopedView):
    pagination_class = None

    @extend_schema(request=MoveLabelSerializer, responses=LabelSerializer(many=True))
    def post(self, request: Request, pk: int) -> Response:
        """Changes the order in which labels are listed. Colours, models and revisions stay as they are. For admins."""
        project, data = self.project(Role.ADMIN), self.valid(MoveLabelSerializer)
        editing.reorder(project, data["path"], data["beside"], after=data["side"] == "after")
        return self.noted(Response(serialize_labels(Taxonomy(project))), "{path} {side} {beside}".format(**data))


class TextsSerializer(serializers.Serializer[Any]):
    meaning = serializers.CharField(required=False, allow_blank=True)
    starts = serializers.CharField(required=False, allow_blank=True, help_text="The rule for where it starts.")
    ends = serializers.CharField(required=False, allow_blank=True)


class ExampleSerializer(serializers.Serializer[Any]):
    case = serializers.IntegerField()
    start_us = serializers.IntegerField(help_text="In case time.")
    end_us = serializers.IntegerField()


class DefinitionSerializer(TextsSerializer):
    path = serializers.ListField(child=serializers.CharField())
    example = ExampleSerializer(allow_null=True, help_text="Null while its case is being read blind.")


class DefinitionChangeSerializer(TextsSerializer):
    path = serializers.CharField(help_text=NAME)
    was = TextsSerializer(required=False, help_text="The texts that you mean to replace. 409 if one has changed since.")
    remove_example = serializers.BooleanField(default=False)


class Definitions(ScopedView):
    pagination_class = None

    @extend_schema(responses=DefinitionSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The definitions, rules and examples of the project's labels, phases and tasks."""
        return Response([asdict(each) for each in definitions.shown(Taxonomy(self.project())).values()])

    @extend_schema(request=DefinitionChangeSerializer, responses=DefinitionSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """Changes one definition. For admins."""
        project, texts = self.project(Role.ADMIN), self.valid(DefinitionChangeSerializer)
        name, seen, remove_example = texts.pop("path"), texts.pop("was", {}), texts.pop("remove_example")
        try:
            editing.define(project, name, texts, seen, remove_example=remove_example)
        except Conflict as conflict:
            return Response({"detail": str(conflict), "current": _shown(project, name)}, status.HTTP_409_CONFLICT)
        return self.noted(Response(_shown(project, name)), name)


def _shown(project: Project, name: str) -> dict[str, Any]:
    return asdict(editing.definition_named(Taxonomy(project), name))
