"""Training the generator on pairs of real frames, one step apart."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from inference.devices import MixedPrecision
from inference.forecast.case_video import CaseVideo
from inference.forecast.examples import all_examples
from inference.forecast.generation.diffusion.generator import DiffusionGenerator
from inference.forecast.pretrained import trainable
from inference.forecast.schedule import Schedule
from inference.forecast.tree import Tree
from inference.progress import Progress, silent, within

BATCH = 8
PAIRS_PER_UPDATE = 2  # finding a frame costs more than learning from it, so each pair is used several times
MAX_BYTES = 2**31


def fit_diffusion(
    checkpoint: str,
    cases: Sequence[CaseVideo],
    tree: Tree,
    schedule: Schedule,
    *,
    updates: int,
    seed: int = 0,
    progress: Progress = silent,
) -> DiffusionGenerator:
    examples, random = all_examples(cases, schedule.sizes), np.random.default_rng(seed)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        progress(0, "Loading the generator")
        generator = DiffusionGenerator(checkpoint, tree, schedule).train()
        size = generator.backbone.size
        pairs = examples[
            random.permutation(len(examples))[: min(PAIRS_PER_UPDATE * updates, MAX_BYTES // (6 * size[0] * size[1]))]
        ]
        before = pairs.frames(cases, size, within(progress, 0, 0.15))
        after = pairs.frames(cases, size, within(progress, 0.15, 0.3), at_end=True)

        precision = MixedPrecision(generator.device)
        optimiser = torch.optim.AdamW(trainable(generator).values(), generator.backbone.learning_rate, fused=True)
        rates = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, updates)
        for update in range(updates):
            progress(0.3 + 0.7 * update / updates, "Training the generator")
            batch = random.integers(len(pairs), size=BATCH)
            loss = partial(generator.loss, before[batch], after[batch], pairs.after[batch], pairs.size[batch])
            precision.step(optimiser, loss, max_norm=1.0)
            rates.step()
    return generator.eval()
