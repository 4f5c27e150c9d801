from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotations.errors import Conflict, Refusal
from annotations.formats.label_studio.labels import adopt
from annotations.models import Label
from annotations.taxonomy.built_in import BUILT_IN
from annotations.taxonomy.colours import colours_by_label
from annotations.taxonomy.editing import add_label, adopt_built_in, change_label, rename
from annotations.taxonomy.lookup import Taxonomy
from annotations.taxonomy.paths import parse_path
from tests.factories import api_client, edit, make_case, make_member, make_project, spans_of

BLEEDING = "Dissection.Mucosal Dissection.Bleeding"
CUTTING = "Dissection.Mucosal Dissection.Dissection"


@pytest.fixture
def project(db):
    return make_project()


def meaning(project, text):
    return str(Taxonomy(project).find(parse_path(text)))


@pytest.mark.parametrize(
    ("text", "path"),
    [
        (" Setup . Scope.No\xa0 Action ", ("Setup", "Scope", "No Action")),
        ("2.1. Clipping.Cut", ("2.1. Clipping", "Cut")),
        ("Phase 1.Task 2", ("Phase 1", "Task 2")),
        ("Misc.", ("Misc",)),
    ],
)
def test_parsing(text, path):
    assert parse_path(text) == path


@pytest.mark.parametrize("text", ["", " . ", "a." * 7, "x" * 301, "a\0b"])
def test_what_is_no_path_is_refused(text):
    with pytest.raises(Refusal):
        parse_path(text)


@given(st.text("ab1 .", min_size=1, max_size=10).filter(lambda text: text.strip(" .")))
def test_a_path_survives_being_written_and_read(text):
    path = parse_path(text)
    assert parse_path(".".join(path)) == path


def test_tems_has_the_published_names():
    assert [len({path[level] for path in BUILT_IN["tems"].paths}) for level in range(3)] == [5, 12, 21]


def test_case_and_spacing_make_no_new_label(project):
    assert meaning(project, "dissection. MUCOSALdissection .bleeding") == BLEEDING
    assert str(add_label(project, "CLOSURE.suturing.Knot")) == "Closure.Suturing.Knot"
    with pytest.raises(Refusal, match="already means"):
        add_label(project, "closure.suturing.knot")


def test_only_tems_knows_its_misspelling(project):
    add_label(project, "Closure.Suturing.Haemostasis")
    wrong = parse_path("Closure.Suturing.Haemostatis")
    assert Taxonomy(project).find(wrong) is None
    assert Taxonomy(project).near_duplicates(wrong) == [("Haemostatis", "Haemostasis")]
    adopt_built_in(project, "tems")
    assert meaning(project, "Closure.Suturing.Haemostatis") == "Closure.Suturing.Haemostasis"
    assert str(add_label(project, "Setup.Site.haemostatis")) == "Setup.Site.Haemostasis"


def test_renaming_a_task_moves_its_labels_and_keeps_the_old_names(project):
    case = make_case(project)
    edit(case, make_member(project), [(0, 10, BLEEDING)])
    assert rename(project, "dissection.mucosal dissection", "Dissection.Mucosa") == 2
    assert spans_of(case) == [(0, 10, "Dissection.Mucosa.Bleeding")]
    assert meaning(project, BLEEDING) == "Dissection.Mucosa.Bleeding"
    rename(project, "Dissection.Mucosa", "Dissection.Mucosal Dissection")
    assert meaning(project, "Dissection.Mucosa.Bleeding") == meaning(project, BLEEDING) == BLEEDING


def test_renaming_can_change_letter_case_alone(project):
    rename(project, "Closure", "CLOSURE")
    assert meaning(project, "closure.suturing.stitching") == "CLOSURE.Suturing.Stitching"


def test_merging_must_be_asked_for_and_copies_no_flag(project):
    case = make_case(project)
    edit(case, make_member(project), [(0, 10, BLEEDING)])
    with pytest.raises(Refusal, match="exists already"):
        rename(project, BLEEDING, CUTTING)
    assert meaning(project, BLEEDING) == BLEEDING

    rename(project, BLEEDING, CUTTING, merge=True)
    rename(project, CUTTING, "Closure.Suturing.Stitching", merge=True)
    assert spans_of(case) == [(0, 10, "Closure.Suturing.Stitching")]
    assert not Taxonomy(project).find(parse_path(BLEEDING)).adverse_event


def test_siblings_share_their_parents_colours_and_differ_in_their_own(project):
    taxonomy = Taxonomy(project)
    bleeding, cutting = (taxonomy.colours[taxonomy.find(parse_path(text)).pk] for text in (BLEEDING, CUTTING))
    assert bleeding[:2] == cutting[:2]
    assert bleeding[2] != cutting[2]


