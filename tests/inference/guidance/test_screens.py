import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.guidance import grid, tour
from inference.guidance.basis import Basis, Known
from inference.guidance.belief import Belief
from inference.guidance.finish import doubtful_places, next_screen
from inference.guidance.look_alikes import look_alikes
from inference.guidance.looks import looks_of, picture_changes
from inference.recording import UNLABELLED, runs
from tests.inference import cases

PATHS = sorted(cases.PATHS)  # so that a path's number is also its number among the candidates
SETUP, CUT, WASH, SUTURE = (
    PATHS.index(cases.PATHS[each]) for each in (cases.SETUP, cases.CUT, cases.WASH, cases.SUTURE)
)
TRUTH = np.repeat([SETUP, CUT, SUTURE], 300)


def basis_for(seen, looks=None, strength=0.1, timeline=TRUTH):
    return Basis(cases.evidence_from(seen, [timeline] * 5, PATHS, strength), PATHS, looks)


def answer(known, samples, labels, depth=3):
    known.labels[samples], known.depth[samples] = labels, depth


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 80), st.sampled_from([0, 0.1, 0.9, 1]), st.booleans(), st.integers(0, 2**32))
def test_whatever_is_known_holds_and_every_screen_asks_something_new(samples, share, model, seed):
    random = np.random.default_rng(seed)
    looks, levels = looks_of(random.normal(size=(samples, 5))), 3 if model else 1
    depth = random.integers(1, levels + 1, samples) * (random.random(samples) < share)
    known = Known(np.where(depth, random.integers(-1, len(PATHS), samples), UNLABELLED), depth)
    known.depth[(known.labels == UNLABELLED) & (depth > 0)] = levels  # a gap is a gap on every level
    seen = random.integers(len(PATHS), size=samples)
    basis = basis_for(seen, looks, strength=3) if model else Basis.without_model(known, len(PATHS), looks)
    belief = Belief.of(basis, known)
    for level, nodes in enumerate(basis.nodes):
        pinned, free = known.pinned(level), known.depth <= level
        assert (belief.nodes(level)[pinned] == nodes[known.labels[pinned]]).all()
        assert not belief.doubt[level, ~free].any()
        strip = tour.next_strip(belief, level)
        assert free[strip.samples].any() and len(strip.samples) <= tour.STILLS if free.any() else strip is None
    if page := grid.next_page(belief):
        for still, start, end in zip(page.samples, page.starts, page.ends, strict=True):
            assert start <= still < end
            assert free[start:end].all()
            assert set(basis.names[-1][belief.labels[start:end]]) == {basis.names[-1][belief.labels[page.samples[0]]]}
    assert free[look_alikes(belief, seen, known.pinned(levels - 1))].all()
    assert all(belief.doubt[-1, [place.start, place.end - 1]].all() for place in doubtful_places(belief.doubt[-1]))
    assert free.any() or next_screen(belief) is None


def test_one_answer_against_a_confident_model_makes_no_sliver():
    known = Known.nothing(len(TRUTH))
    answer(known, 450, SUTURE)
    _, starts, ends = runs(Belief.of(basis_for(TRUTH, strength=5), known).labels)
    assert (ends - starts).min() >= 30


def test_the_tour_finds_a_missed_phase_and_puts_a_slip_right():
    basis, known = basis_for(np.repeat([CUT, SUTURE], [500, 400])), Known.nothing(len(TRUTH))
    truth = np.repeat([SETUP, CUT, SUTURE], [20, 580, 300])
    answer(known, 200, SUTURE, depth=1)
    strips = 0
    while (strip := tour.next_strip(belief := Belief.of(basis, known), 0)).worthwhile:
        answer(known, strip.samples, truth[strip.samples], depth=1)
        assert (strips := strips + 1) < 15
    wanted = basis.nodes[0][truth]
    assert runs(belief.nodes(0))[0].tolist() == runs(wanted)[0].tolist()
    assert (belief.nodes(0) != wanted).sum() <= 5


def test_with_no_model_the_tour_finds_a_first_phase_of_two_samples():
    truth, known = np.repeat([0, 1, 2], [2, 400, 300]), Known.nothing(702)
    while (strip := tour.next_strip(belief := Belief.of(Basis.without_model(known, 3, None), known), 0)).worthwhile:
        answer(known, strip.samples, truth[strip.samples], depth=1)
    assert runs(belief.labels)[0].tolist() == [0, 1, 2]


def test_the_grid_splits_a_segment_whose_inside_is_doubtful():
    dense = np.tile(np.repeat([CUT, WASH], 20), 5)
    basis = basis_for(np.full(100, CUT), strength=1, timeline=dense)
    basis.evidence.levels[-1].log_likelihood[43:51] = 0
    basis.evidence.levels[-1].log_likelihood[43:51, WASH] = 0.3
    belief = Belief.of(basis, Known.nothing(100))
    assert (belief.labels == CUT).all()
    page = grid.next_page(belief)
    assert 40 <= page.starts[0] < page.ends[0] <= 54


def test_changes_are_proposed_where_the_picture_changes():
    scenes = np.repeat(np.eye(4), [40, 25, 60, 30], axis=0)
    assert {40, 65, 125} <= set(picture_changes(looks_of(np.random.default_rng(0).normal(scenes, 0.05))))
