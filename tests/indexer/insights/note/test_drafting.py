import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotations.segments import SECOND, clock
from annotations.taxonomy.editing import add_label
from indexer.insights.note.note import Note
from indexer.insights.note.words import readable
from tests.factories import edit, make_case, store_prelabel
from tests.indexer.insights.note.helpers import approve, said, sentence
from tests.indexer.library.helpers import BLEED, CONTROL, CUT, DEEP_CUT, IDLE, INSERT, LABELS, imported_case


@pytest.mark.parametrize(
    ("name", "spoken"),
    [
        ("CalotTriangleDissection", "Calot triangle dissection"),
        ("ClippingCutting", "clipping and cutting"),
        ("Vesículas_Seminales", "vesículas seminales"),
        ("2.1. IMA Ligation", "IMA ligation"),
        ("CVSAchieved", "CVS achieved"),
        ("Incision of Scarpa fascia", "incision of Scarpa fascia"),
        ("PORT PLACEMENT", "port placement"),
        ("LigaSure", "LigaSure"),
        ("_", "_"),
    ],
)
def test_names_are_made_readable(name, spoken):
    assert readable(name) == spoken


def test_three_levels_are_told_by_task_with_their_adverse_events(project, api):
    spans = [(0, 20, INSERT), (20, 30, IDLE), (30, 230, CUT), (230, 240, BLEED), (240, 270, CONTROL)]
    case = imported_case(project, [*spans, (270, 500, DEEP_CUT)], durations=[300, 300])
    assert said(api, case, "Summary") == [
        "The recording lasts 10 min and covers two phases: setup and dissection.",
        "Dissection took longest, at 8 min (78% of the recording).",
        "There was one recorded episode of bleeding, for 10 s.",
        "There was a pause of 10 s at 0:20.",
        "No phase is labelled for 1 min 40 s (17% of the recording), from 8:20.",
    ]
    assert said(api, case, "Procedure") == [
        "The recording opens with setup, which lasted 30 s.",
        "It was mostly scope insertion (20 s).",
        "Dissection began at 0:30 and lasted 8 min.",
        "The mucosal step began at 0:30 and took 4 min; it was mostly cutting (3 min) and haemostasis (30 s).",
        "The submucosal step began at 4:30 and took 3 min 50 s; it consisted of cutting.",
        "Bleeding was recorded at 3:50 and lasted 10 s, and was followed by haemostasis.",
    ]
    assert sentence(api, case, "Bleeding was")["url"] == f"/cases/{case.pk}/?t=230"


def test_only_a_trusted_timeline_is_told(project, surgeon, api):
    case, empty = make_case(project), make_case(project, durations=[])
    store_prelabel(case, [(0, 120, BLEED)])
    assert said(api, case) == said(api, empty) == []
    assert "once a surgeon has approved" in api.get(f"/cases/{case.pk}/report/").text
    assert api.get(f"/api/cases/{case.pk}/note/docx/").status_code == 400

    told = said(api, approve(case, surgeon, [(0, 120, CUT)]))
    edit(case, surgeon, [(0, 120, INSERT)])
    assert told == said(api, case) != []
    assert "Later changes count once they are approved" in api.get(f"/cases/{case.pk}/report/").text
    project.cases.update(status="blind")
    assert said(api, case) == []


def test_absence_is_stated_only_where_somebody_looked(project, surgeon, api):
    leak, injury, burn = (
        project.event_types.create(name=name, adverse_event=True) for name in ("Bile Leak", "Bowel Injury", "Burn")
    )
    checks = [(0, 100, leak), (0, 95, injury), (0, 50, burn)]
    assert said(api, approve(make_case(project, durations=[100]), surgeon, [(0, 100, CUT)], checks=checks))[1:4] == [
        "The whole recording was reviewed, and no bleeding or bile leak was recorded.",
        "No bowel injury was recorded in the 95% of the video reviewed for it.",
        "The labels do not say whether there was any burn.",
    ]
    unknown = "The labels do not say whether there was any bleeding, bile leak, bowel injury or burn."
    assert unknown in said(api, imported_case(project, [(0, 120, CUT)]))
    assert unknown in said(api, approve(make_case(project), surgeon, [(0, 120, INSERT)]))  # setup has no such label

    project.labels.update(adverse_event=False)
    checks = [(0, 120, project.event_types.create(name="Bleeding", adverse_event=True))]
    assert "no bleeding" not in " ".join(said(api, approve(make_case(project), surgeon, [(0, 120, BLEED)], [], checks)))


def test_a_case_with_only_events_is_told(project, surgeon, api):
    clip = project.event_types.create(name="Clip Applied")
    for _ in range(5):
        imported_case(project, [(0, 120, CUT)])
    case = approve(make_case(project), surgeon, [], events=[(5, 8, clip)])
    assert said(api, case, "Procedure") == ["Clip applied was recorded at 0:05 and lasted 3 s."]


def test_what_is_unusual_needs_five_reviewed_peers(project, api):
    def usual(extra):
        return imported_case(project, [(0, 60, INSERT), (60, 300 + extra, CUT)], durations=[300 + extra])

    case, *_, plain = imported_case(project, [(0, 900, CUT)], durations=[900]), *map(usual, range(4))
    store_prelabel(make_case(project), [(0, 120, CUT)])
    assert said(api, case, "Against other cases") == [
        "It is too early to say what was unusual: the project has four other reviewed cases, and five are needed."
    ]
    usual(4)
    found = said(api, case, "Against other cases")
    assert found[0].endswith("five other reviewed cases, which are so few that a difference may well be chance.")
    assert "Dissection took 15 min, longer than in any of the five others (median 4 min 2 s)." in found
    assert "No stretch is labelled as setup, which all five others have." in found
    assert said(api, plain, "Against other cases")[0].endswith("neither its length nor that of any phase stood out.")
    imported_case(project, [(0, 300, INSERT)], durations=[300])
    assert "longer than in any of the five others that have it" in sentence(api, case, "Dissection took 15")["text"]


RAGGED = [*LABELS, "Closure", "Packing.Hook", "Packing.SpecimenBag", "Packing.No Instrument", "Idle"]


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from([0, 0, 70]), st.integers(1, 400), st.sampled_from(RAGGED)), min_size=1))
def test_any_timeline_gives_sentences_whose_times_are_its_own(project, steps):
    for path in RAGGED[project.labels.count() :]:
        add_label(project, path)
    spans, at = [], 0
    for gap, length, label in steps:
        spans.append((at + gap, at := at + gap + length, label))
    case = imported_case(project, spans, durations=[at / 2, at / 2])
    case.refresh_from_db()
    note, edges = Note(case), {0, *(second * SECOND for span in spans for second in span[:2])}
    assert len({each.key for each in note.sentences}) == sum(len(each.sentences) for each in note._draft())
    for each in note.sentences:
        assert re.fullmatch(r"[A-Z][^{}]+[^ ,]\.", each.text)
        assert each.time_us in edges
        assert set(re.findall(r"[\d:]+:\d\d", each.text)) <= set(map(clock, edges))
    assert any("episode" in each.text for each in note.sentences) == any("Bleeding" in label for *_, label in spans)
    case.delete()
