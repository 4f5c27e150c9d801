"""The case list, and what can be done to many cases at once."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations import dealing, exports
from annotations.api.base import ScopedView
from annotations.api.cases import SOURCE_EXPORT_IDS, CaseSerializer, ExportOptions, ExportView
from annotations.errors import Refusal
from annotations.models import Case, Project, Role, Status, User
from indexer.cases import bulk, listing
from indexer.cases.api import DetailsSerializer
from indexer.library.filters import MAX_ID

MAX_EXPORTED = 100_000


class FoundCases(ScopedView, generics.ListAPIView[Case]):
    queryset = Case.objects.none()

    def get_queryset(self) -> Any:
        return listing.find(self.project(), **self.valid(listing.ListOptions, self.request.query_params))


@extend_schema(parameters=[listing.ListOptions])
class CaseList(FoundCases):
    """A project's cases."""

    serializer_class = CaseSerializer

    def get_queryset(self) -> Any:
        return super().get_queryset().select_related("assignee").prefetch_related("parts", SOURCE_EXPORT_IDS)


class SeenCaseSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(min_value=1, max_value=MAX_ID)
    status = serializers.ChoiceField(Status.choices, required=False, help_text="If it has changed, it is not deleted.")
    assignee = serializers.IntegerField(
        source="assignee_id", allow_null=True, required=False, help_text="If it has changed, it is not assigned."
    )


@extend_schema(parameters=[listing.ListOptions])
class Selection(FoundCases):
    """Every case that matches, in the form that the actions on many cases take."""

    serializer_class = SeenCaseSerializer
    pagination_class = None

    def get_queryset(self) -> Any:
        return super().get_queryset().values("id", "status", "assignee_id")


class ChosenCasesSerializer(serializers.Serializer[Any]):
    cases = serializers.ListField(child=SeenCaseSerializer(), allow_empty=False, max_length=bulk.MAX_CASES)


class CaseOutcomeSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    done = serializers.BooleanField()
    note = serializers.CharField(help_text="Why it was not done, or something to know.")
    now = SeenCaseSerializer(allow_null=True, help_text="Null if the case is gone.")


OUTCOMES = CaseOutcomeSerializer(many=True)


class BulkView(ScopedView):
    pagination_class = None

    def apply(self, project: Project, cases: list[bulk.Seen], action: bulk.Action, what: str = "") -> Response:
        outcomes = bulk.run(project, cases, action)
        # Only admins read the log, and they look for a case by its true name.
        done = ", ".join(each.now.name for each in outcomes if each.done and each.now) or "no case"
        return self.noted(Response(CaseOutcomeSerializer(outcomes, many=True).data), f"{done} {what}".strip())


class AssignManySerializer(ChosenCasesSerializer):
    user = serializers.PrimaryKeyRelatedField(queryset=User.objects.all(), allow_null=True)


class AssignMany(BulkView):
    @extend_schema(request=AssignManySerializer, responses=OUTCOMES)
    def post(self, request: Request, pk: int) -> Response:
        """Assigns cases to one member, or to nobody. For admins and surgeons."""
        bulk.require_assigner(project := self.project(), self.user)
        data = self.valid(AssignManySerializer)
        return self.apply(
            project, data["cases"], bulk.assign(self.user, data["user"]), f"to {data['user'] or 'nobody'}"
        )


class DealMany(BulkView):
    @extend_schema(request=ChosenCasesSerializer, responses=OUTCOMES)
    def post(self, request: Request, pk: int) -> Response:
        """Deals out, in turn, those that nobody has. For admins and surgeons."""
        bulk.require_assigner(project := self.project(), self.user)
        return self.apply(project, self.valid(ChosenCasesSerializer)["cases"], bulk.deal(project, self.user), "in turn")


class ReadManyBlind(BulkView):
    @extend_schema(request=ChosenCasesSerializer, responses=OUTCOMES)
    def post(self, request: Request, pk: int) -> Response:
        """Gives each to the two least busy annotators, to read blind. For admins and surgeons."""
        bulk.require_assigner(project := self.project(), self.user)
        cases = self.valid(ChosenCasesSerializer)["cases"]
        return self.apply(project, cases, bulk.read_blind(self.user), "to be read blind")


