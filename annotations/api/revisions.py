from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations import review, timelines
from annotations.api.base import PersonSerializer, ScopedView, StructList
from annotations.errors import Conflict, Refusal
from annotations.models import Case, Revision, Timeline
from annotations.segments import Segment, Span
from annotations.taxonomy.lookup import Taxonomy


class TimelineSerializer(serializers.ModelSerializer[Timeline]):
    class Meta:
        model = Timeline
        fields = ["id", "kind", "name"]


class RevisionSummarySerializer(serializers.ModelSerializer[Revision]):
    timeline = TimelineSerializer()
    author = PersonSerializer(allow_null=True)

    class Meta:
        model = Revision
        fields = ["id", "number", "timeline", "parent", "author", "created_at", "note"]


class ContentSerializer(serializers.Serializer[Any]):
    segments = StructList(
        Segment,
        help_text="Times are microseconds from the first frame of the part. Equal labels that meet at a join are one "
        "segment, unless the second has `split`.",
    )
    touched = StructList(Span, default=list, help_text="The spans that a person has set or confirmed.")


class RevisionSerializer(ContentSerializer, RevisionSummarySerializer):
    class Meta(RevisionSummarySerializer.Meta):
        fields = [*RevisionSummarySerializer.Meta.fields, "segments", "touched"]

    def to_representation(self, instance: Revision) -> dict[str, Any]:
        case = instance.timeline.case
        content = timelines.read(instance, case.layout(), Taxonomy(case.project))
        return {**RevisionSummarySerializer(instance).data, **ContentSerializer(content).data}


class EditSerializer(ContentSerializer):
    base = serializers.IntegerField(allow_null=True, help_text="The revision that was edited; null if there was none.")
    note = serializers.CharField(max_length=500, allow_blank=True, default="")


class ConflictSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField()
    current = RevisionSerializer()


def revision_of(case: Case, revision_id: int) -> Revision:
    if revision := timelines.history(case).filter(pk=revision_id).only("pk").first():
        return revision
    raise Refusal(f"Revision {revision_id} does not belong to this case.")


class RevisionList(ScopedView, generics.ListAPIView[Revision]):
    """The revisions of all a case's timelines, newest first."""

    queryset = Revision.objects.none()
    serializer_class = RevisionSummarySerializer
    pagination_class = None

    def get_queryset(self) -> Any:
        return timelines.history(self.case()).defer("segment_rows", "touched_rows").select_related("timeline", "author")

    @extend_schema(
        request=EditSerializer, responses={201: RevisionSerializer, 200: RevisionSerializer, 409: ConflictSerializer}
    )
    def post(self, request: Request, pk: int) -> Response:
        """Saves an edit. 409 means that `base` is stale.

        200 means that the edit equals the current revision, or the one that was under review, which is current again.
        """
        case, edit = self.case(), self.valid(EditSerializer)
        content = timelines.Content(edit["segments"], edit["touched"])
        base = None if edit["base"] is None else revision_of(case, edit["base"])
        try:
            with transaction.atomic():
                _, created = timelines.save_edit(case, self.user, content, base=base, note=edit["note"])
                is_new = created and not review.resume(case)
        except Conflict as conflict:
            reply = ConflictSerializer({"detail": str(conflict), "current": case.current_revision})
            return Response(reply.data, status.HTTP_409_CONFLICT)
        code = status.HTTP_201_CREATED if is_new else status.HTTP_200_OK
        return Response(RevisionSerializer(case.current_revision).data, code)


class RevisionDetail(ScopedView, generics.RetrieveAPIView[Revision]):
    """A revision with its segments."""

    model = Revision
    serializer_class = RevisionSerializer
