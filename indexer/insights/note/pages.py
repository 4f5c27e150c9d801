from django.http import HttpResponse
from django.shortcuts import render

from annotations.errors import Refusal
from annotations.pages.base import SignedInRequest, visible_case
from indexer.insights.note.note import Note
from indexer.insights.note.paper import Paper
from indexer.web import errors


def printed_note(request: SignedInRequest, pk: int) -> HttpResponse:
    """A page of its own, so that what is printed is never older than the click that asked for it."""
    case = visible_case(request, pk)
    try:
        return render(request, "note/paper.html", {"case": case, "paper": Paper(Note(case))})
    except Refusal as refusal:
        return errors.refused(request, refusal)
