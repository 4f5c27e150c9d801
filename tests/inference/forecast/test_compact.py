import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.errors import InferenceError
from inference.forecast.compact import agents_fit
from inference.forecast.compact.agents import CompactForecaster, WatchingAgents
from inference.forecast.compact.agents_fit import fit_compact
from inference.forecast.compact.cross_validation import cross_validate
from inference.forecast.compact.history import History
from inference.forecast.loop import at_horizons, roll
from inference.forecast.schedule import Schedule
from inference.forecast.surprise import surprises
from inference.recording import UNLABELLED
from tests.inference.forecast.toys import TREE, recording, routine, trees

SCHEDULE = Schedule()


def announced(seed, seconds=900):
    """Labels in a random order, whose frames show what will be done five seconds later."""
    random = np.random.default_rng(seed)
    labels = np.repeat(random.integers(6, size=seconds), random.integers(5, 25, seconds))[: seconds + 5]
    features = np.eye(6)[labels[5:]] + random.normal(0, 0.1, (seconds, 6)) + random.normal(size=6)
    return recording(labels[:seconds], features.astype(np.float32), f"case {seed}")


@pytest.fixture(autouse=True, scope="module")
def _brief_training():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(agents_fit, "MAX_UPDATES", 120)
        yield


@pytest.fixture(scope="module")
def watcher():
    return fit_compact([announced(seed) for seed in range(3)], TREE, SCHEDULE, with_frames=True)


@pytest.fixture(scope="module")
def by_labels():
    return fit_compact([recording(routine(seed, 1500)) for seed in range(2)], TREE, SCHEDULE)


@settings(max_examples=30)
@given(st.integers(0, 198), st.integers(10, 99), st.integers(0, 150))
def test_a_forecast_uses_nothing_from_its_future(watcher, moment, seed, other_length):
    case, other = announced(5, 200), announced(seed, 200)
    other.labels[::7] = -1
    changed = recording(
        *(
            np.concatenate([past[: moment + 1], future[:other_length]])
            for past, future in ((case.labels, other.labels), (case.features, other.features))
        )
    )
    moments = np.arange(moment + 1)
    (forecast, answers), (same_forecast, same_answers) = watcher.both(case, moments), watcher.both(changed, moments)
    np.testing.assert_allclose(same_forecast, forecast, atol=1e-5)
    np.testing.assert_allclose(same_answers.next, answers.next, atol=1e-5)
    np.testing.assert_allclose(same_answers.times, answers.times, atol=1)


def test_dwell_time_and_recent_labels_beat_the_transition_table():
    cases = [recording(routine(seed, 1500), name=str(seed)) for seed in range(2)]
    scores = cross_validate(cases, TREE, SCHEDULE, max_folds=2).scores("labels")
    for row in (scores["horizons"][seconds] for seconds in ("1", "5")):
        assert row["log_loss"] < row["transition_table"]["log_loss"]
    assert scores["horizons"]["5"]["accuracy"] > scores["horizons"]["5"]["transition_table"]["accuracy"] + 0.2
    assert scores["next"][-1]["accuracy"] > 0.95 > 0.9 > scores["next"][-1]["usual"]["accuracy"]
    wait = scores["change_s"][-1]
    assert wait["mean_error"] < 0.8 * wait["usual"]["mean_error"]
    assert wait["coverage"] > 0.75


def test_the_rebalanced_prior_is_undone():
    random = np.random.default_rng(0)
    labels = np.cumsum((random.random(12000) < 0.02) * random.integers(1, 6, 12000)) % 6
    model = fit_compact([recording(labels[:8000])], TREE, SCHEDULE)
    held_out, moments = recording(labels[8000:]), np.arange(4000)
    change = 1 - model.forecast(held_out, moments)[moments, :, held_out.labels].mean(axis=0)
    assert change[:2] == pytest.approx([0.02, 1 - 0.98**5], rel=0.3)


