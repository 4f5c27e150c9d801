import io

import docx

from annotations import review, timelines
from annotations.segments import SECOND, Event, EventCheck
from tests.factories import segments_of


def approve(case, surgeon, spans, events=(), checks=()):
    """Events and checks are (start, end, type), in seconds of the first part."""
    case.refresh_from_db()
    part = case.parts.first().pk
    marked, looked = (
        [kind(part, start * SECOND, end * SECOND, type_.pk) for start, end, type_ in rows]
        for kind, rows in ((Event, events), (EventCheck, checks))
    )
    content = timelines.Content(segments_of(case, spans), events=marked, event_checks=looked)
    revision, _ = timelines.save_edit(case, surgeon, content, base=case.current_revision)
    review.approve(case, surgeon, revision)
    return case


def sentences(api, case, heading=None):
    paragraphs = api.get(f"/api/cases/{case.pk}/note/").data["paragraphs"]
    return [one for each in paragraphs if heading in (None, each["heading"]) for one in each["sentences"]]


def said(api, case, heading=None):
    return [each["text"].replace("\N{NO-BREAK SPACE}", " ") for each in sentences(api, case, heading)]


def sentence(api, case, words):
    [found] = [each for each in sentences(api, case) if words in each["text"]]
    return found


def change(api, case, seen, **body):
    return api.put(f"/api/cases/{case.pk}/note/sentences/{seen['key']}/", {"version": seen["version"], **body})


def word_file(api, case):
    return docx.Document(io.BytesIO(api.get(f"/api/cases/{case.pk}/note/docx/").content))


def pictures(api, case):
    shapes = (document := word_file(api, case)).inline_shapes
    return [document.part.related_parts[each._inline.xpath(".//a:blip/@r:embed")[0]].blob for each in shapes]
