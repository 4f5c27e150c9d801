"""A note as it leaves, in a Word file or in print. It names no patient, file, case or date."""

import base64
from dataclasses import dataclass

from indexer.insights.note import words
from indexer.insights.note.note import Note, Sentence

OUTDATED = "[Check this: the draft has changed since it was written.]"
BLANKS = "Patient", "Date", "Surgeon", "Signature"


@dataclass(frozen=True)
class Line:
    text: str
    stamp: str
    url: str | None
    is_written: bool  # by a person
    warning: str
    jpeg: bytes = b""

    @property
    def data_url(self) -> str:
        return f"data:image/jpeg;base64,{base64.b64encode(self.jpeg).decode()}"


@dataclass(frozen=True)
class Block:
    heading: str
    prose: list[Line]
    pictures: list[Line]


class Paper:
    blanks = BLANKS

    def __init__(self, note: Note) -> None:
        note.require_draft()
        self._note, case = note, note.case
        self.title = "Operative note (draft)"
        self.subtitle = (
            f"{case.project} · {case.stand_in}" + " · Synthetic: not a real operation" * case.project.synthetic
        )
        self.file_name = f"operative-note-{case.pk}.docx"
        self.blocks: list[Block] = []
        for paragraph in note.paragraphs:
            prose = [self._line(each) for each in paragraph.prose if not each.left_out]
            pictures = [line for each in paragraph.pictures if not each.left_out and (line := self._line(each)).jpeg]
            if prose or pictures:
                self.blocks.append(Block(paragraph.heading, prose, pictures))

    @property
    def picture_count(self) -> int:
        return sum(len(block.pictures) for block in self.blocks)

    @property
    def small_print(self) -> str:
        unchecked = len(self._note.unchecked_stills)
        lacking = f" It lacks {words.counted(unchecked, 'picture')} not yet checked for privacy."
        return self._note.small_print + lacking * bool(unchecked)

    def _line(self, sentence: Sentence) -> Line:
        is_written, drafted = bool(sentence.author), sentence.drafted
        jpeg = self._note.stills.jpeg(drafted.time_us) if drafted and drafted.is_picture else None
        return Line(sentence.text, sentence.stamp, sentence.url, is_written, OUTDATED * sentence.outdated, jpeg or b"")
