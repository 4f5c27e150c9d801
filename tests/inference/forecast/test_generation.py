"""Tiny checkpoints of Stable Diffusion's own classes with random weights."""

import json

import numpy as np
import pytest
import torch

from inference.devices import half_precision
from inference.errors import InferenceError
from inference.forecast.generation.diffusion.backbones import Backbone
from inference.forecast.generation.diffusion.fitting import fit_diffusion
from inference.forecast.generation.diffusion.generator import DiffusionGenerator
from inference.forecast.generation.image_scores import image_scores
from inference.forecast.generation.marking import marked
from inference.forecast.schedule import Schedule
from inference.selftest.random_models import random_stable_diffusion, random_stable_diffusion_3
from tests.inference.forecast.toys import TREE, numbered_case, routine

PIPELINES = {
    "3.5": random_stable_diffusion_3,
    "1": lambda: random_stable_diffusion("epsilon"),
    "2": lambda: random_stable_diffusion("v_prediction"),
}


@pytest.fixture(params=PIPELINES)
def checkpoint(request, tmp_path):
    torch.manual_seed(0)
    PIPELINES[request.param]().save_pretrained(tmp_path / "checkpoint")
    return str(tmp_path / "checkpoint")


def test_a_trained_generator_heeds_state_and_image_and_survives_saving(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr(Backbone, "learning_rate", 1e-2)  # so that four updates show in eight bits
    case = numbered_case(routine(0, 80))
    generator = fit_diffusion(checkpoint, [case], TREE, Schedule(), updates=4)
    generator.save(tmp_path / "saved", {})
    loaded = DiffusionGenerator.load(tmp_path / "saved")
    first, second = case.frames([3, 70], generator.backbone.size)

    def draw(model, image, state):
        model.backbone.sampling_steps = 2
        return model.draw(image, 5, state, torch.Generator().manual_seed(0))

    picture = draw(generator, first, 0)
    assert (picture.shape, picture.dtype) == (first.shape, np.uint8)
    assert np.array_equal(draw(loaded, first, 0), picture)
    assert loaded.scene(case, 3, 0).draw(first, 5, 0).image.shape == first.shape
    assert not np.array_equal(draw(generator, first, 5), picture)
    assert not np.array_equal(draw(generator, second, 0), picture)


def test_a_network_that_knows_the_answer_has_no_loss(checkpoint, monkeypatch):
    """The target, the realism term's solution and the scheduler must all mean the same by a prediction."""
    generator = DiffusionGenerator(checkpoint, TREE, Schedule())
    backbone, frames = generator.backbone, numbered_case(routine(0, 80)).frames([3, 70], generator.backbone.size)
    with half_precision(generator.device):
        scheduler, clean = backbone.scheduler, backbone.encode(generator._pixels(frames))

    def oracle(noisy, previous, timesteps, tokens):
        if "prediction_type" not in scheduler.config:
            return (noisy - clean) / (timesteps / 1000).view(-1, 1, 1, 1)
        zero, one = torch.zeros_like(clean), torch.ones_like(clean)
        noise = (noisy - scheduler.add_noise(clean, zero, timesteps)) / scheduler.add_noise(zero, one, timesteps)
        answers = {"sample": clean, "epsilon": noise, "v_prediction": scheduler.get_velocity(clean, noise, timesteps)}
        return answers[scheduler.config.prediction_type]

    torch.manual_seed(0)
    assert generator.loss(frames[::-1].copy(), frames, [0, 1], [1, 5]) > 1e-3
    monkeypatch.setattr(backbone, "forward", oracle)
    assert generator.loss(frames, frames, [0, 1], [1, 5]) < 1e-4


def test_another_kind_of_checkpoint_is_refused_by_name(tmp_path):
    (tmp_path / "model_index.json").write_text(json.dumps({"_class_name": "FluxPipeline"}))
    with pytest.raises(InferenceError, match="is a FluxPipeline"):
        DiffusionGenerator(str(tmp_path), TREE, Schedule())


def test_the_mark_survives_cropping_to_the_middle():
    picture = np.asarray(marked(np.zeros((96, 160, 3), np.uint8)))
    assert picture[-10].mean() > 100
    assert (picture[150:240, 180:460] > 40).mean() > 0.05


def test_image_scores_fall_with_noise():
    real = numbered_case(routine(0, 80)).frames([3, 70], (96, 160))
    noisy = np.clip(real + np.random.default_rng(0).normal(0, 25.5, real.shape), 0, 255).astype(np.uint8)
    exact, worse = image_scores(real, real), image_scores(noisy, real)
    assert exact == pytest.approx({"psnr": 59, "ssim": 1, "ms_ssim": 1}, abs=1e-3)
    assert 20 < worse["psnr"] < 23
    assert worse["ssim"] < worse["ms_ssim"] < 1
