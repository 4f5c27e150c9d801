"""Detecting events, on made-up features and patches and a small encoder with random weights."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from inference.errors import InferenceError
from inference.events import combining, training
from inference.events.cases import ABSENT, PRESENT, EventCase, chosen_cases
from inference.events.detector import EventDetector
from inference.events.ranges import CHANGE_COST, shown
from inference.events.scores import score_types
from inference.events.training import EventRecipe
from inference.features.patches import PatchFiles, append_patches
from inference.features.spec import FeatureSpec
from inference.recording import UNLABELLED
from inference.selftest.networks import random_encoder

NAMES, SAMPLES, WIDTH = ["Smoke", "Bleeding"], 240, 12
LOOKS = 3 * np.random.default_rng(0).normal(size=(len(NAMES), WIDTH))


def made_up(number):
    """Two types that come and go on their own, each of which adds its look to the features."""
    random = np.random.default_rng([2, number])
    presence = (random.random((len(NAMES), SAMPLES // 6)) < 0.3).repeat(6, axis=1).astype(np.int8)
    return EventCase(str(number), presence.T @ LOOKS + random.normal(size=(SAMPLES, WIDTH)), presence)


def agreement(detector, case):
    return np.mean(list(map(shown, detector.predict(case.features, case.patches))) == case.presence)


def test_absence_counts_only_where_someone_looked():
    new, *known = map(made_up, range(6))
    for case in known[1:]:
        case.presence[1] = UNLABELLED
    recipe = EventRecipe(NAMES, FeatureSpec())
    detector = recipe.train(known)
    assert agreement(detector, new) > 0.95
    for smoke, bleeding in (detector.types, recipe.cross_validate(known, 3)):
        assert (smoke["cases"], bleeding["cases"], bleeding["average_precision"]) == (5, 0, None)
        assert smoke["average_precision"] > 0.95 > 0.5 > smoke["prevalence"]
    assert agreement(recipe.train(known[:1]), new) > 0.85


def test_what_only_the_patches_show_is_learned_and_survives_storing(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "MAX_UPDATES", 60)
    torch.manual_seed(0)
    spec = FeatureSpec(random_encoder(tmp_path, "vit_tiny_patch16_224", depth=3, embed_dim=WIDTH), height=32, width=48)
    cases = []
    for case in map(made_up, range(3)):
        tokens = np.repeat(case.features[::2, None], 7, axis=1)
        with (file := tmp_path / f"{case.name}.patches").open("wb") as opened:
            append_patches(opened, tokens, [2] * len(tokens))
        cases.append(replace(case, features=np.ones_like(case.features), patches=PatchFiles([file])))
    new, *known = cases
    description, weights = EventRecipe(NAMES, spec).train(known).stored()
    detector = EventDetector.restore(description, dict(weights), spec, WIDTH)
    assert agreement(detector, new) > 0.9
    with pytest.raises(InferenceError, match="needs the patches"):
        detector.predict(new.features)
    with pytest.raises(ValueError, match="do not match"):
        EventDetector.restore(description, weights | {"cues": weights["cues"][1:]}, spec, WIDTH)


def test_scores_that_are_too_sure_become_honest_probabilities():
    random = np.random.default_rng(0)
    presence = (random.random((1, 8000)) < 0.2).astype(int)
    cues = combining.cues(20 * (presence.T - 0.5 + random.normal(size=(8000, 1))))
    weights = combining.fit_weights(combining.cautious_weights(np.zeros(1)), [(cues[:, :4000], presence[:, :4000])])
    (scores,) = score_types(["Smoke"], [(presence[:, 4000:], combining.probabilities(weights, cues[:, 4000:]))])
    assert scores["confidence"] == pytest.approx(scores["precision"], abs=0.15)


@given(arrays(float, st.integers(1, 7), elements=st.floats(0, 1)))
def test_no_other_ranges_are_expected_to_be_better(probability):
    def worth(marked):
        return np.where(marked, probability, 1 - probability).sum() - CHANGE_COST * np.count_nonzero(np.diff(marked))

    assert worth(shown(probability)) == pytest.approx(max(map(worth, np.ndindex(*[2] * len(probability)))))


def test_a_large_library_gives_few_cases_and_some_of_every_type():
    hours = [np.array([[PRESENT], [UNLABELLED]]).repeat(3600, axis=1) for _ in range(200)]
    hours[7][1], hours[123][1, 5] = ABSENT, PRESENT
    chosen = chosen_cases(hours, 20 * 3600)
    assert {7, 123} <= set(chosen)
    assert len(chosen) == 20
