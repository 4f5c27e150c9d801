"""The paper's network and fine-tuning, on a real encoder and a few seconds of generated video."""

from dataclasses import replace

import av
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from inference.classifiers.paper.correction import corrected
from inference.classifiers.paper.network import WindowNetwork
from inference.classifiers.paper.preset import PAPER, SINGLE_FRAME, PaperPreset
from inference.classifiers.paper.settings import PaperSettings
from inference.decoding.evidence import decode
from inference.evaluation.metrics import accuracy, class_scores, macro_f1
from inference.evaluation.report import report
from inference.features.encoder import load_encoder
from inference.features.extraction import load_features
from inference.features.spec import FeatureSpec
from inference.features.tuning_folder import TuningFolder
from inference.model import Model
from inference.progress import silent
from inference.recording import Recording
from inference.training.cross_validation import cross_validate
from inference.training.recipe import Recipe

PATHS = [("A", "x"), ("A", "y"), ("B", "x")]
SMALL = PaperSettings(window=3, width=16, members=2, epochs=40)
SPEC = FeatureSpec(height=28, width=42)


def plain_case(number):
    labels = np.repeat([0, 1, 2, 0], 20)
    noise = np.random.default_rng(number).normal(size=(len(labels), 8))
    return Recording(str(number), (4 * np.eye(8)[labels] + noise).astype(np.float32), labels)


def test_the_paper_preset_has_the_size_of_the_released_network():
    with torch.device("meta"):
        network = WindowNetwork(768, torch.tensor([[0, 1]], device="cpu"), PAPER.settings)
    assert round(sum(layer.numel() for layer in network.parameters()) / 1e6) == 283


@pytest.mark.parametrize("settings", [SMALL, replace(SINGLE_FRAME.settings, epochs=100, batch=32)])
def test_a_paper_model_learns_scores_and_is_stored_like_any_other(settings, tmp_path):
    cases, recipe = [plain_case(number) for number in range(3)], Recipe(PaperPreset(settings))
    model = recipe.train(cases[:2], PATHS, SPEC)
    assert [row["name"] for row in model.scores["cases"]] == ["0"]
    model.save(tmp_path / "model", {})
    labels = decode(Model.load(tmp_path / "model").predict(cases[2].features)).labels
    assert labels.tolist() == decode(model.predict(cases[2].features)).labels.tolist()
    assert accuracy(cases[2].labels, labels) > 0.85
    assert cross_validate(cases[:2], PATHS, SPEC, recipe=recipe)["accuracy"] > 0.85


def test_the_heuristic_corrects_only_what_is_short_and_between_equals():
    labels = np.repeat([0, 1, 0, 1, 0, 2, 1], [8, 2, 8, 6, 8, 1, 8])
    assert corrected(np.eye(3)[labels]).argmax(axis=1).tolist() == np.repeat([0, 1, 0, 2, 1], [18, 6, 8, 1, 8]).tolist()


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_scores_by_class_average_to_the_macro_score(pairs):
    truth, predicted = np.array(pairs).T
    by_class = class_scores(truth, predicted).values()
    assert np.mean([scores["macro_f1"] for scores in by_class]) == pytest.approx(macro_f1(truth, predicted))
    assert all(0 <= value <= 1 for scores in by_class for value in scores.values())


def test_the_report_agrees_with_the_scores_and_counts_every_sample():
    model = Recipe().train([plain_case(number) for number in range(2)], PATHS, SPEC)
    found = report(model.held_out, PATHS)
    assert found["whole_path"]["macro_f1"][0] == pytest.approx(model.scores["macro_f1"])
    assert [[each["name"] for each in level["classes"]] for level in found["levels"]] == [["A", "B"], ["x", "y"]]
    assert np.sum(found["levels"][0]["confusion"], axis=1).tolist() == [120, 40]
    assert all(each["auc"] > 0.9 for level in found["levels"] for each in level["classes"])
    assert sum(point["share"] for point in found["reliability"]) == pytest.approx(1)


@pytest.fixture(scope="module")
def with_video(tmp_path_factory):
    """Three cases whose pictures change colour with the label, and their videos by name."""
    folder, labels = tmp_path_factory.mktemp("with_video"), np.repeat([0, 1, 2], 4)
    videos = {name: [folder / f"{name}.mp4"] for name in "abc"}
    for seed, (video,) in enumerate(videos.values()):
        with av.open(video, "w") as container:
            stream = container.add_stream("libx264", 1, width=96, height=64)
            for label in labels:
                picture = np.random.default_rng([seed, label]).integers(40, 120, (64, 96, 3)) + 120 * np.eye(3)[label]
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture.astype(np.uint8), "rgb24")))
            container.mux(stream.encode())
    return [Recording(name, load_features(videos[name][0], name, SPEC, folder), labels) for name in videos], videos


def test_a_fine_tuned_encoder_travels_with_its_model(with_video, tmp_path):
    (*cases, _), videos = with_video
    tuning = TuningFolder(tmp_path / "tuning", videos, SPEC)
    recipe = Recipe(PaperPreset(replace(SMALL, epochs=1, batch=2)), fine_tune=True, tuning=tuning)
    model = recipe.train(cases, PATHS, SPEC, validate=False)
    model.save(tmp_path / "model", {})
    loaded = load_features(videos["a"][0], "a", Model.load(tmp_path / "model").spec, tmp_path)
    np.testing.assert_allclose(
        loaded, tuning.frames(cases)[0].encode(model.tuned_encoder.frozen(), silent), atol=0.02, rtol=0.01
    )
    assert not np.array_equal(loaded, cases[0].features)


def test_a_batch_that_does_not_fit_in_memory_is_halved(monkeypatch):
    encoder = load_encoder(SPEC.encoder, SPEC.height, SPEC.width)
    images = np.random.default_rng(0).integers(0, 255, (5, SPEC.height, SPEC.width, 3), np.uint8)
    (whole, tokens), forward = encoder.encode_with_patches(images), encoder.forward

    def cramped(batch):
        features = forward(batch)
        if len(batch) > 3:  # as if in the last block
            raise torch.OutOfMemoryError
        return features

    monkeypatch.setattr(encoder, "forward", cramped)
    np.testing.assert_allclose(encoder.encode(images), whole, atol=0.1)
    np.testing.assert_allclose(encoder.encode_with_patches(images)[1], tokens, atol=0.1, rtol=0.05)
