import pytest

from annotations.formats.spreadsheets import decoded, find_header

DETAILS = (
    "Case,Surgeon,Date,Tags\nop1,Dr Ödön,2024-03-15,teaching\n"
    'op2,Dr Lee,2024-04-20,"hard, long"\nop3,Dr Kay,2024-05-25,easy\n'
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_one_accented_name_survives_each_encoding(encoding):
    assert decoded(DETAILS.encode(encoding)) == DETAILS


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("case,date\n1,2", (0, ",")),
        ('"A title, on\r\ntwo lines"\r\n\r\ncase;"date of\nsurgery"\r\n', (3, ";")),
        ("case\tdate\ncase,date", (0, "\t")),
        ("name,date\n1,2", None),
    ],
)
def test_the_header_is_found_below_a_title_with_any_separator(text, header):
    assert find_header(text, lambda cells: "case" in cells) == header
