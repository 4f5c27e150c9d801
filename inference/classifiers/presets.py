"""What `--preset` offers. Each is given by name, so that listing them does not import torch."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from inference.classifiers.protocol import Preset

PRESETS = {
    "default": "inference.classifiers.stalnet.preset:DEFAULT",
    "paper": "inference.classifiers.paper.preset:PAPER",
    "single-frame": "inference.classifiers.paper.preset:SINGLE_FRAME",
}


def preset_named(name: str) -> "Preset":
    preset: Preset = resolve_name(PRESETS[name])
    return preset
