"""People's changes to a note. Each is about one sentence, so two people rarely meet, and are told when they do."""

from uuid import uuid4

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import Http404

from annotations.errors import Conflict, Refusal
from annotations.models import Case, User
from indexer.insights.note.note import Note, Sentence
from indexer.models import NoteEdit

MAX_LENGTH = 4000
MAX_ADDITIONS = 100


class Overtaken(Conflict):
    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence
        draft = f" The draft says: “{sentence.drafted.text}”" if sentence.drafted else ""
        if sentence.left_out:
            now = "It has been left out."
        elif sentence.author:
            now = f"{sentence.author} wrote: “{sentence.text}”" + draft * sentence.outdated
        else:
            now = draft.strip()
        super().__init__(f"Nothing was saved, because this sentence has changed since you saw it. {now}")


def require_editor(case: Case, user: User) -> None:
    if not case.project.is_led_by(user):
        raise PermissionDenied("Only the project's surgeons and admins may edit an operative note.")


@transaction.atomic
def add(case: Case, user: User, paragraph: str, text: str) -> None:
    """The same words in the same place are added once, so a request can be repeated."""
    note = _locked(case)
    note.require_draft()
    if paragraph not in {each.key for each in note.paragraphs}:
        raise Http404("This paragraph is not in the note. The timeline may have changed.")
    text = note.mask(text)
    additions = case.note_edits.filter(key__contains=".added-")
    if not additions.filter(key__startswith=f"{paragraph}.", text=text, left_out=False).exists():
        if additions.count() >= MAX_ADDITIONS:
            raise Refusal(f"A note can have at most {MAX_ADDITIONS} additions. Edit one of those that it has.")
        case.note_edits.create(key=_new_key(paragraph), text=text, author=user)


@transaction.atomic
def change(case: Case, user: User, key: str, version: str, text: str | None = None, left_out: bool = False) -> None:
    """Without `text` the words stay. Either way, the person has now seen what the draft says."""
    note = _locked(case)
    note.require_draft()
    sentence = _find(note, key)
    text = sentence.text if text is None else note.mask(text)
    if (text, left_out) == (sentence.text, sentence.left_out) and not sentence.outdated:
        return
    _require_seen(sentence, version)
    edit = sentence.edit or NoteEdit(case=case)
    edit.key = key
    if not (sentence.author and text == sentence.text):  # words remain their writer's, whoever confirms them
        edit.author, edit.text = user, "" if sentence.drafted and text == sentence.drafted.text else text
    if not sentence.drafted:
        home = next(each for each in note.paragraphs if sentence in each.sentences)
        edit.key = key if key.startswith(f"{home.key}.added-") else _new_key(home.key)
    edit.left_out, edit.claim = left_out, sentence.claim
    if edit.text or left_out:
        edit.save()
    else:
        edit.delete()


@transaction.atomic
def discard(case: Case, key: str, version: str) -> None:
    """A drafted sentence is as it was drafted again, and any other goes."""
    sentence = _find(_locked(case), key)
    if sentence.edit:
        _require_seen(sentence, version)
        sentence.edit.delete()


def _new_key(paragraph: str) -> str:
    return f"{paragraph}.added-{uuid4().hex[:12]}"


def _locked(case: Case) -> Note:
    case.lock()
    return Note(case)


def _find(note: Note, key: str) -> Sentence:
    if sentence := next((each for each in note.sentences if each.key == key), None):
        return sentence
    raise Http404("This sentence is no longer in the note.")


def _require_seen(sentence: Sentence, version: str) -> None:
    if version != sentence.version:
        raise Overtaken(sentence)
