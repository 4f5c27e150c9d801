from urllib.parse import urlencode

from django.http import HttpResponse

from annotations.errors import Refusal
from annotations.pages.base import SignedInRequest, project_page, visible_project
from annotations.taxonomy.definitions import MAX_TEXT
from annotations.taxonomy.editing import definition_named
from annotations.taxonomy.lookup import Taxonomy
from annotations.taxonomy.paths import title
from indexer.library.clips import Card
from indexer.library.filter_forms import refused
from indexer.library.label_table import LEVEL_KEYS


def definition(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk)
    try:
        found = definition_named(Taxonomy(project), request.GET.get("label", ""))
    except Refusal as refusal:
        return refused(request, project, "labels/definition.html", refusal)
    example = found.example
    context = {
        "definition": found,
        "title": title(found.path),
        "card": example and Card(example.case, "", example.start_us, example.end_us, ""),
        "search": urlencode(dict(zip(LEVEL_KEYS, found.path, strict=False))),
        "max_text": MAX_TEXT,
    }
    return project_page(request, project, "labels/definition.html", **context)
