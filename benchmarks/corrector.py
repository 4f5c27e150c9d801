"""A scripted person at the tour and the grid. It sees only the stills that they show, and sometimes slips."""

from dataclasses import dataclass

import numpy as np

from inference.recording import Labels, runs

SLIPS = 0.05
DIGITS = 9
PICKER_KEYS = 5  # for a label that no digit offers: open the picker, three letters, Enter


@dataclass
class Corrector:
    """Each method returns the labels as it leaves them. An answer is a click or a key that decides something."""

    random: np.random.Generator
    slips: float = SLIPS
    actions: int = 0  # keys and clicks, and pointing at a still
    stills: int = 0

    def strip(self, shown: Labels, truth: Labels, offered: list[Labels]) -> Labels:
        """From left to right, it moves a change if that mends the first wrong still, and otherwise gives a label."""
        self.stills += len(shown)
        labels, submitted, at = shown.copy(), False, 0
        while len(wrong := at + np.flatnonzero(labels[at:] != truth[at:])):
            first = int(wrong[0])
            changes = runs(labels)[1][1:]
            stop = first + int(runs(truth[first:])[2][0])
            self.actions += 1
            if (move := _move(labels, changes, truth, first, stop)) is not None:
                change, target = move
                labels = _moved(labels, change, self._aimed(target, len(labels)))
                submitted = len(changes) == 1
                if submitted:
                    break
            else:
                end = min([*changes[changes > first], len(labels)])
                labels[first:end] = self._key(truth[first], offered[first])
            at = stop if labels[first] != truth[first] else first + 1
        if not submitted:
            self.actions += 1
            if not at and len(changes := runs(labels)[1][1:]) == 1:  # a slip clicks beside the change instead
                labels = _moved(labels, changes[0], self._aimed(changes[0], len(labels)))
        return labels

    def page(self, shown: Labels, truth: Labels, offered: Labels) -> Labels:
        """It selects the tiles that need a label, and gives it. A slip overlooks a tile, or changes another."""
        self.stills += len(shown)
        wanted = truth.copy()
        wrong = np.flatnonzero(shown != truth)
        overlooked = wrong[self.random.random(len(wrong)) < self.slips]
        wanted[overlooked] = shown[overlooked]
        if self._slips() and len(others := offered[offered != shown[0]]):
            wanted[self.random.integers(len(shown))] = others[0]
        labels = shown.copy()
        for label in np.unique(wanted[wanted != shown]):
            selected = (wanted == label) & (wanted != shown)
            chosen, starts, ends = runs(selected.astype(int))
            self.actions += int(np.minimum(ends - starts, 2)[chosen == 1].sum())  # a click, and a Shift+click for a run
            labels[selected] = self._key(label, offered)
        self.actions += 1
        return labels

    def _key(self, label: int, offered: Labels) -> int:
        """A slip presses another digit."""
        self.actions += 1 if label in offered[:DIGITS] else PICKER_KEYS
        others = offered[:DIGITS][offered[:DIGITS] != label]
        return int(self.random.choice(others)) if len(others) and self._slips() else label

    def _aimed(self, target: int, stills: int) -> int:
        """A slip is one or two stills off."""
        return int(np.clip(target + self.random.choice([-2, -1, 1, 2]), 0, stills)) if self._slips() else target

    def _slips(self) -> bool:
        return bool(self.random.random() < self.slips)


def _move(labels: Labels, changes: Labels, truth: Labels, first: int, stop: int) -> tuple[int, int] | None:
    """The change, and the still to click, that give the stills from `first` their true label."""
    for target in (first, stop):
        if len(changes):
            change = int(changes[np.abs(changes - target).argmin()])
            after = _moved(labels, change, target)
            mends = after[first] == truth[first] and (after[:first] == labels[:first]).all()
            # With one change a click also submits, so it must leave nothing wrong.
            if mends and (len(changes) > 1 or (after[first:] == truth[first:]).all()):
                return change, target
    return None


def _moved(labels: Labels, change: int, target: int) -> Labels:
    moved = labels.copy()
    moved[target:change], moved[change:target] = labels[change], labels[change - 1]
    return moved
