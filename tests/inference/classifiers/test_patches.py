"""The patch network, on a small encoder with random weights."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from inference.classifiers.stalnet import choosing_cases
from inference.classifiers.stalnet.preset import DEFAULT
from inference.decoding.evidence import decode
from inference.errors import InferenceError
from inference.evaluation.metrics import accuracy
from inference.features.cache import VideoFeatures
from inference.features.encoder import new_encoder
from inference.features.extraction import load_features
from inference.features.patches import PatchFiles, append_patches
from inference.features.spec import FeatureSpec
from inference.model import Model
from inference.recording import Recording, runs
from inference.replaying import replay
from inference.selftest.made_up_cases import HEIGHT, PATHS, WIDTH, write_case
from inference.selftest.networks import random_encoder
from inference.training.recipe import Recipe


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    torch.manual_seed(0)
    encoder = random_encoder(tmp_path_factory.mktemp("encoder"), "vit_tiny_patch16_224", depth=4, embed_dim=48)
    return FeatureSpec(encoder, height=HEIGHT, width=WIDTH)


@pytest.fixture(scope="module")
def cases(spec, tmp_path_factory):
    """Their features are blanked, so that only the patches can tell the labels."""
    folder, found = tmp_path_factory.mktemp("cases"), []
    for name in "012":
        labels = write_case(folder / f"{name}.mp4", int(name))
        features = load_features(folder / f"{name}.mp4", name, spec, folder, with_patches=True)
        found.append(Recording(name, np.ones_like(features), labels, PatchFiles([spec.patches_file(folder, name)])))
    return found


@pytest.mark.parametrize("fine_tune", [None, False])
def test_short_labels_are_learned_from_patches_and_survive_saving(spec, cases, tmp_path, fine_tune):
    new, *known = cases
    Recipe(fine_tune=fine_tune).train(known, PATHS, spec).save(tmp_path / "model", {})
    model = Model.load(tmp_path / "model")
    assert accuracy(new.labels, decode(model.predict(new.features, new.patches)).predicted) > 0.9
    assert accuracy(new.labels, decode(model.sketch(new.features)).predicted) < 0.8
    original = new_encoder(spec.encoder, spec.height, spec.width).last_blocks()[0]
    pairs = zip(original.parameters(), model.classifier.networks.patch_network.blocks.parameters(), strict=True)
    assert all(torch.equal(*pair) for pair in pairs) == (fine_tune is False)
    with pytest.raises(InferenceError, match="needs the patches"):
        model.predict(new.features)

    # From this sample on, all claim to borrow a later frame, so a replay may not see that the label changes there.
    change = runs(new.labels)[1][1]
    records, ahead = new.patches._records(0), np.arange(len(new.labels)) >= change
    exact, rough = (replay(model, [VideoFeatures(new.features, ahead * late, records)]).predicted for late in (0, 1))
    assert accuracy(new.labels, exact[1:]) > 0.7
    assert set(rough[change:]) == {new.labels[0]}


def test_features_are_the_same_with_and_without_patches(spec, tmp_path):
    write_case(video := tmp_path / "case.mp4", 0)
    plain = load_features(video, "same", spec, tmp_path)
    np.testing.assert_array_equal(load_features(video, "same", spec, tmp_path, with_patches=True), plain)
    assert len(PatchFiles([spec.patches_file(tmp_path, "same")]).frame_of_sample) == len(plain)


@given(st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=4), min_size=1, max_size=3))
def test_patches_come_back_for_every_sample_of_every_part(tmp_path_factory, repeats):
    folder, random = tmp_path_factory.mktemp("patches"), np.random.default_rng(0)
    tokens = [random.normal(size=(len(part), 5, 8)) for part in repeats]
    for number, (own, samples) in enumerate(zip(tokens, repeats, strict=True)):
        with (folder / str(number)).open("wb") as file:
            append_patches(file, own[:1], samples[:1])
            append_patches(file, own[1:], samples[1:])
    patches = PatchFiles([folder / str(number) for number in range(len(repeats))])
    expected = np.concatenate(tokens).repeat(np.concatenate(repeats), axis=0)
    np.testing.assert_allclose(patches[patches.frame_of_sample], expected, atol=0.02)


def test_patches_are_asked_for_only_where_labels_are_short_and_the_encoder_has_them(spec, tmp_path):
    short, long = np.tile(np.repeat([0, 1], 5), 100), np.repeat([0, 2], 500)
    assert DEFAULT.patch_cases([short, short], PATHS, spec) == {0, 1}
    assert DEFAULT.patch_cases([long, long], PATHS, spec) == set()
    assert (
        DEFAULT.patch_cases([short], PATHS, replace(spec, encoder=random_encoder(tmp_path, "convnext_atto"))) == set()
    )


def test_a_large_library_gives_patches_of_few_cases_and_of_every_label():
    hours = [np.zeros(3600, dtype=int) for _ in range(500)]
    hours[123][5] = 1
    chosen = choosing_cases.patch_cases(hours)
    assert 123 in chosen
    assert len(chosen) <= 21
