"""What comes next, how soon and how long is left; where a forecast starts from; and teaching mode's questions."""

import numpy as np
import pytest
from django.core.management import CommandError
from hypothesis import given
from msgspec import to_builtins

from annotations import readings, timelines
from annotations.content import Content
from annotations.errors import Refusal
from annotations.models import Label
from annotations.segments import SECOND
from annotations.taxonomy.editing import rename
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.grid import SampleGrid
from indexer.forecasting import causal
from indexer.forecasting.levels import Levels
from indexer.forecasting.outlook import forecast_at
from indexer.forecasting.teaching import Lesson
from indexer.forecasting.whole_case import whole_case
from inference.decoding.evidence import Decoding
from tests.factories import PATHS, api_client, edit, make_case, make_member, segments_of, store_causal, store_prelabel
from tests.inference.forecast.toys import NAMES, imported_case, spans, trees


def timeline(labels, lengths):
    return spans(np.repeat(labels, lengths))


def said(outlook):
    """Without what it reveals."""
    levels = [(level.next, level.change_s) for level in outlook.levels]
    return outlook.state, levels, outlook.remaining_s, [horizon.likely for horizon in outlook.horizons]


def test_every_level_is_answered_without_hindsight(trained, scopeline):
    case, looked = make_case(trained, "new"), timeline([0, 2], [30, 90])
    store_prelabel(case, timeline([0, 2, 3, 5], [20, 20, 20, 60]), causal_spans=looked)

    printed = scopeline("forecast", "new", "--at=45", "--json")
    assert (printed["state"]["path"], printed["actual"]["path"]) == (NAMES[2], NAMES[3])
    assert (printed["state_from"], printed["actual_remaining_s"]) == ("prelabel", 75)
    assert 0 < printed["remaining_s"]["low"] <= printed["remaining_s"]["median"] <= printed["remaining_s"]["high"]
    remaining, *rows = whole_case(case, 45, 1).answers[0]
    assert remaining == list(printed["remaining_s"].values())
    for depth, (level, row) in enumerate(zip(printed["levels"], rows, strict=True), 1):
        assert level["now"]["names"] == list(PATHS[2][:depth])
        assert level["now"]["names"] not in [step["names"] for step in level["next"]] != []
        assert (level["actual"]["step"]["names"], level["actual"]["after_s"]) == (list(PATHS[5][:depth]), 15)
        assert row[:3] == list(level["change_s"].values())
        assert row[4:8] == [level["actual"]["step"]["label"], 15, 0, level["next"][0]["label"]]
    assert forecast_at(case, 70 * SECOND).levels[0].actual.step is None
    assert "Time left: about" in scopeline("forecast", "new", "--at=45")

    # Neither another pre-label nor a person's labels change how it looked then.
    before = said(forecast_at(case, 45 * SECOND))
    store_prelabel(case, timeline([4, 1], [40, 80]), causal_spans=looked)
    assert said(forecast_at(case, 45 * SECOND)) == before
    edit(case, make_member(trained), timeline([5], [120]))
    assert said(forecast_at(case, 45 * SECOND, as_it_looked=True)) == before
    assert scopeline("forecast", "new", "--at=45", "--json")["state"]["path"] == NAMES[5]
    assert scopeline("forecast", "new", "--at=45", "--as-it-looked", "--json")["state"]["path"] == NAMES[2]

    # A model that was in doubt expects more of the other label.
    sure, version = forecast_at(case, 45 * SECOND, as_it_looked=True), trained.model_versions.first()
    doubt = Decoding(np.full(121, 2), np.tile([0, 0, 0.6, 0, 0, 0.4], (121, 1)), np.arange(6))
    causal.store(case, causal.parts_of(case), version, SampleGrid(case.layout().durations, SECOND), doubt)
    unsure = forecast_at(case, 45 * SECOND, as_it_looked=True)
    assert (sure.confidence, unsure.confidence, forecast_at(case, 45 * SECOND).confidence) == (1, 0.6, None)
    assert [guess.probability > 0.3 for guess in unsure.horizons[0].likely if guess.path == NAMES[5]] == [True]

    other = make_case(trained, "other")
    store_prelabel(other, looked)
    causal.file_of(other).unlink()
    with pytest.raises(CommandError, match=r"made with hindsight.*no video"):
        scopeline("forecast", "other", "--at=45")
    assert whole_case(other).forecasts == [None] * 120

    # A merge turns a change into none.
    store_causal(case, version, looked)
    likeliest = forecast_at(case, 45 * SECOND, as_it_looked=True).levels[-1].next[0]
    rename(trained, likeliest.path, NAMES[2], merge=True)
    merged = forecast_at(case, 45 * SECOND, as_it_looked=True).levels[-1]
    assert merged.now.path == NAMES[2] not in [step.path for step in merged.next]


@given(trees)
def test_a_step_is_named_by_just_enough_of_its_path(tree):
    taxonomy = Taxonomy.__new__(Taxonomy)
    taxonomy.labels = {pk: Label(pk=pk, path=list(path)) for pk, path in enumerate(tree.paths, 1)}
    levels = Levels(taxonomy)
    for level in range(tree.depth):
        steps = [levels.step(node) for node in np.flatnonzero(levels.tree.level == level)]
        assert len({step.short for step in steps}) == len(steps)
        for step in steps:
            assert taxonomy.labels[step.label].path[: level + 1] == step.names
            is_unique = [other.names[-1] for other in steps].count(step.names[-1]) == 1
            assert step.short == step.names[-1] or not is_unique


def questions(case, level):
    lesson, found = Lesson(case, level), []
    while question := lesson.after(found[-1].stop if found else 0):
        found.append(question)
    return found


def test_only_checked_changes_that_can_be_watched_are_asked(project):
    case, member = make_case(project, "new"), make_member(project)
    labels = timeline([0, 2, 3, 2, 4, 5], [20, 20, 2, 5, 33, 40])

    def check(start, end):
        content = Content(segments_of(case, labels), case.layout().between(start * SECOND, end * SECOND))
        timelines.save_edit(case, member, content, base=case.current_revision)

    store_prelabel(case, labels)
    with pytest.raises(Refusal, match="No one has checked"):
        Lesson(case, 0)

    check(18, 79)
    first, second = questions(case, 2)
    assert [(each.stop, each.change, each.answer.path) for each in (first, second)] == [
        (37, 40, NAMES[3]),
        (44, 47, NAMES[4]),
    ]
    assert first.end == second.stop
    assert first.choices == sorted(list(path) for path in PATHS if path != PATHS[2])
    assert first.forecast is None

    check(0, 120)
    assert [each.answer.names for each in questions(case, 0)] == [[PATHS[2][0]], [PATHS[5][0]]]
    ask = f"/api/cases/{case.pk}/question/"
    assert api_client(member).get(ask, {"after": 17}).json() == {"question": to_builtins(questions(case, 0)[1])}
    assert api_client(member).get(ask, {"level": "any"}).status_code == 400

    blind = make_case(project, "blind")
    store_prelabel(blind, labels)
    readings.start(blind, make_member(project, "admin"), [member, make_member(project)], with_prelabel=True)
    assert "read blind" in api_client(member).get(f"/api/cases/{blind.pk}/question/").data["detail"]


def test_no_question_stops_on_a_hidden_picture(project):
    case = imported_case(project, "recorded", np.repeat([0, 2, 3, 5], [6, 6, 2, 6]), video=True)
    assert [each.change for each in questions(case, 2)] == [6, 12]
    project.labels.filter(path=list(PATHS[0])).update(out_of_body=True)
    assert [each.change for each in questions(case, 2)] == [12]
