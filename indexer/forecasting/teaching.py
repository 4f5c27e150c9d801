"""Teaching mode: the video stops before a change that a person has checked, and the trainee says what comes next."""

from contextlib import suppress

import numpy as np
from msgspec import Struct

from annotations.errors import Refusal
from annotations.models import Case, Status
from annotations.taxonomy.paths import path_key
from indexer.forecasting import choosing
from indexer.forecasting.coming import LevelOutlook
from indexer.forecasting.levels import Levels, Step
from indexer.forecasting.outlook import Attribution, instant_outlook
from indexer.forecasting.so_far import SecondsSoFar
from inference.recording import UNLABELLED, Labels

# In seconds: what is played before the stop, how early it stops, and what is played after the change.
LEAD_IN, EARLY, LEAD_OUT = 10, 3, 6
LONGEST_GAP = 10  # after a longer one, the video would not have shown what led to the change
RECALLED_STEPS = 3


class Question(Struct):
    """Times are in seconds of case time."""

    start: int
    stop: int
    change: int
    end: int
    has_video: bool
    now: Step
    since: int
    earlier: list[Step]  # the latest last
    choices: list[list[str]]  # all other paths on the level, by name: the project's order would hint at the answer
    answer: Step
    forecast: LevelOutlook | None = None
    forecaster: Attribution | None = None


class Lesson:
    """The questions of a case on one level."""

    def __init__(self, case: Case, level: int) -> None:
        if case.status == Status.BLIND:
            raise Refusal(f"{case} is being read blind. It can be practised on once both readings are in.")
        if not case.current_revision:
            raise Refusal(f"{case} has no timeline yet, so there is nothing to ask about.")
        self._seconds: SecondsSoFar = choosing.current_seconds(case)
        timeline = self._seconds.timeline
        if not timeline.by_person[timeline.label_ids != UNLABELLED].any():
            raise Refusal(f"No one has checked the labels of {case} yet. Only checked changes are asked about.")
        self._levels = Levels(timeline.taxonomy)
        self._level = min(level, len(self._levels.names) - 1)

        labels = timeline.classes(self._levels.label_ids)
        labelled = np.flatnonzero(labels != UNLABELLED)
        nodes = self._levels.tree.lineage[labels[labelled], self._level]
        firsts = np.flatnonzero(np.diff(nodes, prepend=-1))
        # Each stay on a node. A gap does not end one.
        self._nodes, self._starts = nodes[firsts], labelled[firsts]
        self._stops = labelled[firsts[1:] - 1] + 1 - EARLY
        self._asked = self._fair(labels)

    def after(self, second: int) -> Question | None:
        """The first that stops later than this."""
        later = self._asked[self._stops[self._asked] > second].tolist()
        if not later:
            return None
        stay, levels, timeline = later[0], self._levels, self._seconds.timeline
        stop, change, now = int(self._stops[stay]), int(self._starts[stay + 1]), self._nodes[stay]
        # Playing on must not run into the answer to the next question.
        last = int(self._stops[later[1]]) if later[1:] else timeline.count
        recalled = [
            each for each in range(max(stay - RECALLED_STEPS, 0), stay) if timeline.by_person[self._starts[each]]
        ]
        question = Question(
            start=max(stop - LEAD_IN, 0),
            stop=stop,
            change=change,
            end=min(change + LEAD_OUT, last),
            has_video=bool(timeline.videos),
            now=levels.step(now),
            since=int(self._starts[stay]),
            earlier=[levels.step(self._nodes[each]) for each in recalled],
            choices=[
                list(path) for path in sorted(levels.paths(self._level), key=path_key) if path != levels.path(now)
            ],
            answer=levels.step(self._nodes[stay + 1]),
        )
        with suppress(Refusal):  # a trainee can practise without a forecast to play against
            found = instant_outlook(self._seconds, stop, choosing.instant_forecaster(self._seconds))
            if found.levels:
                question.forecast, question.forecaster = found.levels[self._level], found.forecaster
        return question

    def _fair(self, labels: Labels) -> Labels:
        """The stays whose end a person has checked, and whose last moments can be watched."""
        timeline, stops, changes = self._seconds.timeline, self._stops.clip(min=0), self._starts[1:]
        unchecked = np.append(0, np.cumsum((labels != UNLABELLED) & ~timeline.by_person))
        fair = (stops > self._starts[:-1]) & (labels[stops] != UNLABELLED) & (changes - stops <= EARLY + LONGEST_GAP)
        fair &= unchecked[changes + 1] == unchecked[stops]
        if timeline.videos:
            if timeline.mask(timeline.visibility.unscreened)[stops[fair]].all() and fair.any():
                raise Refusal(f"The video of {timeline.case} has not been screened yet, so it cannot be shown here.")
            # A picture that is hidden as out of body would also give the answer away.
            fair &= timeline.showable[stops] & timeline.showable[stops - 1]
        return np.flatnonzero(fair)