class TagManySerializer(ChosenCasesSerializer):
    add = serializers.CharField(allow_blank=True, default="", help_text="With commas between them.")
    remove = serializers.CharField(allow_blank=True, default="")


class TagMany(BulkView):
    @extend_schema(request=TagManySerializer, responses=OUTCOMES)
    def post(self, request: Request, pk: int) -> Response:
        """Adds and removes tags, and leaves the others."""
        project, data = self.project(), self.valid(TagManySerializer)
        if not (changes := [f"{name}: {data[name]}" for name in ("add", "remove") if data[name]]):
            raise Refusal("Give a tag.")
        return self.apply(project, data["cases"], bulk.retag(data["add"], data["remove"]), f"({'; '.join(changes)})")


class EditManySerializer(ChosenCasesSerializer, DetailsSerializer):
    pass


class EditMany(BulkView):
    @extend_schema(request=EditManySerializer, responses=OUTCOMES)
    def patch(self, request: Request, pk: int) -> Response:
        """Gives cases the same value for each detail or case field that is sent."""
        project, serializer = self.project(), DetailsSerializer(data=request.data, partial=True)
        cases = self.valid(ChosenCasesSerializer)["cases"]
        serializer.is_valid(raise_exception=True)
        return self.apply(project, cases, bulk.edit_details(serializer.validated_data))


class PrelabelMany(BulkView):
    @extend_schema(request=ChosenCasesSerializer, responses=OUTCOMES)
    def post(self, request: Request, pk: int) -> Response:
        """Queues a pre-label for those that no person has labelled."""
        project = self.project()
        return self.apply(project, self.valid(ChosenCasesSerializer)["cases"], bulk.prelabel(project, self.user))


class DeleteManySerializer(ChosenCasesSerializer):
    confirm = serializers.CharField(help_text="The word “delete”.")
    keep_shared_exports = serializers.BooleanField(default=False, help_text="As for one case.")


class DeleteMany(BulkView):
    @extend_schema(request=DeleteManySerializer, responses=OUTCOMES)
    def post(self, request: Request, pk: int) -> Response:
        """Deletes cases and all that was made from them. For admins."""
        project, data = self.project(Role.ADMIN), self.valid(DeleteManySerializer)
        if data["confirm"].casefold() != "delete":
            raise Refusal("To delete these cases, type the word “delete”.")
        return self.apply(
            project, data["cases"], bulk.delete(self.user, keep_shared_exports=data["keep_shared_exports"])
        )


class ExportManySerializer(ExportOptions):
    format = serializers.ChoiceField([name for name, each in exports.FORMATS.items() if not each.holds_one_case])
    cases = serializers.ListField(child=serializers.IntegerField(), allow_empty=False, max_length=MAX_EXPORTED)


class ExportMany(ExportView):
    @extend_schema(request=ExportManySerializer, responses={(200, "*/*"): OpenApiTypes.BINARY})
    def post(self, request: Request, pk: int) -> HttpResponse:
        """The timelines of these cases as one file. Those that have no such timeline are left out."""
        project, data = self.project(), self.valid(ExportManySerializer)
        wanted, kind = set(data.pop("cases")), data.pop("format")
        if not (names := [case.name for case in exports.chosen_cases(project, []) if case.pk in wanted]):
            raise Refusal("These cases have been deleted.")
        response = self.download(f"{project} (selected cases)", project, names, kind, skips_missing=True, **data)
        return self.noted(response, ", ".join(names) + ", with case details" * data["details"])


class TurnSerializer(serializers.Serializer[Any]):
    takes_turns = serializers.BooleanField()


class Turns(ScopedView):
    @extend_schema(request=TurnSerializer, responses=TurnSerializer)
    def patch(self, request: Request, pk: int, user_id: int) -> Response:
        """Says whether a member is dealt new cases in turn. For admins."""
        project, data = self.project(Role.ADMIN), self.valid(TurnSerializer)
        person = dealing.set_turn(project, user_id, **data)
        return self.noted(Response(data), f"{person} {'is' if data['takes_turns'] else 'is not'} dealt cases")
