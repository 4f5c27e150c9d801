from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.models import Sum
from drf_spectacular.utils import extend_schema, extend_schema_view
from msgspec import UNSET
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations import reading_work, review
from annotations.api.base import PersonSerializer, ScopedView
from annotations.api.revisions import revision_of
from annotations.models import Case, Reading, ReviewEvent, Revision, Status, User


class ReviewEventSerializer(serializers.ModelSerializer[ReviewEvent]):
    user = PersonSerializer()
    revision_number = serializers.IntegerField(source="revision.number")

    class Meta:
        model = ReviewEvent
        fields = ["kind", "user", "revision", "revision_number", "note", "created_at"]


class AbilitiesSerializer(serializers.Serializer[review.Abilities]):
    edit = serializers.BooleanField()
    assign = serializers.BooleanField()
    submit = serializers.BooleanField()
    approve = serializers.BooleanField()
    send_back = serializers.BooleanField()


class ReadingSerializer(serializers.ModelSerializer[Reading]):
    reader = PersonSerializer()
    revision = serializers.SerializerMethodField(help_text="Null until both readings are in.")
    note = serializers.SerializerMethodField(help_text="Empty until both readings are in.")

    class Meta:
        model = Reading
        fields = ["reader", "with_prelabel", "finished_at", "revision", "note"]

    def get_revision(self, reading: Reading) -> int | None:
        return None if reading.timeline.private_to_id else reading.revision_id

    def get_note(self, reading: Reading) -> str:
        return "" if reading.timeline.private_to_id else reading.note


class ReviewSerializer(serializers.Serializer[Any]):
    status = serializers.ChoiceField(Status.choices)
    status_label = serializers.CharField()
    revision = serializers.IntegerField(allow_null=True)
    assignee = PersonSerializer(allow_null=True)
    readings = ReadingSerializer(many=True, help_text="Two for a case that is or was read blind.")
    required_approvals = serializers.IntegerField()
    approvals = ReviewEventSerializer(many=True, help_text="Those that count for the current revision.")
    events = ReviewEventSerializer(many=True)
    replacements = serializers.IntegerField(help_text="How often a part has been given another video.")
    can = AbilitiesSerializer()
    editing_seconds = serializers.IntegerField()


def review_state(case: Case, user: User) -> dict[str, Any]:
    events = case.review_events.select_related("user", "revision").defer(
        *(f"revision__{field}" for field in Revision.CONTENT_FIELDS)
    )
    reading = reading_work.own(case, user)
    return {
        "status": case.status,
        "status_label": case.get_status_display(),
        "revision": (reading and reading.revision_id) or case.current_revision_id,
        "assignee": case.assignee,
        "readings": reading_work.standing(case).select_related("reader", "timeline"),
        "required_approvals": case.project.required_approvals,
        "approvals": events.filter(pk__in=review.approvals(case)),
        "events": events,
        "replacements": review.replacements(case),
        "can": review.abilities(case, user),
        "editing_seconds": case.editing_times.aggregate(total=Sum("seconds", default=0))["total"],
    }


class ReviewView(ScopedView):
    def reply(self, case: Case) -> Response:
        return Response(ReviewSerializer(review_state(case, self.user)).data)


class ReviewDetail(ReviewView):
    @extend_schema(responses=ReviewSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Where a case stands in review, and what you may do next."""
        return self.reply(self.case())


class AssignmentSerializer(serializers.Serializer[Any]):
    user = serializers.PrimaryKeyRelatedField(queryset=User.objects.all(), allow_null=True)
    previous = serializers.PrimaryKeyRelatedField(
        queryset=User.objects.all(),
        allow_null=True,
        required=False,
        help_text="The assignee that you saw. 409 if that has changed.",
    )


class Assign(ReviewView):
    @extend_schema(request=AssignmentSerializer, responses=ReviewSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Puts a case in a member's queue. For admins and surgeons."""
        case, data = self.case(), self.valid(AssignmentSerializer)
        review.assign(case, self.user, data["user"], data.get("previous", UNSET))
        return self.noted(self.reply(case), f"to {case.assignee or 'nobody'}")


class DecisionSerializer(serializers.Serializer[Any]):
    revision = serializers.IntegerField(help_text="The revision that you looked at. 409 if it is no longer current.")
    note = serializers.CharField(max_length=10_000, allow_blank=True, default="")
    events_seen = serializers.IntegerField(
        min_value=0,
        required=False,
        help_text="How many `events` the review had when you looked. 409 if a later one bears on your decision. "
        "Without it, you cannot approve a revision that another surgeon has just sent back.",
    )
    replacements_seen = serializers.IntegerField(
        min_value=0, required=False, help_text="The review's `replacements` when you watched. 409 if that has changed."
    )


@extend_schema_view(post=extend_schema(request=DecisionSerializer, responses=ReviewSerializer))
class Decide(ReviewView):
    """Moves a case on in review. Any member submits, a blind reader in private; surgeons approve and send back."""

    decision: Callable[..., None] | None = None

    def post(self, request: Request, pk: int) -> Response:
        assert self.decision
        case, data = self.case(), self.valid(DecisionSerializer)
        with transaction.atomic():
            review.lock_at_videos(case, data.get("replacements_seen"))
            revision = revision_of(case, self.user, data["revision"])
            self.decision(case, self.user, revision, data["note"], data.get("events_seen"))
        return self.reply(case)


class EditingTimeSerializer(serializers.Serializer[Any]):
    seconds = serializers.IntegerField(min_value=1, max_value=300)


class RecordEditingTime(ScopedView):
    @extend_schema(request=EditingTimeSerializer, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Adds to the time that you have been active on a case."""
        review.record_editing_time(self.case(), self.user, self.valid(EditingTimeSerializer)["seconds"])
        return Response(status=status.HTTP_204_NO_CONTENT)
