from dataclasses import replace

from django.core.paginator import Paginator
from django.http import HttpResponse

from annotations.errors import Refusal
from annotations.pages.base import SignedInRequest, project_page, visible_case, visible_project
from indexer.library import clips
from indexer.library.filter_forms import refused
from indexer.library.filters import StretchOptions, read
from indexer.library.index import Library
from indexer.library.label_table import LEVEL_KEYS
from indexer.search import similarity
from indexer.search.matching import Results
from indexer.search.options import Query, SearchOptions
from indexer.search.vocabulary import Vocabulary

CARDS_PER_PAGE = 24


def search(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk)
    library = Library(project)
    vocabulary = Vocabulary(library.labels)
    levels = list(zip(LEVEL_KEYS, library.labels.levels, library.labels.names, strict=False))
    selects = {
        f"{prefix}selects": [
            (prefix + key, title, names, request.GET.get(prefix + key)) for key, title, names in levels
        ]
        for prefix in ("", "then_")
    }
    types = library.labels.event_types
    events = {
        "event_names": [each.name for each in types],
        "range_names": [each.name for each in types if not each.is_point],
    }
    context = {
        **selects,
        **events,
        **vocabulary.choices,
        "filters_in_use": sum(bool(value) for name, value in request.GET.items() if name not in ("q", "page")),
        "forecasts": project.forecasters.exists(),
    }
    try:
        query = Query(**read(SearchOptions, request.GET))
        results = Results(library, vocabulary, query)
    except Refusal as refusal:
        return refused(request, project, "search/search.html", refusal, **context)
    page = Paginator(results, CARDS_PER_PAGE).get_page(request.GET.get("page"))
    only = query.cases.case and project.cases.filter(pk=query.cases.case).first()
    return project_page(request, project, "search/search.html", page=page, results=results, only=only, **context)


def similar(request: SignedInRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    context = {"case": case, "forecasts": case.project.forecasters.exists()}
    try:
        card = clips.stretch_card(case, **read(StretchOptions, request.GET))
        found = similarity.more_like(case, card.start_us, card.end_us)
    except Refusal as refusal:
        return refused(request, case.project, "search/similar.html", refusal, **context)
    cards = [replace(card, note="The clip that you chose"), *found.cards]
    return project_page(request, case.project, "search/similar.html", cards=cards, found=found, **context)
