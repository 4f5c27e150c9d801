"""A note as a .docx file."""

import io
import re
import zipfile
from collections.abc import Callable
from itertools import groupby

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import RELATIONSHIP_TYPE as RELATION
from docx.oxml.ns import qn
from docx.oxml.parser import OxmlElement
from docx.shared import Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from indexer.insights.note.paper import Block, Line, Paper

CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
PAGE, MARGIN = (Mm(210), Mm(297)), Mm(20)
COLUMNS, PICTURE_WIDTH, SMALL = (Mm(114), Mm(56)), Mm(52), Pt(8.5)
# Each has its own colour, or a word processor would draw every linked sentence as a web address.
DRAFTED, WRITTEN, ASIDE, WARNING = "Drafted", "Written by a person", "Aside", "Warning"
COLOURS = {DRAFTED: "111111", WRITTEN: "0B4F86", ASIDE: "59616B", WARNING: "A3280F"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write(paper: Paper, absolute: Callable[[str], str]) -> bytes:
    """`absolute` makes an address of a path on this site."""
    document = _blank()
    document.add_heading(paper.title, 0)
    document.add_paragraph(_plain(paper.subtitle))
    form = document.add_table(len(paper.blanks) // 2, 2)
    for cell, name in zip((cell for row in form.rows for cell in row.cells), paper.blanks, strict=True):
        cell.text = f"{name}: "
    for heading, blocks in groupby(paper.blocks, lambda block: block.heading):
        document.add_heading(heading, 1)
        for block in blocks:
            _add_block(document, block, absolute)
    ending = document.add_paragraph()
    ending.paragraph_format.space_before = Pt(12)
    ending.add_run(_plain(paper.small_print), ASIDE)
    document.sections[0].footer.paragraphs[0].add_run(_plain(f"{paper.title} · {paper.subtitle}"), ASIDE)
    return _saved(document)


def _blank() -> Document:
    document = docx.Document()
    page, styles = document.sections[0], document.styles
    page.page_width, page.page_height = PAGE
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = MARGIN
    styles["Normal"].font.name, styles["Normal"].paragraph_format.space_after = "Calibri", Pt(6)
    for name, size in ("Normal", 10.5), ("Title", 20), ("Heading 1", 13):
        styles[name].font.size, styles[name].font.color.rgb = Pt(size), RGBColor.from_string(COLOURS[DRAFTED])
    styles["Heading 1"].paragraph_format.space_before = Pt(12)
    for name, colour in COLOURS.items():
        font = styles.add_style(name, WD_STYLE_TYPE.CHARACTER).font
        font.color.rgb, font.underline = RGBColor.from_string(colour), False
    styles[WRITTEN].font.italic, styles[WARNING].font.bold, styles[ASIDE].font.size = True, True, SMALL
    return document


def _add_block(document: Document, block: Block, absolute: Callable[[str], str]) -> None:
    """Its pictures stand beside its prose."""
    if not block.pictures:
        _add_lines(document.add_paragraph(), block.prose, absolute)
        return
    table = document.add_table(1, 2)
    table.autofit = False
    for column, width in zip(table.columns, COLUMNS, strict=True):
        column.width = column.cells[0].width = width
    table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
    prose, side = table.rows[0].cells
    _add_lines(prose.paragraphs[0], block.prose, absolute)
    for index, picture in enumerate(block.pictures):
        paragraph = side.add_paragraph() if index else side.paragraphs[0]
        run = paragraph.add_run()
        run.add_picture(io.BytesIO(picture.jpeg), PICTURE_WIDTH)._inline.attrib.update({"distL": "0", "distR": "0"})
        run.add_break()
        _add_lines(paragraph, [picture], absolute)
        for text in paragraph.hyperlinks[0].runs:
            text.font.size = SMALL


def _add_lines(paragraph: Paragraph, lines: list[Line], absolute: Callable[[str], str]) -> None:
    for index, line in enumerate(lines):
        if index:
            paragraph.add_run(" " if line.url else "\n")
        runs = [paragraph.add_run(_plain(line.text), WRITTEN if line.is_written else DRAFTED)]
        if line.stamp:
            runs.append(paragraph.add_run(f"\N{NO-BREAK SPACE}[{line.stamp}]", ASIDE))
        if line.url:  # python-docx reads hyperlinks, and has no call to make one
            target = paragraph.part.relate_to(absolute(line.url), RELATION.HYPERLINK, is_external=True)
            paragraph._p.append(link := OxmlElement("w:hyperlink", {qn("r:id"): target}))
            link.extend(run._r for run in runs)
        if line.warning:
            paragraph.add_run(f" {line.warning}", WARNING)


def _plain(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)


def _saved(document: Document) -> bytes:
    """Without the template's properties and thumbnail, or the time at which it was made."""
    relations = document.part.package.rels
    for key in [key for key, each in relations.items() if each.reltype != RELATION.OFFICE_DOCUMENT]:
        del relations[key]
    dated, undated = io.BytesIO(), io.BytesIO()
    document.save(dated)
    with zipfile.ZipFile(dated) as source, zipfile.ZipFile(undated, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()