def test_an_action_keeps_its_colour_across_tasks_and_shares_it_with_no_sibling():
    labels = [Label(pk=number, path=path) for number, path in enumerate(product("AB", "CD", "abcdefghijklmnopqrst"))]
    actions = [colours[-1] for colours in colours_by_label(labels).values()]
    assert actions == 4 * actions[:20]
    assert len(set(actions)) == 20


def test_a_former_name_cannot_pass_to_another_label(project):
    rename(project, CUTTING, "Work")
    with pytest.raises(Refusal, match="in old exports"):
        rename(project, BLEEDING, CUTTING)
    assert (meaning(project, CUTTING), meaning(project, BLEEDING)) == ("Work", BLEEDING)


def label_of(project, text):
    return Taxonomy(project).find(parse_path(text))


def imported_as(project, text):
    taxonomy = Taxonomy(project)
    return str(taxonomy.labels[adopt([text], taxonomy, {}).ids[text]])


@pytest.mark.parametrize(
    ("renamings", "text", "expected"),
    [
        ([("Closure", "End")], "closure.Clips.Firing", "End.Clips.Firing"),
        ([("Closure", "End"), ("End.Suturing", "End.Sewing")], "Closure.Suturing.Knot", "End.Sewing.Knot"),
        ([("Closure.Suturing", "Closure.Sewing"), ("Closure", "End")], "Closure.Suturing.Knot", "End.Sewing.Knot"),
        ([("Closure", "End"), ("End", "Closure")], "End.Clips", "Closure.Clips"),
        ([("Closure", "End"), ("End", "Closure")], "Closure.Clips", "Closure.Clips"),
        ([("Closure", "Setup")], "Closure.Clips", "Setup.Clips"),
        ([("Closure", "End"), ("Setup", "Closure")], "Closure.Clips", "Closure.Clips"),
        ([("Closure.Suturing.Stitching", "End.Suturing.Stitching")], "Closure.Clips", "Closure.Clips"),
    ],
)
def test_a_new_label_from_an_old_export_follows_its_renamed_phase(project, renamings, text, expected):
    for old, new in renamings:
        rename(project, old, new, merge=True)
    assert [imported_as(project, text), imported_as(project, text)] == [expected, expected]


def test_an_admin_can_use_a_former_phase_name_again(project):
    rename(project, "Closure", "End")
    assert imported_as(project, "Closure.Clips") == "End.Clips"
    assert str(add_label(project, "Closure.Dressing")) == "Closure.Dressing"
    assert imported_as(project, "Closure.Clips") == "End.Clips"


def test_a_new_label_under_a_renamed_out_of_body_phase_is_hidden_too(project):
    add_label(project, "Out of Body.Cleaning")
    rename(project, "Out of Body", "Outside")
    assert label_of(project, imported_as(project, "Out of Body.Waiting")).out_of_body


@pytest.mark.parametrize(
    ("old", "new"), [("Closure", "setup"), ("Setup.Scope", "Closure.Suturing"), (BLEEDING, "Setup")]
)
def test_taking_the_name_of_another_phase_or_task_is_a_merge(project, old, new):
    before = list(project.labels.values())
    with pytest.raises(Refusal, match="Choose to merge"):
        rename(project, old, new)
    assert list(project.labels.values()) == before


def test_a_merge_neither_uncovers_video_nor_hides_another_labels(project):
    outside = str(add_label(project, "Dissection.Mucosal Dissection.Out of Body"))
    with pytest.raises(Refusal, match="would uncover hidden video"):
        rename(project, outside, CUTTING, merge=True)
    assert [label_of(project, text).out_of_body for text in (outside, CUTTING)] == [True, False]
    rename(project, CUTTING, outside, merge=True)
    assert label_of(project, CUTTING).out_of_body


def test_a_name_that_several_labels_share_changes_its_letter_case_in_all(project):
    rename(project, CUTTING.lower(), "dissection.mucosal dissection.DISSECTION")
    assert meaning(project, CUTTING) == "Dissection.Mucosal Dissection.DISSECTION"
    assert label_of(project, "Dissection.Submucosal Dissection.Dissection").path[2] == "DISSECTION"


def test_changes_to_one_label_from_stale_copies_all_hold(project):
    one, other, late = (label_of(project, BLEEDING) for _ in range(3))
    change_label(one, out_of_body=True)
    change_label(other, colour="#102030")
    assert (label_of(project, BLEEDING).out_of_body, label_of(project, BLEEDING).colour) == (True, "#102030")

    change_label(one, out_of_body=False)
    rename(project, BLEEDING, CUTTING, merge=True)
    with pytest.raises(Conflict, match="has become part of"):
        change_label(late, idle=True)
    admin = api_client(make_member(project, "admin"))
    assert admin.patch(f"/api/labels/{late.pk}/", {"idle": True}).status_code == 409
    assert meaning(project, BLEEDING) == CUTTING
