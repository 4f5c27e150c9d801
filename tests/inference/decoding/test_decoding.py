from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.decoding.decoder import MAX_CANDIDATES
from inference.decoding.evidence import Evidence, decode
from inference.errors import InferenceError
from inference.hierarchy import level_nodes
from inference.recording import UNLABELLED
from tests.inference import cases
from tests.inference.cases import evidence_from

# In sorted order, a path's number is also its number among the candidates.
PATHS = sorted(cases.PATHS)
SETUP, CUT, WASH, SUTURE = (
    PATHS.index(cases.PATHS[each]) for each in (cases.SETUP, cases.CUT, cases.WASH, cases.SUTURE)
)

TRUTH = np.repeat([SETUP, CUT, SUTURE], 100)
pin_lists = st.lists(st.one_of(st.just(UNLABELLED), st.integers(0, len(PATHS) - 1)), min_size=1, max_size=40).map(
    np.array
)


def evidence_for(labels, strength=0.5):
    evidence = evidence_from(labels, [TRUTH] * 5, PATHS, strength, smoothing=0.001)
    top, *below = evidence.levels
    # Without the pull of the usual timing, so that only the picture and the pins decide.
    seen = strength * np.eye(len(top.parents))[level_nodes(PATHS)[0, labels]]
    return replace(evidence, levels=[replace(top, log_likelihood=seen), *below])


@settings(derandomize=True, deadline=None)
@given(pin_lists, st.sampled_from([0, 1, 1e4]), st.booleans(), st.integers(0, 2**32).map(np.random.default_rng))
def test_pins_hold_against_any_evidence(pinned, strength, unfamiliar, random):
    evidence = replace(evidence_for(random.integers(len(PATHS), size=len(pinned)), strength), unfamiliar=unfamiliar)
    decoding = decode(evidence, pinned)
    fixed = pinned != UNLABELLED
    np.testing.assert_array_equal(decoding.labels[fixed], pinned[fixed])
    np.testing.assert_allclose(decoding.confidence[fixed], 1)
    np.testing.assert_allclose(decoding.posterior.sum(axis=1), 1)


def test_stray_samples_are_corrected():
    noisy = TRUTH.copy()
    noisy[5::20] = SUTURE
    np.testing.assert_array_equal(decode(evidence_for(noisy)).labels, TRUTH)


def test_one_pin_moves_a_whole_boundary():
    pinned = np.full(len(TRUTH), UNLABELLED)
    pinned[110] = CUT
    labels = decode(evidence_for(np.repeat([SETUP, CUT, SUTURE], [140, 60, 100]), 0.1), pinned).labels
    assert (labels[110:200] == CUT).all()


def test_a_pin_on_the_top_level_leaves_the_levels_below_free():
    pinned = np.full(len(TRUTH), UNLABELLED)
    pinned[150] = WASH
    assert decode(evidence_for(TRUTH), pinned, np.ones_like(pinned)).labels[150] == CUT


def test_an_unfamiliar_recording_keeps_its_labels_but_not_its_confidence():
    decoding = decode(replace(evidence_for(TRUTH), unfamiliar=True))
    np.testing.assert_array_equal(decoding.labels, TRUTH)
    assert decoding.confidence.max() < 0.5


@pytest.mark.parametrize("pinned", [np.full(3, UNLABELLED), np.full(len(TRUTH), len(PATHS))])
def test_pins_from_another_pre_label_are_refused(pinned):
    with pytest.raises(InferenceError, match="do not fit"):
        decode(evidence_for(TRUTH), pinned)


def test_saved_evidence_decodes_the_same(tmp_path):
    evidence = replace(evidence_for(TRUTH), unfamiliar=True)
    evidence.save(tmp_path / "new" / "evidence")
    loaded = Evidence.load(tmp_path / "new" / "evidence")
    np.testing.assert_array_equal(decode(loaded).posterior, decode(evidence).posterior)
    assert [file.name for file in (tmp_path / "new").iterdir()] == ["evidence"]


def test_damaged_evidence_is_refused_by_name(tmp_path):
    (tmp_path / "case-7").write_bytes(b"nonsense")
    with pytest.raises(InferenceError, match="case-7 is missing or damaged"):
        Evidence.load(tmp_path / "case-7")


def test_a_long_level_ignores_a_blip_that_a_short_level_keeps():
    usual = np.repeat([SETUP, *[CUT, WASH] * 30, SUTURE], [200, *[3] * 60, 200])
    seen = usual.copy()
    seen[100:103] = SUTURE
    np.testing.assert_array_equal(decode(evidence_from(seen, [usual] * 3, PATHS, 1.5)).labels, usual)


def test_labels_that_training_never_met_cost_nothing():
    many = [*PATHS, *((f"Phase {number // 40}", f"Task {number}") for number in range(1994))]
    evidence = evidence_from(TRUTH, [TRUTH], many)
    assert sorted(evidence.paths) == sorted({SETUP, CUT, SUTURE})
    np.testing.assert_array_equal(decode(evidence).predicted, TRUTH)


def test_of_two_thousand_labels_a_case_is_decoded_among_those_that_it_shows():
    truth = np.random.default_rng(0).permutation(2000)[:150].repeat(4)
    evidence = evidence_from(truth, [np.arange(2000).repeat(4)], [(f"Label {number}",) for number in range(2000)], 8)
    assert len(evidence.paths) == MAX_CANDIDATES
    np.testing.assert_array_equal(decode(evidence).predicted, truth)
