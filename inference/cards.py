"""A machine's NVIDIA cards, and whether they can be trusted. Nothing here loads PyTorch or CUDA into this process."""

import os
import subprocess
import sys
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import msgspec

SECONDS_TO_LIST, SECONDS_TO_PROVE = 20, 300


@dataclass(frozen=True)
class Card:
    id: str  # as CUDA_VISIBLE_DEVICES takes it
    name: str
    driver: str


class Verdict(msgspec.Struct, frozen=True):
    problem: str = ""  # why networks must not run on it
    decoding_problem: str = ""  # why video must not be decoded on it


PASSED = Verdict()


def visible_cards() -> list[Card]:
    query = ["nvidia-smi", "--query-gpu=uuid,name,driver_version", "--format=csv,noheader"]
    try:
        listing = subprocess.run(query, capture_output=True, text=True, check=True, timeout=SECONDS_TO_LIST).stdout
    except (OSError, subprocess.SubprocessError):
        return []
    cards = [Card(*fields) for line in listing.splitlines() if len(fields := line.split(", ")) == 3]
    if not cards or (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return cards
    ids = takewhile(lambda each: each.isdigit() or each.startswith(("GPU-", "MIG-")), map(str.strip, chosen.split(",")))
    return [_called(each, cards) for each in ids]


def _called(id: str, cards: list[Card]) -> Card:
    """CUDA may number unlike cards in another order than the driver does, so a number names none of them for sure."""
    matches = [card for card in cards if card.id.startswith(id)] or cards
    names = {card.name for card in matches}
    return Card(id, names.pop() if len(names) == 1 else f"GPU {id}", cards[0].driver)


def verdict_on(card: Card) -> Verdict:
    """From a process of its own, since a faulty card or driver can crash or hang whatever uses it."""
    try:
        proof = subprocess.run(
            [sys.executable, "-m", "inference.selftest.proof"],
            cwd=Path(__file__).parent.parent,
            env={**os.environ, "CUDA_VISIBLE_DEVICES": card.id},
            stdout=subprocess.PIPE,
            timeout=SECONDS_TO_PROVE,
            check=True,
        )
        return msgspec.json.decode(proof.stdout.rpartition(b"\n")[2], type=Verdict)
    except subprocess.TimeoutExpired:
        return Verdict(f"Its self-test did not end within {SECONDS_TO_PROVE // 60} minutes.")
    except (subprocess.CalledProcessError, msgspec.DecodeError):
        return Verdict("Its self-test crashed. Run `python -m inference.selftest` to see why.")
