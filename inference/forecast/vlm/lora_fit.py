"""LoRA fine-tuning of the VLM agents, with the same scoring that they answer by."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torchvision.transforms import v2

from inference.devices import MixedPrecision, best_device
from inference.forecast.case_video import CaseVideo
from inference.forecast.examples import all_examples, rebalanced, true_log_odds
from inference.forecast.loop import Image
from inference.forecast.pretrained import trainable
from inference.forecast.schedule import Schedule
from inference.forecast.tree import Tree
from inference.forecast.vlm.agents import FRAME_SIZE, VlmForecaster
from inference.forecast.vlm.prompts import agent_question, controller_question, situation
from inference.forecast.vlm.scorer import Scorer
from inference.progress import Progress, silent

EXAMPLES_PER_UPDATE = 4
LEARNING_RATE = 2e-4
# Real changes are few, so each is shown many times, and never looks quite the same.
PERTURB = v2.Compose(
    [v2.RandomResizedCrop(FRAME_SIZE, scale=(0.8, 1), ratio=(1.6, 2)), v2.ColorJitter(0.2, 0.2, 0.2, 0.02)]
)


def fit_vlm(
    base: str,
    cases: Sequence[CaseVideo],
    tree: Tree,
    schedule: Schedule,
    *,
    updates: int,
    seed: int = 0,
    progress: Progress = silent,
) -> VlmForecaster:
    examples, random = all_examples(cases, schedule.sizes), np.random.default_rng(seed)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        progress(0, f"Loading {base}")
        scorer = Scorer.load(base)
        precision = MixedPrecision(best_device())
        optimiser = torch.optim.AdamW(trainable(scorer.model).values(), LEARNING_RATE)
        rates = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, updates)
        for update in range(updates):
            batch = rebalanced(examples, EXAMPLES_PER_UPDATE, random)
            frames = PERTURB(torch.from_numpy(batch.frames(cases, FRAME_SIZE, silent)).permute(0, 3, 1, 2))
            for frame, *step in zip(frames, batch.before, batch.after, batch.size, strict=True):
                progress(update / updates, "Fine-tuning the agents")
                loss = step_loss(scorer, tree, frame.permute(1, 2, 0).numpy(), *step)
                precision.accumulate(loss / len(batch))
            precision.update(optimiser, max_norm=1.0)
            rates.step()
    return VlmForecaster(base, scorer, tree, schedule, {size: true_log_odds(examples, size) for size in schedule.sizes})


def step_loss(scorer: Scorer, tree: Tree, image: Image, before: int, after: int, seconds: int) -> Tensor:
    """The controller's cross-entropy, and that of each agent who had a choice to make."""
    kept = tree.kept_levels(np.array(before), np.array(after))
    question, levels = controller_question(tree, before)
    questions, right = [question], [levels == kept]
    for node in tree.lineage[after, kept:]:
        choices = np.flatnonzero(tree.siblings[node] & ~tree.runs_through[before])
        if len(choices) > 1:
            questions.append(agent_question(tree, choices))
            right.append(choices == node)
    scores = scorer.score(scorer.look(image), situation(tree, before, seconds), questions)
    return -torch.stack(
        [s.log_softmax(dim=0)[is_right.argmax()] for s, is_right in zip(scores, right, strict=True)]
    ).sum()
