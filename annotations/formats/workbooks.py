"""The cells of Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterator, Sequence
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook

from annotations.errors import Refusal

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_UNPACKED_BYTES = 100 * 2**20


class Damaged(Refusal):
    """Not a workbook that can be opened."""


def sheets(content: bytes, most_rows: int) -> Iterator[tuple[str, Sequence[Sequence[object]]]]:
    """Each sheet's name and rows."""
    try:
        if content.startswith(b"PK"):
            with ZipFile(io.BytesIO(content)) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise Refusal(f"The workbook unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MB.")
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            yield name, sheet.to_python(skip_empty_area=False, nrows=most_rows)
    except (CalamineError, BadZipFile) as error:
        raise Damaged("This cannot be read as a spreadsheet. It may be damaged.") from error
