"""Rough features, and making them finer."""

import numpy as np
import pytest
import torch

from inference.decoding.evidence import Decoding
from inference.events.cases import ABSENT, PRESENT, briefest
from inference.features import skimming
from inference.features.cache import CacheEntry, without_foresight
from inference.features.extraction import load_features
from inference.features.patches import PatchFiles
from inference.features.spec import FeatureSpec
from inference.features.views import batches_of_views, frames_to_view
from inference.progress import silent
from inference.refining import worth_refining, worth_refining_for_events
from inference.selftest.networks import random_encoder
from inference.video.probing import SECOND, index_packets
from inference.video.sampling import moments_shown, sample_times
from tests.inference import videos
from tests.inference.videos import HEIGHT, WIDTH, number_on, numbered_frame, write_numbered


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    torch.manual_seed(0)
    encoder = random_encoder(tmp_path_factory.mktemp("encoder"), "vit_tiny_patch16_224", depth=3, embed_dim=48)
    return FeatureSpec(encoder, height=HEIGHT, width=WIDTH)


def tokens_of(records):
    patches = PatchFiles([records])
    return patches[patches.frame_of_sample]


def test_rough_features_are_refined_and_then_replaced_by_exact_ones(spec, tmp_path):
    video = write_numbered(tmp_path / "a.mp4", 160, rate=10, options={"x264-params": "keyint=20:scenecut=0"})
    load_features(video, "exact", spec, tmp_path, with_patches=True)
    exact, entry = CacheEntry(spec, tmp_path, "exact").read(with_patches=True), CacheEntry(spec, tmp_path, "rough")

    assert skimming.skim(lambda: video, entry, 1, silent, with_patches=True) is None
    assert len(np.unique(skimming.skim(lambda: video, entry, 10, silent, with_patches=False).features, axis=0)) == 5
    rough = skimming.skim(lambda: video, entry, 3, silent, with_patches=True)  # for a model of shorter labels
    assert np.abs(rough.offsets_us).max() == 1.5 * SECOND
    rough_tokens, wanted = tokens_of(rough.patches), np.isin(np.arange(16), [5, 6, 11])

    skimming.refine(video, entry, np.flatnonzero(wanted))
    refined = skimming.skim(pytest.fail, entry, 3, silent, with_patches=True)  # which has no need of the video
    assert ((refined.offsets_us == 0) == wanted).all()
    assert np.abs(rough.features - exact.features)[wanted].max(axis=1).min() > 0.1
    np.testing.assert_allclose(refined.features, np.where(wanted[:, None], exact.features, rough.features), atol=0.05)
    expected = np.where(wanted[:, None, None], tokens_of(exact.patches), rough_tokens)
    np.testing.assert_allclose(tokens_of(refined.patches), expected, atol=0.1)

    seen = []  # as by screening
    np.testing.assert_array_equal(load_features(video, "rough", spec, tmp_path, on_frame=seen.append), exact.features)
    assert [number_on(frame.image) for frame in seen] == list(range(5, 160, 10))
    assert not entry.is_rough
    np.testing.assert_array_equal(tokens_of(entry.patches_file), tokens_of(exact.patches))
    np.testing.assert_array_equal(tokens_of(rough.patches), rough_tokens)  # a pre-label may still be reading them


def test_what_screening_leaves_is_too_rough_for_a_model_that_needs_every_sample(spec, tmp_path):
    video = write_numbered(tmp_path / "a.mp4", 50, rate=10, options={"x264-params": "keyint=20:scenecut=0"})
    index, entry = index_packets(video), CacheEntry(spec, tmp_path, "hash")
    skimming.store_rough(video, index, moments_shown(index, SECOND, leeway=1), entry, silent, with_patches=False)
    assert np.abs(skimming.skim(pytest.fail, entry, 2, silent, with_patches=False).offsets_us).max() == SECOND / 2
    assert skimming.skim(pytest.fail, entry, 1, silent, with_patches=False) is None


@pytest.mark.parametrize("seed", range(20))
def test_any_keyframes_serve_labels_boundaries_and_forecasts(seed):
    random = np.random.default_rng(seed)
    own, max_gap = sample_times(300 * SECOND, SECOND), int(random.integers(3, 11))
    keyframes = np.append(0, random.exponential(2 * SECOND, 140).cumsum().astype(int))
    times = skimming.skimmed_times(keyframes, own, SECOND, max_gap)
    offsets_us = times - own
    assert (np.diff(times) >= 0).all()
    assert np.abs(offsets_us).max() <= max_gap * SECOND / 2
    assert (times[without_foresight(offsets_us)][1:] <= np.maximum(own, times[0])[1:]).all()

    # Wherever the label really changes, refining reaches the samples on both sides.
    change_us = random.integers(20, 280) * SECOND
    labels = (times >= change_us).astype(int)
    wanted = worth_refining(Decoding(labels, np.eye(2)[labels], np.arange(2)), offsets_us)
    assert ((np.where(wanted, own, times) >= change_us) == (own >= change_us)).all()
    assert wanted.sum() <= 2 * max_gap


def test_a_picture_that_stands_still_is_encoded_once(tmp_path, monkeypatch):
    monkeypatch.setattr(videos, "numbered_frame", lambda number: numbered_frame(number if number < 3 else 8))
    index = index_packets(video := write_numbered(tmp_path / "a.mp4", 12, rate=1, options={"g": "3"}))
    seen = []
    frames = frames_to_view(video, index, moments_shown(index, SECOND), 126, silent, seen.append)
    [(_, samples)] = batches_of_views(frames, (126, 224), 8)
    assert (samples, len(seen)) == ([1, 1, 1, 9], 12)


@pytest.mark.parametrize("seed", range(10))
def test_refining_reaches_both_ends_of_every_event(seed):
    random, own = np.random.default_rng(seed), sample_times(300 * SECOND, SECOND)
    times = skimming.skimmed_times(np.arange(0, 300 * SECOND, 2 * SECOND), own, SECOND, 2)
    starts = random.integers(10, 250, (3, 1)) * SECOND
    ends = starts + np.array([[6], [11], [40]]) * SECOND

    def present(at):
        return (at >= starts) & (at < ends)

    assert briefest([np.where(present(own), PRESENT, ABSENT)]) == 6
    wanted = worth_refining_for_events(present(times) * 1.0, times - own)
    np.testing.assert_array_equal(present(np.where(wanted, own, times)), present(own))
    assert wanted.sum() <= 24