def test_frames_help_where_they_show_what_is_coming(watcher):
    case, moments = announced(9), np.arange(100, 890)
    guesses = watcher.forecast(case, moments)[:, 1].argmax(axis=1)
    truth = case.labels[moments + 5]
    assert np.mean(guesses == truth) > np.mean(case.labels[moments] == truth) + 0.1


def test_a_generated_picture_changes_later_decisions_only(watcher):
    case = announced(9)

    def forecast(shown):
        agents = WatchingAgents(watcher, lambda image: case.features.mean(axis=0) + np.eye(6)[[image]], case, 300)
        vision = None if shown is None else (lambda *_: shown, 0)
        return at_horizons(roll(agents, TREE, SCHEDULE, case.labels[[300]], vision), SCHEDULE)[0]

    one, other = (state for state in np.roll(range(6), -case.labels[300])[1:3])
    assert forecast(None) == pytest.approx(watcher.forecast(case, np.array([300]))[0], abs=1e-5)
    assert forecast(one)[0] == pytest.approx(forecast(None)[0])
    assert forecast(one)[1, one] > 2 * forecast(other)[1, one]


def test_a_slip_is_a_surprise_and_the_routine_is_not(by_labels):
    labels, moments = routine(7), np.arange(600)

    def found():
        nearest = by_labels.forecast(recording(labels), moments)[:, 0]
        last = np.flatnonzero(np.diff(labels))
        return [moments[last[change] + 1] for change in surprises(labels[last], labels[last + 1], nearest[last])]

    assert found() == []
    slip = np.flatnonzero(labels == 4)[30]
    labels[slip : slip + 3] = 1
    assert found()[0] == slip


@settings(max_examples=25)
@given(trees, st.lists(st.integers(-1, 8), max_size=30))
def test_any_taxonomy_and_any_scrap_of_labels_give_probabilities(tree, labels):
    case = recording(np.minimum([*labels, 0], len(tree.paths) - 1))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(agents_fit, "MAX_UPDATES", 3)
        moments = np.flatnonzero(case.labels >= 0)
        forecasts, answers = fit_compact([case], tree, SCHEDULE).both(case, moments)
    by_level = answers.next @ np.eye(tree.depth)[tree.level]
    assert 0 <= answers.next.min() <= by_level.max() <= 1 + 1e-4
    assert not answers.next[tree.runs_through[case.labels[moments]]].any()
    assert answers.times.min() >= 1
    assert np.diff(answers.times, axis=2).min() >= 0, "low, median, high"
    assert np.diff(answers.times, axis=1).max() <= 0, "no level outlasts the one above it"
    assert forecasts.min() > 0
    assert forecasts.sum(axis=-1) == pytest.approx(1, abs=1e-4)


def test_a_saved_forecaster_is_the_same_and_is_never_overwritten(watcher, tmp_path):
    folder, case, moments = tmp_path / "model", announced(9), np.arange(50)
    watcher.save(folder, {})
    assert np.array_equal(CompactForecaster.load(folder).forecast(case, moments), watcher.forecast(case, moments))
    with pytest.raises(InferenceError, match="never overwritten"):
        watcher.save(folder, {})
    (folder / "model.safetensors").write_bytes(b"damaged")
    with pytest.raises(InferenceError, match="damaged"):
        CompactForecaster.load(folder)


@pytest.mark.parametrize("seed", range(10))
def test_summing_up_the_past_gives_the_cues_of_a_pass_over_all_of_it(seed):
    random = np.random.default_rng(seed)
    labels = random.integers(UNLABELLED, len(TREE.paths), 60).repeat(random.integers(1, 40, 60))
    labels[: 5 * (seed % 2)] = UNLABELLED
    for since in 7, random.integers(len(labels)), len(labels) - 1:
        moments = since + np.flatnonzero(labels[since:] != UNLABELLED)
        whole = History(labels, TREE).cues(moments)
        np.testing.assert_allclose(History(labels, TREE, since).cues(moments), whole, atol=1e-4)
