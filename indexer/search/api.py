from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import Pages, ScopedView
from annotations.models import Case
from annotations.taxonomy.lookup import Taxonomy
from indexer.library.filters import StretchOptions
from indexer.library.index import Library
from indexer.library.label_table import LabelTable
from indexer.library.serializers import CardSerializer
from indexer.search import similarity
from indexer.search.matching import Results
from indexer.search.options import Query, SearchOptions, TypedWords
from indexer.search.suggestions import suggest
from indexer.search.vocabulary import Vocabulary


class SearchPages(Pages):
    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        page: dict[str, Any] = super().get_paginated_response_schema(schema)
        page["properties"] |= {
            "understood": {"type": "string", "description": "With `q`: what was searched for, in a sentence."},
            "unknown_words": {"type": "array", "items": {"type": "string"}, "description": "Those that nothing has."},
        }
        return page


class SearchSuggestionSerializer(serializers.Serializer[Any]):
    q = serializers.CharField(help_text="What to search for to find it.")
    name = serializers.CharField()
    kind = serializers.CharField(help_text="Such as `Phase`, `Event`, `Tag`, `Case` or `Comment`.")


@extend_schema(parameters=[SearchOptions])
class Search(ScopedView, generics.ListAPIView[Any]):
    """Stretches and events of a project's current timelines, in the order of case names and then of time."""

    queryset = Case.objects.none()
    serializer_class = CardSerializer
    pagination_class = SearchPages

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        library, query = Library(self.project()), Query(**self.valid(SearchOptions, request.query_params))
        results: Any = Results(library, Vocabulary(library.labels), query)
        response = self.get_paginated_response(CardSerializer(self.paginate_queryset(results), many=True).data)
        if meaning := results.meaning:
            response.data |= {"understood": meaning.summary, "unknown_words": meaning.unknown_words}
        return response


class Suggestions(ScopedView):
    pagination_class = None

    @extend_schema(parameters=[TypedWords], responses=SearchSuggestionSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Ways to finish what has been typed, the likeliest first."""
        vocabulary = Vocabulary(LabelTable(Taxonomy(self.project())))
        typed = self.valid(TypedWords, request.query_params).get("q", "")
        return Response(SearchSuggestionSerializer(suggest(vocabulary, typed), many=True).data)


class MoreLikeThis(ScopedView):
    pagination_class = None

    @extend_schema(parameters=[StretchOptions], responses=CardSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Moments in other cases that look like this stretch, the most similar first."""
        case, stretch = self.case(), self.valid(StretchOptions, request.query_params)
        return Response(
            CardSerializer(similarity.more_like(case, stretch["start"], stretch["end"]).cards, many=True).data
        )
