"""Forecasts through the commands and the API, on projects that have labels but no video."""

import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pytest
from django.core.management import CommandError

from annotations import review
from annotations.segments import SECOND
from annotations.taxonomy.editing import add_label, rename
from indexer.forecasting import surprises
from indexer.forecasting.outlook import forecast_at
from inference.forecast import surprise
from inference.forecast.compact import agents_fit
from tests.factories import api_client, edit, make_case, make_member, make_project, run_queued_jobs, store_prelabel
from tests.inference.forecast.toys import NAMES, imported_case, routine, spans


@pytest.fixture
def case(trained):
    case = make_case(trained, "new")
    store_prelabel(case, spans(routine(5, 120)))
    return case


@pytest.fixture
def surgeon(project):
    return make_member(project, "surgeon")


@pytest.fixture
def fetch(surgeon, case):
    return lambda: api_client(surgeon).get(f"/api/cases/{case.pk}/forecasts/").json()


def test_training_needs_no_video_and_learns_only_from_trusted_timelines(project, scopeline, surgeon):
    store_prelabel(make_case(project, "prelabelled"), [(0, 120, NAMES[0])])
    corrected = make_case(project, "corrected")
    revision = edit(corrected, surgeon, [(0, 120, NAMES[0])])
    assert "there is no STALNet" in scopeline("train")
    assert scopeline("evaluate", "--forecast", "--json")["cases"] == ["a", "b"]
    review.approve(corrected, surgeon, revision)
    assert scopeline("train", "--exclude=a", "--json")["forecasters"][0]["cases"] == ["b", "corrected"]
    assert scopeline("forecast", "a", "--at=3", "--json")["forecaster"] == {
        "number": 2,
        "kind": "labels",
        "description": "Compact agents, from labels",
        "learned_from_case": False,
        "skill": project.forecasters.get(number=2).scores["skill"],
    }


def test_evaluation_has_the_chosen_horizons(project, scopeline):
    horizons = scopeline("evaluate", "--forecast", "--horizons=2,12/5", "--json")["horizons"]
    assert list(horizons) == ["2", "12"]
    assert horizons["12"]["seconds"] == 2 * (600 - 12)
    assert all(0 < row["accuracy"] <= row["top3"] <= 1 and row["log_loss"] > 0 for row in horizons.values())


def test_bad_input_names_its_cause(project, scopeline):
    def refused(cause, *arguments):
        with pytest.raises(CommandError, match=cause):
            scopeline(*arguments)

    refused("no forecaster yet", "forecast", "a", "--at=3")
    refused("do not lead from 5 s", "train", "--horizons=5,12/5")
    refused("whole seconds", "evaluate", "--forecast", "--horizons=soon")
    refused("each later than the one before", "train", "--horizons=30,5")
    refused("1 s or more", "train", "--horizons=0")
    refused("a horizon apart", "evaluate", "--forecast", "--horizons=900/900")
    refused("no effect without --forecast", "evaluate", "--horizons=5")
    refused("no effect without --vlm or --generator", "train", "--updates=5")
    refused("whole number from 1 to 1000000$", "train", "--vlm", "--updates=0")
    refused("takes no --fine-tune", "train", "--generator", "--fine-tune")
    refused("goes with --generator", "train", "--vlm", "--perceptual")
    refused("no case named", "train", "--exclude=z")
    project.cases.filter(name="b").delete()
    refused("two labelled cases", "evaluate", "--forecast")
    assert "No case could be held out" in scopeline("train")
    make_case(project, "empty")
    refused("no timeline", "forecast", "empty", "--at=3")
    refused("runs from 0:00 to 10:00", "forecast", "a", "--at=600")
    refused("runs from 0:00 to 10:00", "forecast", "a", "--at=-1")
    refused("number of seconds", "forecast", "a", "--at=nan")
    refused("no forecaster 9", "forecast", "a", "--at=3", "--forecaster=9")
    refused("no video", "forecast", "a", "--at=3", "--previews")
    refused("labelled, screened video", "train", "--generator")
    refused("takes no --exclude", "train", "--vlm", "--exclude=a")


