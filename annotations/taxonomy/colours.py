"""Colours that show the hierarchy: a hue for each phase, shades of it for its tasks, and a colour for each action."""

import colorsys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from annotations.models import Label

# Okabe and Ito's colour-blind-safe palette, then Paul Tol's light one.
HUES = [
    *("#56b4e9", "#e69f00", "#00b386", "#cc79a7", "#f0e442", "#3d87d1", "#e2702a"),
    *("#99ddff", "#ffaabb", "#bbcc33", "#dddddd", "#eedd88"),
]
# Lightness tells siblings apart whatever one's colour vision. Neighbours in the list differ most.
LIGHTNESS = [0.56, 0.78, 0.42, 0.68, 0.86, 0.49, 0.73, 0.36, 0.62, 0.82, 0.45]
# Shades of one hue run together in a dense lane. These differ in both hue and lightness.
ACTIONS = [*HUES[:7], "#dddddd", "#8a63d2", "#117733", "#a8323e", "#99ddff", "#8c6d31", "#ffaabb", "#bbcc33"]
ACTIONS += ["#1f6f7a", "#aa4499", "#77808c", "#3a4bb0", "#b5f0c8"]


def colours_by_label(labels: Iterable[Label]) -> dict[int, list[str]]:
    """For each label, one colour per level of its path."""
    children: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
    actions = _ActionColours()
    colours = {}
    for label in labels:
        ranks = []
        for level, name in enumerate(label.path):
            siblings = children[tuple(label.path[:level])]
            ranks.append(siblings.setdefault(name, len(siblings)))
        hue = HUES[ranks[0] % len(HUES)]
        colours[label.pk] = [hue, *(_shade(hue, LIGHTNESS[rank % len(LIGHTNESS)]) for rank in ranks[1:-1])]
        if len(label.path) > 1:
            colours[label.pk].append(actions.choose(label.path))
        if label.colour:
            colours[label.pk][-1] = label.colour
    return colours


class _ActionColours:
    """An action keeps one colour under every task, unless another action of that task has it already."""

    def __init__(self) -> None:
        self._by_name: dict[str, str] = {}
        self._by_task: dict[tuple[str, ...], list[str]] = defaultdict(list)

    def choose(self, path: Sequence[str]) -> str:
        taken, usual, given = (
            self._by_task[tuple(path[:-1])],
            self._by_name.get(path[-1]),
            Counter(self._by_name.values()),
        )
        colour = min(ACTIONS, key=lambda each: (taken.count(each), each != usual, given[each]))
        taken.append(colour)
        self._by_name.setdefault(path[-1], colour)
        return colour


def _shade(colour: str, lightness: float) -> str:
    hue, _, saturation = colorsys.rgb_to_hls(*(channel / 255 for channel in bytes.fromhex(colour[1:])))
    channels = colorsys.hls_to_rgb(hue, lightness, min(saturation, 0.62))
    return "#" + bytes(round(channel * 255) for channel in channels).hex()
