"""Running one check on the CPU and on a GPU."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import torch

from inference.devices import using
from inference.recording import Floats

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Check:
    answer: Callable[[Path], Floats]  # is given an empty folder
    tolerance: float  # for the distance between two answers, as a share of the size of the CPU's


@dataclass
class Comparison:
    seconds: dict[str, float] = field(default_factory=dict)  # by the type of device
    difference: float | None = None
    problem: str = ""

    def __str__(self) -> str:
        timings = [f"{device} {seconds:.1f} s" for device, seconds in self.seconds.items()]
        difference = [] if self.difference is None else [f"difference {self.difference:.4f}"]
        return ", ".join([f"FAILED: {self.problem}" if self.problem else "ok", *timings, *difference])


def compare(check: Check, device: torch.device) -> Comparison:
    result, answers = Comparison(), []
    for each in dict.fromkeys([torch.device("cpu"), device]):
        start = perf_counter()
        try:
            with TemporaryDirectory() as folder, using(each), torch.random.fork_rng():
                torch.manual_seed(0)
                answers.append(np.asarray(check.answer(Path(folder)), dtype=np.float64))
        except Exception as error:  # drivers and libraries fail in many ways, and the other checks should still run
            logger.exception("A check failed on %s", each)
            result.problem = f"{type(error).__name__} on {each}: {error}"
            return result
        result.seconds[each.type] = perf_counter() - start
    if not np.isfinite(answers).all():
        result.problem = "the answer is not finite"
    elif len(answers) > 1:
        result.difference = float(np.linalg.norm(answers[1] - answers[0]) / np.linalg.norm(answers[0]))
        if result.difference > check.tolerance:
            result.problem = f"the answers differ by more than {check.tolerance}"
    return result
