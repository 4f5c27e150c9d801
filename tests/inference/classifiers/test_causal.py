"""Labelling that knows only the video so far."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.classifiers.paper.preset import PaperPreset
from inference.classifiers.paper.settings import PaperSettings
from inference.classifiers.stalnet.preset import DEFAULT
from inference.decoding import decoder
from inference.decoding.causal import decode_causally
from inference.features.cache import VideoFeatures
from inference.features.spec import FeatureSpec
from inference.model import Model
from inference.recording import runs
from inference.replaying import replay
from inference.training.recipe import Recipe
from tests.inference.cases import CUT, PATHS, SETUP, SUTURE, evidence_from, generated_case

PRESETS = {"default": DEFAULT, "paper": PaperPreset(PaperSettings(window=5, width=8, hop=2, members=1, epochs=3))}
CASE = generated_case(9)


@cache
def model(preset):
    return Recipe(PRESETS[preset]).train([generated_case(0)], PATHS, FeatureSpec(), validate=False)


def skimmed(frames, gap):
    """Two parts, in which each sample borrows the nearest of the frames that are `gap` apart, even a later one."""
    own = np.arange(len(frames))
    borrowed = np.minimum((own + gap // 2) // gap * gap, len(frames) - 1)
    pieces = zip(np.split(frames[borrowed], [60]), np.split(borrowed - own, [60]), strict=True)
    return [VideoFeatures(features, offsets * 1_000_000) for features, offsets in pieces]


@pytest.mark.parametrize("preset", PRESETS)
@settings(max_examples=12, deadline=None)
@given(seen=st.integers(1, len(CASE.labels)), more=st.integers(0, 300), gap=st.sampled_from([1, 4]), few=st.booleans())
def test_changing_or_cutting_off_what_follows_a_moment_changes_nothing_up_to_it(preset, seen, more, gap, few):
    future = 5 * np.random.default_rng(seen).normal(size=(more, CASE.features.shape[1])).astype(np.float32)
    # The zeros reach the next keyframe, which the last samples may borrow.
    other = skimmed(np.concatenate([CASE.features[:seen], future, np.zeros((gap - 1, future.shape[1]))]), gap)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoder, "MAX_CANDIDATES", 4 if few else len(PATHS))
        whole, changed = replay(model(preset), skimmed(CASE.features, gap)), replay(model(preset), other)
    assert whole.predicted[: seen + 1].tolist() == changed.predicted[: seen + 1].tolist()
    np.testing.assert_allclose(whole.posterior[: seen + 1], changed.posterior[: seen + 1], atol=1e-3)


def test_the_causal_model_meets_frames_as_it_learned_from_them():
    network = model("default").classifier.networks.causal_model
    with torch.no_grad():
        as_in_training = network.network(network.centred(torch.from_numpy(CASE.features)) / network.spread)
    assert network.stride > 1
    steps = CASE.features.repeat(int(network.stride), axis=0)
    last_of_each_step = slice(int(network.stride) - 1, None, int(network.stride))
    np.testing.assert_allclose(network.causal_log_likelihood(steps)[last_of_each_step], as_in_training, atol=1e-3)


@pytest.mark.parametrize("has_causal_model", [True, False])
def test_a_stored_model_follows_a_new_case_from_before_its_first_frame(has_causal_model, tmp_path):
    trained = model("default")
    if not has_causal_model:
        networks = replace(trained.classifier.networks, causal_model=None)
        trained = replace(trained, classifier=replace(trained.classifier, networks=networks))
    trained.save(tmp_path / "model", {})
    decoding = Model.load(tmp_path / "model").label_causally(CASE.features)
    np.testing.assert_allclose(decoding.posterior, trained.label_causally(CASE.features).posterior)
    assert decoding.predicted[0] == SETUP
    assert np.mean(decoding.predicted[1:] == CASE.labels) > 0.75
    np.testing.assert_allclose(decoding.posterior.sum(axis=1), 1)


def test_a_glimpse_of_another_label_moves_the_belief_but_only_a_stay_moves_the_label():
    truth = np.repeat([SETUP, CUT, SUTURE], 300)
    seen = truth.copy()
    seen[[100, 101, 420, 421]] = CUT, CUT, SUTURE, SUTURE
    decoding = decode_causally(evidence_from(seen, [truth] * 3, strength=6))
    labels, starts, _ = runs(decoding.predicted)
    assert labels.tolist() == [SETUP, CUT, SUTURE]
    assert (np.abs(starts - [0, 300, 600]) < 30).all()
    assert decoding.confidence[102] < 0.5