def test_a_single_label_is_forecast_to_stay(transactional_db, scopeline):
    project = make_project("P")
    project.labels.exclude(path=NAMES[0].split(".")).delete()
    cases = [imported_case(project, name, np.zeros(80, int)) for name in "ab"]
    scopeline("train")
    assert [each["change"] for each in scopeline("forecast", "a", "--at=3", "--json")["horizons"]] == [0] * 4
    member = api_client(make_member(project))
    assert member.get(f"/api/cases/{cases[0].pk}/forecasts/").json()["surprises"] == []
    assert member.get(f"/projects/{project.pk}/forecasts/").status_code == 200


def test_the_command_the_api_and_the_whole_case_agree(case, scopeline, surgeon, fetch):
    printed, whole = scopeline("forecast", "new", "--at=70.9", "--json"), fetch()
    assert api_client(surgeon).get(f"/api/cases/{case.pk}/forecast/?at_us=70900000").json() == printed
    assert (printed["second"], printed["state_from"], whole["by_person"][70]) == (70, "prelabel", False)
    for horizon, (change, *pairs) in zip(printed["horizons"], whole["forecasts"][70], strict=True):
        assert [guess["label"] for guess in horizon["likely"]] == pairs[::2]
        chances = [horizon["change"], *(guess["probability"] for guess in horizon["likely"])]
        assert np.multiply(chances, 1000) == pytest.approx([change, *pairs[1::2]], abs=1)
    assert [each["actual"] and each["actual"]["label"] for each in printed["horizons"]][2:] == [
        whole["labels"][100],
        None,
    ]
    assert "not for guiding an operation" in scopeline("forecast", "new", "--at=70")


def test_an_edit_changes_the_forecasts_after_it_and_none_before(case, surgeon, fetch):
    before, labels = fetch(), routine(5, 120)
    labels[80:] = 1
    revision = edit(case, surgeon, spans(labels))
    after = fetch()
    assert after["revision"] == revision.pk
    assert after["forecasts"][:80] == before["forecasts"][:80]
    assert after["forecasts"][80] != before["forecasts"][80]


def test_a_stretch_costs_only_itself_and_an_edit_only_the_surprises_near_it(case, surgeon, fetch, monkeypatch):
    monkeypatch.setattr(surprises, "BLOCK_SECONDS", 20)
    monkeypatch.setattr(surprise, "IMPROBABLE", 1.1)
    whole, url = fetch(), f"/api/cases/{case.pk}/forecasts/"
    stretch = api_client(surgeon).get(url, {"start": 50, "length": 5}).json()
    assert np.array(stretch["forecasts"]) == pytest.approx(np.array(whole["forecasts"][50:55]), abs=1)
    assert (stretch["labels"], stretch["case_seconds"]) == (whole["labels"][50:115], 120)
    assert stretch["surprises"] == whole["surprises"] != []
    assert all(whole["labels"][each["second"]] == each["label"] for each in whole["surprises"])
    assert api_client(surgeon).get(url, {"start": 500}).json()["forecasts"] == []
    assert api_client(surgeon).get(url, {"start": -1}).status_code == 400

    labels = routine(5, 120)
    labels[5:8] = (labels[4] + 1) % len(NAMES)
    edit(case, surgeon, spans(labels))
    after_edit = fetch()["surprises"]
    (surprises.cache_folder(case) / "surprises.json").unlink()
    assert after_edit == fetch()["surprises"]

    monkeypatch.setattr(surprises, "SMALL_CASE_CHANGES", 1)
    fetch()
    labels[45:48] = (labels[44] + 1) % len(NAMES)
    edit(case, surgeon, spans(labels))
    monkeypatch.setattr(surprises, "_find", find := Mock(wraps=surprises._find))
    assert 45 in [each["second"] for each in fetch()["surprises"]]
    assert find.call_count == 2


