"""Each way in which Scopeline uses a GPU. Devices draw different random numbers, so training only has to end alike."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from inference.classifiers.paper.preset import PaperPreset
from inference.classifiers.paper.settings import PaperSettings
from inference.classifiers.protocol import Preset
from inference.classifiers.stalnet.preset import DEFAULT
from inference.decoding.evidence import decode
from inference.events.cases import EventCase
from inference.events.training import EventRecipe
from inference.features.extraction import load_features
from inference.features.patches import PatchFiles
from inference.features.spec import FeatureSpec
from inference.features.tuning_folder import TuningFolder
from inference.forecast.case_video import CaseVideo, VideoPart
from inference.forecast.compact.agents_fit import fit_compact
from inference.forecast.generation.collage import finder
from inference.forecast.generation.diffusion.fitting import fit_diffusion
from inference.forecast.generation.diffusion.generator import DiffusionGenerator
from inference.forecast.loop import at_horizons, roll
from inference.forecast.schedule import Schedule
from inference.forecast.tree import Tree
from inference.forecast.vlm.agents import VlmForecaster
from inference.forecast.vlm.lora_fit import fit_vlm
from inference.model import Model
from inference.recording import Floats, Recording
from inference.selftest import proof, random_models
from inference.selftest.comparison import Check
from inference.selftest.made_up_cases import HEIGHT, PATHS, SECONDS, WIDTH, write_case
from inference.selftest.networks import encoding, random_encoder, scene_model
from inference.training.recipe import Recipe
from inference.video.probing import SECOND

TREE, SCHEDULE = Tree(PATHS), Schedule((1, 3), (1, 1))


def training(preset: Preset, fine_tune: bool | None, folder: Path) -> Floats:
    spec, (held_out, *cases) = _cases(folder, 4, with_patches=True)
    videos = {case.recording.name: [case.parts[0].path] for case in cases}
    recipe = Recipe(preset, fine_tune=fine_tune, tuning=TuningFolder(folder / "work", videos, spec))
    recipe.train([case.recording for case in cases], PATHS, spec).save(folder / "model", {})
    model = Model.load(folder / "model")
    features = load_features(held_out.parts[0].path, "held-out", model.spec, folder)
    return np.array(
        [
            np.mean(
                decode(model.predict(features, held_out.recording.patches)).predicted // 2
                == held_out.recording.labels // 2
            )
        ]
    )


def events(folder: Path) -> Floats:
    """How often it is right about the second phase, taken as an event."""
    spec, cases = _cases(folder, 2, with_patches=True)
    recordings = [case.recording for case in cases]
    held_out, taught = (
        EventCase(each.name, each.features, each.labels[None] // 2, each.patches) for each in recordings
    )
    chances = EventRecipe(["Closing"], spec).train([taught]).predict(held_out.features, held_out.patches)
    return np.array([np.mean((chances > 0.5) == held_out.presence)])


def compact_agents(folder: Path) -> Floats:
    held_out, *recordings = [case.recording for case in _cases(folder, 3)[1]]
    return fit_compact(recordings, TREE, SCHEDULE, with_frames=True).forecast(held_out, np.arange(SECONDS))


def vlm_agents(folder: Path) -> Floats:
    for part in random_models.qwen_parts(TREE):
        part.save_pretrained(folder / "base")
    _, [case] = _cases(folder, 1)
    fit_vlm(str(folder / "base"), [case], TREE, SCHEDULE, updates=2).save(folder / "agents", {})
    agents = VlmForecaster.load(folder / "agents").agents_at(case, 5)
    return at_horizons(roll(agents, TREE, SCHEDULE, case.recording.labels[[5]]), SCHEDULE)


def collage(folder: Path) -> Floats:
    """Only its encoder runs on the GPU."""
    spec, [case] = _cases(folder, 1)
    return finder.encode(spec.encoder, list(case.frames([5], (HEIGHT, WIDTH))))


def diffusion(make_checkpoint: Callable[[], Any], folder: Path) -> Floats:
    make_checkpoint().save_pretrained(folder / "base")
    _, [case] = _cases(folder, 1)
    fit_diffusion(str(folder / "base"), [case], TREE, SCHEDULE, updates=2).save(folder / "generator", {})
    loaded = DiffusionGenerator.load(folder / "generator")
    loaded.backbone.sampling_steps = 2
    frame = case.frames([5], loaded.backbone.size)[0]
    return loaded.draw(frame, 1, 0, torch.Generator().manual_seed(0)).astype(np.float32)


def _cases(folder: Path, count: int, *, with_patches: bool = False) -> tuple[FeatureSpec, list[CaseVideo]]:
    encoder = random_encoder(folder / "encoder", "vit_tiny_patch16_224", depth=4, embed_dim=48)
    spec, cases = FeatureSpec(encoder, height=HEIGHT, width=WIDTH), []
    for number in range(count):
        video = folder / f"{number}.mp4"
        labels = write_case(video, number)
        features = load_features(video, video.stem, spec, folder, with_patches=with_patches)
        patches = PatchFiles([spec.patches_file(folder, video.stem)]) if with_patches else None
        recording = Recording(video.stem, features, labels, patches)
        cases.append(CaseVideo(recording, [VideoPart(video, 0, SECONDS * SECOND)], np.ones(SECONDS, bool)))
    return spec, cases


SMALL_PAPER = PaperPreset(PaperSettings(window=4, width=32, members=1, epochs=30))
CHECKS = {
    **proof.NETWORKS,
    "decoding": proof.DECODING,
    "scene": Check(scene_model, 0.03),
    "transformer": Check(partial(encoding, "vit_small_patch14_reg4_dinov2"), 0.03),
    "convnet": Check(partial(encoding, "convnext_atto"), 0.03),
    "training": Check(partial(training, DEFAULT, False), 0.1),
    "tuning": Check(partial(training, DEFAULT, None), 0.1),
    "paper": Check(partial(training, SMALL_PAPER, False), 0.15),
    "paper-tuning": Check(partial(training, SMALL_PAPER, True), 0.15),
    "events": Check(events, 0.15),
    "compact-agents": Check(compact_agents, 0.05),
    "vlm-agents": Check(vlm_agents, 0.1),
    "generator": Check(collage, 0.05),
    "stable-diffusion": Check(partial(diffusion, random_models.random_stable_diffusion), 0.15),
    "stable-diffusion-3": Check(partial(diffusion, random_models.random_stable_diffusion_3), 0.15),
}
