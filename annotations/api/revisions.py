from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations import reading_work, review, timelines, viewer
from annotations.api.base import PersonSerializer, ScopedView, StructList
from annotations.errors import Conflict, Refusal
from annotations.models import Case, Revision, Timeline, User
from annotations.segments import Event, EventCheck, Segment, Span
from annotations.taxonomy.lookup import Taxonomy


class TimelineSerializer(serializers.ModelSerializer[Timeline]):
    class Meta:
        model = Timeline
        fields = ["id", "kind", "name"]


class RevisionSummarySerializer(serializers.ModelSerializer[Revision]):
    timeline = TimelineSerializer()
    author = PersonSerializer(allow_null=True)
    note = serializers.SerializerMethodField()

    class Meta:
        model = Revision
        fields = ["id", "number", "timeline", "parent", "author", "created_at", "note"]

    def get_note(self, revision: Revision) -> str:
        """Only admins are told the names of the files that were imported."""
        if viewer.sees_file_names(revision.timeline.case.project_id):
            return revision.note
        if revision.timeline.kind == Timeline.Kind.IMPORTED:
            return ""
        what, imported, _ = revision.note.partition(timelines.IMPORTED_FROM)
        return f"{what} were imported." if imported else what


class ContentSerializer(serializers.Serializer[Any]):
    segments = StructList(
        Segment,
        help_text="Times are microseconds from the first frame of the part. Equal labels that meet at a join are one "
        "segment, unless the second has `split`.",
    )
    touched = StructList(Span, default=list, help_text="The spans that a person has set or confirmed.")


class WholeContentSerializer(ContentSerializer):
    events = StructList(
        Event,
        required=False,
        help_text="A point ends where it starts. Ranges of one type that overlap are joined. An edit that leaves "
        "this out keeps the events of its `base`.",
    )
    event_checks = StructList(
        EventCheck,
        required=False,
        help_text="Where a person has looked for each type of event. For out of body, they overrule the detector. "
        "An edit that leaves this out keeps the checks of its `base`.",
    )


class RevisionSerializer(WholeContentSerializer, RevisionSummarySerializer):
    class Meta(RevisionSummarySerializer.Meta):
        fields = [*RevisionSummarySerializer.Meta.fields, "segments", "touched", "events", "event_checks"]

    def to_representation(self, instance: Revision) -> dict[str, Any]:
        case = instance.timeline.case
        content = timelines.read(instance, case.layout(), Taxonomy(case.project))
        return {
            **RevisionSummarySerializer(instance).data,
            **WholeContentSerializer(content).data,
        }


class EditSerializer(WholeContentSerializer):
    base = serializers.IntegerField(allow_null=True, help_text="The revision that was edited; null if there was none.")
    note = serializers.CharField(max_length=500, allow_blank=True, default="")


class ConflictSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField()
    current = RevisionSerializer()


def summaries(revisions: QuerySet[Revision]) -> QuerySet[Revision]:
    return revisions.defer(*Revision.CONTENT_FIELDS).select_related("timeline__case", "author")


def revision_of(case: Case, user: User, revision_id: int) -> Revision:
    if revision := summaries(timelines.history(case, user)).filter(pk=revision_id).first():
        return revision
    raise Refusal(f"Revision {revision_id} does not belong to this case.")


class RevisionList(ScopedView, generics.ListAPIView[Revision]):
    """The revisions of all a case's timelines, newest first. `history/` has them grouped and paged."""

    queryset = Revision.objects.none()
    serializer_class = RevisionSummarySerializer
    pagination_class = None

    def get_queryset(self) -> Any:
        return summaries(timelines.history(self.case(), self.user))

    @extend_schema(
        request=EditSerializer, responses={201: RevisionSerializer, 200: RevisionSerializer, 409: ConflictSerializer}
    )
    def post(self, request: Request, pk: int) -> Response:
        """Saves an edit. 409 means that `base` is stale.

        200 means that the edit equals the current revision, or the one that was under review, which is current again.
        A blind reader's edit goes into their private reading.
        """
        case, edit = self.case(), self.valid(EditSerializer)
        base = None if edit["base"] is None else revision_of(case, self.user, edit["base"])
        if "events" not in edit or "event_checks" not in edit:
            kept = timelines.read(base, case.layout(), Taxonomy(case.project))
            edit.setdefault("events", kept.events)
            edit.setdefault("event_checks", kept.event_checks)
        content = timelines.Content(edit["segments"], edit["touched"], edit["events"], edit["event_checks"])
        try:
            with transaction.atomic():
                is_new = review.save(case, self.user, content, base=base, note=edit["note"])
                saved = reading_work.shown_revision(case, self.user)
        except Conflict as conflict:
            reply = ConflictSerializer(
                {"detail": str(conflict), "current": reading_work.shown_revision(case, self.user)}
            )
            return Response(reply.data, status.HTTP_409_CONFLICT)
        code = status.HTTP_201_CREATED if is_new else status.HTTP_200_OK
        return Response(RevisionSerializer(saved).data, code)


class RevisionDetail(ScopedView, generics.RetrieveAPIView[Revision]):
    """A revision with its segments and events."""

    model = Revision
    serializer_class = RevisionSerializer