def test_surprises_are_kept_until_the_parts_or_the_forecaster_change(case, scopeline, fetch, monkeypatch):
    first = fetch()
    with monkeypatch.context() as patch:
        patch.delattr(surprises, "_find")
        assert fetch() == first
    case.parts.filter(position=0).update(position=2)
    assert fetch()["labels"] == first["labels"][60:] + first["labels"][:60]
    scopeline("train")
    assert fetch()["forecaster"]["number"] == 2


def test_a_forecaster_survives_renames_and_merges(case, fetch):
    def likely():
        return {guess.path: guess.probability for guess in forecast_at(case, 3 * SECOND).horizons[2].likely}

    before = likely()
    first, second = [path for path in before if path != NAMES[0]][:2]
    fetch()
    rename(case.project, first, "Renamed.Step")
    assert likely()["Renamed.Step"] == before[first]
    rename(case.project, second, "Renamed.Step", merge=True)
    assert likely()["Renamed.Step"] == pytest.approx(before[first] + before[second], abs=1e-3)
    assert 1000 * likely()["Renamed.Step"] == pytest.approx(fetch()["forecasts"][3][2][2], abs=1)


def test_a_gap_and_a_new_label_have_no_forecast(case, scopeline, surgeon, fetch):
    add_label(case.project, "Brand.New")
    edit(case, surgeon, [(0, 10, NAMES[0]), (20, 30, "Brand.New"), (30, 40, NAMES[2])])
    assert [bool(fetch()["forecasts"][second]) for second in (5, 15, 25, 35)] == [True, False, False, True]
    for second, cause in ((15, "no label at 0:15"), (25, "newer than Forecaster 1")):
        with pytest.raises(CommandError, match=cause):
            scopeline("forecast", "new", f"--at={second}")
    edit(case, surgeon, [])
    assert fetch()["forecasts"] == [None] * 120


def test_similar_clips_come_from_other_trusted_cases_and_the_most_alike_first(case, surgeon):
    def similar():
        return api_client(surgeon).get(f"/api/cases/{case.pk}/similar-clips/?at_us=3000000").json()

    step = NAMES.index(similar()["step"]["path"])
    case.project.cases.filter(name__in="ab").delete()
    imported_case(case.project, "alike", np.repeat([0, step], 20))
    imported_case(case.project, "unlike", np.repeat([4 if step == 5 else 5, step], 10))
    edit(make_case(case.project, "unapproved"), surgeon, spans(np.repeat([0, step], 4)))
    assert [(clip["case"], clip["second"]) for clip in similar()["clips"]] == [("alike", 20), ("unlike", 10)]


def test_the_pages_show_the_scores(trained):
    admin = api_client(make_member(trained, "admin"))
    job = admin.post(f"/api/projects/{trained.pk}/evaluate-forecasts/").data
    run_queued_jobs()
    log_loss = f"{trained.forecasters.get().scores['horizons']['30']['log_loss']:.3f}"
    for url in (f"/projects/{trained.pk}/models/", f"/projects/{trained.pk}/forecasts/", job["url"]):
        assert log_loss in admin.get(url).text
    assert "there is no STALNet" in admin.get(trained.jobs.get(kind="train").get_absolute_url()).text


def test_forecasting_from_the_command_line_imports_no_torch():
    script = "import sys, indexer.wsgi, indexer.management.commands.forecast; print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"


def test_real_labels_are_forecast_better_than_by_the_transition_table(scopeline, sample_data, monkeypatch):
    monkeypatch.setattr(agents_fit, "MAX_UPDATES", 150)
    scopeline("ingest", *sorted((sample_data / "temset").iterdir())[1:3])
    scores = scopeline("evaluate", "--forecast", "--json")
    for row in scores["horizons"].values():
        assert row["log_loss"] < row["transition_table"]["log_loss"]
    assert scores["next"][-1]["top3"] > scores["next"][-1]["usual"]["top3"]
    assert scores["remaining_s"]["coverage"] > 0.6
