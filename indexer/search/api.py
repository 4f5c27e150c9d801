from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.models import Case
from indexer.library.filters import StretchOptions
from indexer.library.index import Library
from indexer.library.serializers import CardSerializer
from indexer.search import similarity
from indexer.search.matching import Results
from indexer.search.options import Query, SearchOptions


@extend_schema(parameters=[SearchOptions])
class Search(ScopedView, generics.ListAPIView[Any]):
    """Stretches and events of a project's current timelines, in the order of case names and then of time."""

    queryset = Case.objects.none()
    serializer_class = CardSerializer

    def get_queryset(self) -> Any:
        project = self.project()
        return Results(Library(project), Query(**self.valid(SearchOptions, self.request.query_params)))


class MoreLikeThis(ScopedView):
    pagination_class = None

    @extend_schema(parameters=[StretchOptions], responses=CardSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Moments in other cases that look like this stretch, the most similar first."""
        case, stretch = self.case(), self.valid(StretchOptions, request.query_params)
        return Response(
            CardSerializer(similarity.more_like(case, stretch["start"], stretch["end"]).cards, many=True).data
        )
