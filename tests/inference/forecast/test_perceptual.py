"""LPIPS, FID and KID against their definitions. The networks are too large to download for a test."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from scipy.linalg import sqrtm
from torchmetrics.functional.image.lpips import _NoTrainLpips
from torchvision.models import vgg

from inference.features.encoder_files import WEIGHTS_FILE
from inference.forecast.generation import perceptual
from inference.forecast.generation.image_scores import at_scoring_size

RANDOM = np.random.default_rng(0)


def test_lpips_agrees_with_torchmetrics(tmp_path, monkeypatch):
    layers = vgg.make_layers(vgg.cfgs["D"])
    save_file(layers.state_dict(prefix="features."), tmp_path / WEIGHTS_FILE)
    monkeypatch.setattr("torchmetrics.functional.image.lpips._get_tv_model_features", lambda *_, **__: layers)
    monkeypatch.setattr(perceptual, "encoder_folder", lambda name: tmp_path)
    encoder = SimpleNamespace(encode=lambda images: images.mean(axis=(1, 2)))
    monkeypatch.setattr(perceptual, "load_encoder", lambda *_: encoder)
    one, other = RANDOM.integers(256, size=(2, 2, 96, 160, 3), dtype=np.uint8)
    with torch.no_grad():
        expected = _NoTrainLpips(net="vgg")(at_scoring_size(one), at_scoring_size(other), normalize=True).mean()
    perception = perceptual.Perception()
    assert perception.scores(one, other)["lpips"] == pytest.approx(float(expected), rel=1e-3)
    assert perception.scores(one[:1], one[:1]) == {"lpips": 0}


def test_fid_is_the_frechet_distance():
    one, other = RANDOM.normal(size=(40, 5)), RANDOM.normal(1, 2, size=(40, 5))
    a, b = np.cov(one.T), np.cov(other.T)
    expected = ((one.mean(axis=0) - other.mean(axis=0)) ** 2).sum() + np.trace(a + b - 2 * sqrtm(a @ b).real)
    assert perceptual.frechet_distance(one, other) == pytest.approx(expected)


def test_kid_is_near_zero_only_for_sets_of_one_kind():
    one, alike = RANDOM.normal(size=(2, 200, 16))
    assert perceptual.kernel_distance(one, alike) == pytest.approx(0, abs=0.05)
    assert perceptual.kernel_distance(one, alike + 1) > 1
