"""Whether this process uses a GPU. It does so only once the card has given the CPU's answers."""

import logging
import os
from contextlib import ExitStack
from dataclasses import dataclass, field

from django.conf import settings

from inference.cards import PASSED, Card, Verdict, verdict_on
from inference.video.hardware import Hardware, decoding_on

logger = logging.getLogger(__name__)


@dataclass
class Standing:
    card: str = ""
    verdict: Verdict = PASSED
    choices: ExitStack = field(default_factory=ExitStack)  # which hold until the process ends


standing = Standing()


def adopt(card: Card) -> None:
    """Proves the card, the first time, and uses it for as much as it has passed."""
    if standing.card:
        return
    verdict = verdict_on(card)
    # CUDA's own first card may be another one, and PyTorch touches a card that it can see even to train on the CPU.
    os.environ["CUDA_VISIBLE_DEVICES"] = "" if verdict.problem else card.id
    import torch  # here, so that a machine without a card starts as quickly as it can

    from inference.devices import nvdec, using

    if not settings.GPU_DECODING:
        verdict = Verdict(verdict.problem, "SCOPELINE_GPU_DECODING is false")
    standing.card, standing.verdict = f"{card.name} (driver {card.driver})", verdict
    if verdict.problem:
        logger.warning("%s is not used. %s", standing.card, verdict.problem)
        standing.choices.enter_context(using(torch.device("cpu")))
    elif verdict.decoding_problem:
        logger.warning("%s does not decode video: %s", standing.card, verdict.decoding_problem)
    else:
        standing.choices.enter_context(decoding_on(Hardware(nvdec)))


def release_memory() -> None:
    """For the other workers that share the card."""
    if standing.card:
        from inference.devices import release_gpu_memory

        release_gpu_memory()
