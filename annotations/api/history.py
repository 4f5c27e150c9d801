from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from annotations import sittings, timelines
from annotations.api.base import ScopedView
from annotations.api.revisions import RevisionSummarySerializer, summaries


class HistoryOptions(serializers.Serializer[Any]):
    sitting = serializers.IntegerField(
        required=False, help_text="The id of any of a sitting's revisions. Lists its saves one by one."
    )


class SittingSerializer(serializers.Serializer[Any]):
    revision = RevisionSummarySerializer(help_text="Its last save.")
    saves = serializers.IntegerField()
    first = serializers.IntegerField(help_text="The id of its first save.")
    base = serializers.IntegerField(allow_null=True, help_text="The revision that it started from.")
    started_at = serializers.DateTimeField()


class History(ScopedView):
    @extend_schema(parameters=[HistoryOptions], responses=SittingSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """A case's revisions, newest first, with the saves that one person made in one sitting as one entry."""
        case, asked = self.case(), self.valid(HistoryOptions, request.query_params)
        history = timelines.history(case, self.user)
        found = sittings.of(case, history)
        if "sitting" in asked:
            found = _one_by_one(found, asked["sitting"])
        page: list[sittings.Sitting] = self.paginate_queryset(found)  # type: ignore[assignment]
        revisions = summaries(history).in_bulk([sitting.saves[-1].pk for sitting in page])
        entries = [
            {
                "revision": revisions[saves[-1].pk],
                "saves": len(saves),
                "first": saves[0].pk,
                "base": saves[0].parent_id,
                "started_at": saves[0].created_at,
            }
            for saves in (sitting.saves for sitting in page)
        ]
        return self.get_paginated_response(SittingSerializer(entries, many=True).data)


def _one_by_one(found: list[sittings.Sitting], revision_id: int) -> list[sittings.Sitting]:
    for sitting in found:
        if any(save.pk == revision_id for save in sitting.saves):
            return [sittings.Sitting([save]) for save in reversed(sitting.saves)]
    raise NotFound("This case has no such revision.")
