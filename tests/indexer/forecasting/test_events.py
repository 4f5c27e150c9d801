"""Events on their way from stored timelines into a forecaster and its forecasts."""

import numpy as np

from annotations import review, timelines
from annotations.content import Content
from annotations.segments import SECOND, Event
from annotations.taxonomy.lookup import Taxonomy
from indexer.forecasting import surprises
from indexer.forecasting.choosing import current_seconds
from indexer.forecasting.whole_case import whole_case
from inference.forecast import surprise
from tests.factories import make_case, make_member, segments_of
from tests.inference.forecast.toys import routine, spans


def test_an_event_counts_from_its_own_second_on_once_a_person_stands_behind_it(project, scopeline, monkeypatch):
    monkeypatch.setattr(surprise, "IMPROBABLE", 1.1)
    kind, surgeon = project.event_types.create(name="Clip applied", kind="point"), make_member(project, "surgeon")
    for taught in project.cases.all():
        part, labels = taught.parts.first().pk, current_seconds(taught).classes(list(Taxonomy(project).labels))
        before_bleeding = np.flatnonzero((labels[:297] != 3) & (labels[3:300] == 3)).tolist()
        marks = [Event(part, second * SECOND, second * SECOND, kind.pk) for second in before_bleeding]
        timelines.save_import(taught, timelines.IMPORTED, {}, Taxonomy(project), author=None, note="", events=marks)
    guess = Event(part, 0, 0, kind.pk, confidence=0.9)
    timelines.save_import(
        taught, timelines.IMPORTED, {}, Taxonomy(project), author=None, note="", events=[guess, *marks]
    )
    taught.refresh_from_db()
    assert current_seconds(taught).events[kind.pk].tolist() == before_bleeding  # an import approves no model's event
    scopeline("train")

    case = make_case(project, "new")
    segments, part = segments_of(case, spans(routine(5, 120))), case.parts.last().pk

    def forecasts_with(*events):
        timelines.save_edit(case, surgeon, Content(segments, events=list(events)), base=case.current_revision)
        case.refresh_from_db()
        return whole_case(case)

    without = forecasts_with()
    marked = forecasts_with(Event(part, 19_500_000, 19_500_000, kind.pk))  # at 79.5 s of the case
    assert (marked.forecasts[:80], marked.answers[:80]) == (without.forecasts[:80], without.answers[:80])
    assert marked.answers[80] != without.answers[80]
    (surprises.cache_folder(case) / "surprises.json").unlink()
    assert without.surprises != marked.surprises == whole_case(case).surprises

    assert forecasts_with(Event(part, 19_500_000, 19_500_000, kind.pk, confidence=0.9)).answers == without.answers
    review.approve(case, surgeon, case.current_revision)
    case.refresh_from_db()
    assert whole_case(case).forecasts == marked.forecasts
