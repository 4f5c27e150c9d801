from django.http import HttpResponse

from annotations.pages.base import SignedInRequest, project_page, visible_case
from annotations.taxonomy.lookup import Taxonomy
from indexer.library.label_table import LEVEL_KEYS


def teaching(request: SignedInRequest, pk: int) -> HttpResponse:
    """The page holds nothing of the timeline. Its script fetches one question at a time."""
    case = visible_case(request, pk)
    levels = dict(zip(LEVEL_KEYS, Taxonomy(case.project).levels, strict=False))
    level = asked if (asked := request.GET.get("level")) in levels else LEVEL_KEYS[0]
    return project_page(request, case.project, "forecasting/teaching.html", case=case, levels=levels, level=level)
