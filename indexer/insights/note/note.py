"""A case's operative note: today's draft, with people's edits laid over it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from annotations.errors import Refusal
from annotations.formats.spreadsheets import seconds
from annotations.models import Case, Status
from annotations.segments import clock
from indexer.insights.cohort import Cohort
from indexer.insights.note import words
from indexer.insights.note.drafting import draft
from indexer.insights.note.drafts import Drafted, DraftParagraph
from indexer.insights.note.facts import Facts
from indexer.insights.note.masking import NameMask
from indexer.library.filters import CaseFilter
from indexer.library.index import Library
from indexer.models import NoteEdit
from indexer.privacy.checked_stills import CheckedStills
from indexer.privacy.visibility import Visibility

REMARKS = "remarks"


@dataclass
class Sentence:
    """Drafted, added by a person, or drafted and then edited."""

    case: Case
    key: str
    drafted: Drafted | None
    edit: NoteEdit | None
    time_us: int | None

    @property
    def author(self) -> str | None:
        """Of its words, unless they are the draft's."""
        return self.edit.author.name if self.edit and self.edit.text else None

    @property
    def text(self) -> str:
        return (self.edit.text if self.edit else "") or (self.drafted.text if self.drafted else "")

    @property
    def left_out(self) -> bool:
        return bool(self.edit and self.edit.left_out)

    @property
    def is_picture(self) -> bool:
        return bool(self.drafted and self.drafted.is_picture)

    @property
    def claim(self) -> str:
        return self.drafted.claim if self.drafted else ""

    @property
    def outdated(self) -> bool:
        """The draft no longer says what it did when a person edited it."""
        return bool(self.edit and self.edit.claim != self.claim) and not (self.is_picture and self.left_out)

    @property
    def version(self) -> str:
        return hashlib.sha256(repr((self.claim, self.edit and self.edit.saved_at)).encode()).hexdigest()[:16]

    @property
    def at(self) -> str | None:
        return None if self.time_us is None else seconds(self.time_us)

    @property
    def url(self) -> str | None:
        return self.at and f"{self.case.get_absolute_url()}?t={self.at}"

    @property
    def stamp(self) -> str:
        """Its time, unless its words give that, or it is about the whole recording."""
        return clock(self.time_us) if self.time_us and clock(self.time_us) not in self.text else ""


@dataclass
class Paragraph:
    key: str
    heading: str
    time_us: int | None
    sentences: list[Sentence]

    @property
    def prose(self) -> list[Sentence]:
        return [each for each in self.sentences if not each.is_picture]

    @property
    def pictures(self) -> list[Sentence]:
        return [each for each in self.sentences if each.is_picture]


class Note:
    def __init__(self, case: Case, library: Library | None = None) -> None:
        self.case, self._library = case, library or Library(case.project)
        self.facts = Facts(case, self._library.labels)

    @cached_property
    def stills(self) -> CheckedStills:
        return CheckedStills(Visibility(self.case, self._library.labels.taxonomy))

    @cached_property
    def mask(self) -> NameMask:
        """Applied as words are saved, since a name may go later, and as they are read, since one may come."""
        return NameMask(self.case, self._library.labels)

    @property
    def why_undrafted(self) -> str:
        """Empty if there is a draft."""
        if self.case.status == Status.BLIND:
            return "This case is being read blind, so it has no operative note until both readings are in."
        if self.facts.labelled[0]:
            return ""
        if self.case.trusted_revision_id and self.case.status not in (Status.APPROVED, Status.IMPORTED):
            return "The operative note is drafted once a surgeon has approved this case's timeline again."
        if self.case.trusted_revision_id:
            return "This case's timeline has no labels of its present video, so there is no operative note to draft."
        return "The operative note is drafted once a surgeon has approved this case's timeline, or one is imported."

    def require_draft(self) -> None:
        if self.why_undrafted:
            raise Refusal(self.why_undrafted)

    @property
    def small_print(self) -> str:
        """Where its words come from."""
        case, approvers = self.case, self.facts.approvers
        source = f"the timeline that {words.listed(approvers)} approved" if approvers else "the imported timeline"
        is_overtaken = case.current_revision_id != case.trusted_revision_id and case.status != Status.IMPORTED
        authors = dict.fromkeys(each.author for each in self.sentences if each.author and not each.left_out)
        left_out = sum(each.left_out and bool(each.drafted) and not each.is_picture for each in self.sentences)
        said = [
            f"Drafted from {source}, and only from what is labelled there.",
            "Later changes count once they are approved." * is_overtaken,
            "Times count from the start of the recording.",
            f"Words in italics were written by {words.listed(authors)}." * bool(authors),
            f"The note leaves out {words.counted(left_out, 'drafted sentence')}." * bool(left_out),
        ]
        return " ".join(filter(None, said))

    @cached_property
    def paragraphs(self) -> list[Paragraph]:
        """An edit whose sentence has gone stays in its paragraph, or under Remarks if that has gone too."""
        edits = {each.key: each for each in self.case.note_edits.select_related("author")}
        found = {}
        for edit in edits.values():
            edit.text = self.mask(edit.text)
        for paragraph in [*self._draft(), DraftParagraph(REMARKS, "Remarks")]:
            keyed = {f"{paragraph.key}.{each.key}": each for each in paragraph.sentences}
            own = [Sentence(self.case, key, each, edits.pop(key, None), each.time_us) for key, each in keyed.items()]
            found[paragraph.key] = Paragraph(paragraph.key, paragraph.heading, own[0].time_us if own else None, own)
        # Keys are made of labels' ids, so merging or deleting a label can give the same sentence another key.
        unedited = {each.claim: each for paragraph in found.values() for each in paragraph.sentences if not each.edit}
        for edit in edits.values():
            if same := unedited.pop(edit.claim, None):
                same.edit = edit
            elif edit.text and self.case.status != Status.BLIND:
                home = found.get(edit.key.partition(".")[0], found[REMARKS])
                if not edit.key.startswith(f"{home.key}."):
                    edit.claim = edit.claim or "its paragraph"  # an addition, too, was about something that has gone
                home.sentences.append(Sentence(self.case, edit.key, None, edit, home.time_us))
        return list(found.values())

    @property
    def sentences(self) -> list[Sentence]:
        return [sentence for paragraph in self.paragraphs for sentence in paragraph.sentences]

    @property
    def outdated(self) -> list[Sentence]:
        return [each for each in self.sentences if each.outdated]

    @property
    def unchecked_stills(self) -> list[int]:
        """The moments of the pictures that cannot leave until a worker has looked at them."""
        shown = (
            each.drafted.time_us for each in self.sentences if each.drafted and each.is_picture and not each.left_out
        )
        return [time_us for time_us in shown if not self.stills.is_checked(time_us)]

    def _draft(self) -> list[DraftParagraph]:
        if self.why_undrafted:
            return []
        return draft(self.facts, Cohort(self._library, CaseFilter(), False, without=self.case.pk), self.stills)
