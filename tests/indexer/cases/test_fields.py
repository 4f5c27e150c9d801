import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotations.errors import Refusal
from annotations.models import CaseField
from indexer.cases.details_sheet import read_sheet
from indexer.cases.field_values import spelled
from tests.indexer.cases.test_case_list import names
from tests.indexer.cases.test_details import upload
from tests.indexer.library.helpers import CUT, imported_case, search

LOSS = CaseField(pk=1, name="Blood loss (ml)", kind="number")


def losses(separator, *cells):
    rows = ["case|BLOOD LOSS, ml", *(f"a|{cell}" for cell in cells)]
    text = "\n".join(separator.join(f'"{cell}"' for cell in row.split("|")) for row in rows)
    return [row.details.fields.get(LOSS.key) for row in read_sheet("a.csv", text.encode(), fields=[LOSS]).rows]


def test_a_columns_own_numbers_say_what_its_marks_mean():
    assert losses(";", "1.250", "2,5", "n/a", "0", "\N{MINUS SIGN}3") == ["1250", "2.5", None, "0", "-3"]
    assert losses(",", "1,250", "2.5", "1 000") == ["1250", "2.5", "1000"]
    assert losses(",", "1.250", "300") == ["1.25", "300"]
    assert losses("\t", "1,250", "0,125") == ["1.25", "0.125"]
    for separator, cell in [(",", "1,250"), (";", "1.250")]:
        with pytest.raises(Refusal, match=r"Line 2.*thousands"):
            losses(separator, cell, "300")
    for cell in ("50 ml", "1:30", "inf", "1e99", "1.2.3", "5%", "2024-02-01"):
        with pytest.raises(Refusal, match=r"Line 2.*without a unit"):
            losses(",", cell)


@given(st.decimals(-(10**9), 10**9, places=4), st.booleans())
def test_a_number_is_the_same_in_either_convention_and_when_read_again(number, is_grouped):
    english = f"{number:,f}" if is_grouped else f"{number:f}"
    text = spelled(LOSS, english, "")
    assert float(text) == float(number)
    assert spelled(LOSS, english.translate(str.maketrans(".,", ",.")), "") == spelled(LOSS, text) == text


def test_fields_are_filled_in_filter_everywhere_and_lose_nothing_unasked(project, api, admin):
    first, _ = (imported_case(project, [(0, 5, CUT)], name=name) for name in "ab")
    root, details = f"/api/projects/{project.pk}/case-fields/", f"/api/cases/{first.pk}/details/"
    grade = admin.post(root, {"name": "Grade", "kind": "choice", "choices": "Easy, Hard; Spare"}).data
    gears = admin.post(root, {"name": "GEARS", "kind": "rating", "lowest": 6, "highest": 30, "choices": ""}).data
    for name in ("grade ", "Surgeon", "--"):
        assert admin.post(root, {"name": name, "kind": "number"}).status_code == 400

    assert "Line 3: GEARS is a whole number from 6" in upload(admin, project, "case,gears\na,7\nb,5")["detail"]
    assert upload(admin, project, "Case;gears;Grade\na;24/30;hard\nb;12,0;EASY\nTotal;36;")["changed"] == 2
    assert api.patch(details, {gears["key"]: 7, "was": {gears["key"]: ""}}).data["current"][gears["key"]] == "24"
    assert api.patch(details, {"tags": "redo"}).data[grade["key"]] == "Hard"

    for query in ({grade["key"]: "hard"}, {f"{gears['key']}_min": 13, f"{gears['key']}_max": 24}):
        assert names(api, project, **query) == [case for case, *_ in search(api, project, **query)] == ["a"]
    dashboard = api.get(f"/projects/{project.pk}/dashboard/", {grade["key"]: "Hard"}).content.decode()
    assert "Only cases with Grade “Hard”" in dashboard
    assert f"search/?{grade['key']}=Hard" in dashboard

    own, rename = f"{root}{grade['id']}/", f"{root}{grade['id']}/rename/"
    assert "“Hard” is in use in 1 case" in admin.patch(own, {"choices": "Easy, Tough"}).data["detail"]
    assert "“24” is in use" in admin.patch(f"{root}{gears['id']}/", {"highest": 20}).data["detail"]
    assert admin.patch(own, {"name": "Difficulty", "choices": "Hard, Easy"}).status_code == 200
    assert admin.patch(own, {"choices": "Easy, Hard, New", "was": {"choices": grade["choices"]}}).status_code == 409
    assert "merge" in admin.post(rename, {"old": "Hard", "new": "easy"}).data["detail"]
    admin.post(rename, {"old": "Hard", "new": "Tough"})
    assert names(api, project, **{grade["key"]: "Tough"}) == ["a"]
    assert api.get(project.get_absolute_url(), {grade["key"]: "Hard"}).status_code == 400
    assert admin.post(rename, {"old": "Tough", "new": "easy", "merge": True}).data["choices"] == "Easy"
    assert names(api, project, **{grade["key"]: "Easy"}) == ["a", "b"]

    assert "filled in for 2 cases" in admin.delete(f"{own}?filled_in=1").data["detail"]
    assert admin.delete(f"{own}?filled_in=2").status_code == 204
    assert "no longer exists" in api.patch(details, {grade["key"]: "Easy"}).data["detail"]
