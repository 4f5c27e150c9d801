from dataclasses import replace

from django.core.paginator import Paginator
from django.http import HttpResponse

from annotations.errors import Refusal
from annotations.pages.base import SignedInRequest, project_page, visible_case, visible_project
from annotations.projects import find_case
from annotations.spreadsheets import seconds
from indexer.library import clips, similarity
from indexer.library.catalogue import Library
from indexer.library.collections import changeable_by
from indexer.library.labels import LEVEL_KEYS
from indexer.library.pages.base import case_choices, refused
from indexer.library.queries import Query, SearchOptions, SideBySideOptions, StretchOptions, read
from indexer.library.search import Results
from indexer.library.side_by_side import SideBySide, comparable

CARDS_PER_PAGE = 24
SUGGESTED_CASES = 200


def search(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk)
    library = Library(project)
    levels = list(zip(LEVEL_KEYS, library.labels.levels, library.labels.names, strict=False))
    selects = {
        f"{prefix}selects": [
            (prefix + key, title, names, request.GET.get(prefix + key)) for key, title, names in levels
        ]
        for prefix in ("", "then_")
    }
    context = {**selects, **case_choices(project), "forecasts": project.forecasters.exists()}
    try:
        query = Query(**read(SearchOptions, request.GET))
        results = Results(library, query)
    except Refusal as refusal:
        return refused(request, project, "library/search.html", refusal, **context)
    page = Paginator(results, CARDS_PER_PAGE).get_page(request.GET.get("page"))
    only = query.cases.case and project.cases.filter(pk=query.cases.case).first()
    return project_page(request, project, "library/search.html", page=page, results=results, only=only, **context)


def clip(request: SignedInRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    context = {"case": case, "length": seconds(case.layout().duration_us)}
    try:
        card = clips.stretch_card(case, **read(StretchOptions, request.GET))
    except Refusal as refusal:
        return refused(request, case.project, "library/clip.html", refusal, **context)
    collections = changeable_by(case.project, request.user)
    return project_page(request, case.project, "library/clip.html", card=card, collections=collections, **context)


def similar(request: SignedInRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    context = {"case": case, "forecasts": case.project.forecasters.exists()}
    try:
        card = clips.stretch_card(case, **read(StretchOptions, request.GET))
        found = similarity.more_like(case, card.start_us, card.end_us)
    except Refusal as refusal:
        return refused(request, case.project, "library/similar.html", refusal, **context)
    cards = [replace(card, note="The clip that you chose"), *found.cards]
    return project_page(request, case.project, "library/similar.html", cards=cards, found=found, **context)


def side_by_side(request: SignedInRequest, pk: int) -> HttpResponse:
    case, template = visible_case(request, pk), "library/side_by_side.html"
    labelled = comparable(case.project)
    others = labelled.exclude(pk=case.pk).order_by("-pk").values_list("name", flat=True)[:SUGGESTED_CASES]
    context = {"case": case, "is_labelled": labelled.contains(case), "others": others}
    try:
        options = read(SideBySideOptions, request.GET)
        pair = "other" in options and SideBySide(case, find_case(case.project, options["other"]), options["level"])
    except Refusal as refusal:
        return refused(request, case.project, template, refusal, **context)
    return project_page(request, case.project, template, pair=pair, **context)
