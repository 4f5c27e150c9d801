from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.forecast.answer_scoring import AnswerBoard
from inference.forecast.answers import Answers
from inference.forecast.compact import agents_fit
from inference.forecast.compact.blend_fit import Trial, fit_blend
from inference.forecast.compact.durations import fit_durations, lasting
from inference.forecast.compact.history import carried_forward
from inference.forecast.compact.tally import Tally
from inference.forecast.compact.time_left import fit_time_left, time_left
from inference.forecast.outcomes import ENDS, LONGEST_PAUSE, Outcomes
from inference.forecast.schedule import Schedule
from inference.forecast.tree import Tree
from inference.forecast.usual import usual_answers
from inference.recording import UNLABELLED
from tests.inference.forecast.toys import TREE, recording

PHASES = Tree([("a",), ("b",), ("c",)])
timelines = st.lists(st.tuples(st.integers(-1, 5), st.integers(1, 6)), max_size=12).map(
    lambda stays: np.repeat(*np.array([*stays, (0, 1)]).T)
)


@settings(max_examples=40)
@given(timelines)
def test_outcomes_and_tallies_agree_with_going_second_by_second(labels):
    moments, nodes = np.flatnonzero(labels != UNLABELLED), TREE.lineage[carried_forward(labels)]
    truth, tally = Outcomes.of(labels, TREE, moments), Tally(labels, TREE, moments)
    for row, moment in enumerate(moments):
        past = nodes[moments[0] : moment + 1]
        assert tally.seconds[row].tolist() == np.bincount(past.ravel(), minlength=len(TREE.nodes)).tolist()
        for level, node in enumerate(nodes[moment]):
            later = [*nodes[moment:, level], ENDS]
            wait = next(at for at, other in enumerate(later) if other != node)
            assert (truth.next[row, level], truth.change_s[row, level]) == (later[wait], wait)
            assert truth.imminent[row, level] == (labels[moment + 1 : moment + wait] == UNLABELLED).all()
            assert tally.held[row, level] == np.argmax(np.append(past[::-1, level], -1) != node)
    alone = Tally(labels, TREE, moments[-1:])
    np.testing.assert_allclose(np.array(alone.cues())[:, 0], np.array(tally.cues())[:, -1], atol=1e-6)


def test_nothing_is_known_of_what_follows_a_long_gap():
    labels = np.repeat([0, UNLABELLED, 1], [5, LONGEST_PAUSE + 1, 5])
    truth = Outcomes.of(labels, PHASES, np.array([4, len(labels) - 1]))
    assert truth.known.ravel().tolist() == truth.imminent.ravel().tolist() == [False, True]


def test_durations_keep_both_peaks_and_rule_nothing_out():
    seconds = np.resize([10, 11, 300, 330], 400)
    durations = fit_durations(np.zeros(400, int), seconds, PHASES)
    fresh, old = np.exp(lasting(durations, np.zeros((2, 1), int), np.array([[1], [5000]]), [2, 60, 3000])[:, 0])
    assert fresh == pytest.approx([1, 0.5, 0], abs=0.07)
    assert old[1] > 0.9


def operation(random):
    """A slow one is slow in every phase."""
    return np.repeat([0, 1, 2], (600 * random.lognormal(0, 0.4) * random.lognormal(0, 0.2, 3)).astype(int))


def test_the_time_left_follows_the_pace_so_far():
    random, board = np.random.default_rng(0), AnswerBoard(PHASES)
    training = [operation(random) for _ in range(20)]
    model, usual = fit_time_left(training, PHASES), usual_answers(training, PHASES)
    for labels in (operation(random) for _ in range(30)):
        moments = np.arange(0, len(labels), 60)
        trivial = usual[labels[moments]]
        own = Answers(trivial.next, trivial.change_s, time_left(model, Tally(labels, PHASES, moments)))
        board.add(labels, moments, moments, own, trivial)
    scores = board.scores()["remaining_s"]
    assert scores["mean_error"] < scores["usual"]["mean_error"]
    assert 0.7 < scores["coverage"] < 0.92
    quick, slow = (
        time_left(model, Tally(np.repeat([0, 1], [first, 61]), PHASES, np.array([first + 60]))) for first in (300, 1200)
    )
    assert (slow > 1.2 * quick).all()


def test_one_case_gives_a_wide_range_even_long_after_its_own_end():
    model = fit_time_left([np.repeat([0, 1, 2], 600)], PHASES)
    low, median, high = time_left(model, Tally(np.zeros(9000, int), PHASES, np.array([300, 8999]))).T
    assert median[0] == pytest.approx(1500, rel=0.2)
    assert median[1] > 1200
    assert (high > 4 * low).all()


def test_the_blend_falls_back_where_the_agents_lose_and_widens_a_narrow_range():
    truth = np.random.default_rng(0).lognormal(np.log(100), 0.3, 500)
    winning, losing, stuck = [[0.9, 0.3, 0, 1]], [[0.1, 0.6, 0, 1]], [[0.5, 0.5, 1, 1]]
    narrow, biased = ([[*(scale * np.array([80, 100, 125])), 100, each, 1] for each in truth] for scale in (1, 3))
    trial = Trial(list(map(np.array, (winning, losing, stuck))), list(map(np.array, (narrow, biased))), changes=50)
    blend = fit_blend([trial] * 20, horizons=2, depth=1)
    assert blend.shares == pytest.approx(np.eye(3), abs=0.03)
    assert blend.timing[0, 1:].min() > 1.5
    assert blend.timing[1, 0] > 0.85


def test_an_event_says_what_comes_next_from_its_own_second_on(monkeypatch):
    def case(seed):
        """Phase a is followed by c after a bleed, and otherwise by b."""
        bleeds = np.random.default_rng(seed).random(40) < 0.5
        labels = np.column_stack([0 * bleeds, 1 + bleeds]).repeat(20)
        return replace(recording(labels), events={7: 40 * np.flatnonzero(bleeds) + 12})

    monkeypatch.setattr(agents_fit, "MAX_UPDATES", 200)
    model = agents_fit.fit_compact([case(0), case(1)], PHASES, Schedule((1,), (1,)))
    calm, moments = replace(case(2), events={}), np.array([411, 415])
    with_bleed, without = (model.both(each, moments)[1].next[:, 2] for each in (replace(calm, events={7: [412]}), calm))
    assert with_bleed[0] == without[0]
    assert with_bleed[1] > without[1] + 0.25
