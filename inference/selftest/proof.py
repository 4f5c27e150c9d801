"""The short part of the self-test, which a worker runs before it trusts its GPU. Run as a program, it prints JSON."""

import sys
from functools import partial

import msgspec
import torch

from inference.cards import Verdict
from inference.devices import why_no_gpu
from inference.selftest.comparison import Check, compare
from inference.selftest.decoding import decoding
from inference.selftest.networks import encoding, learning

NETWORKS = {
    "small-transformer": Check(partial(encoding, "vit_small_patch14_reg4_dinov2", depth=3), 0.03),
    "learning": Check(learning, 0.05),
}
DECODING = Check(decoding, 0.01)


def prove(device: torch.device) -> Verdict:
    for name, check in NETWORKS.items():
        if problem := compare(check, device).problem:
            return Verdict(problem=f"It failed the self-test “{name}” ({problem}).")
    return Verdict(decoding_problem=compare(DECODING, device).problem)


if __name__ == "__main__":
    obstacle = why_no_gpu()
    sys.stdout.buffer.write(msgspec.json.encode(Verdict(obstacle) if obstacle else prove(torch.device("cuda"))))
