"""What a search looks for, or what must follow it: a label, or events during one."""

import numpy as np

from annotations.taxonomy.paths import MAX_LEVELS
from indexer.library.label_table import LabelTable, Mask
from indexer.library.runs import Runs
from indexer.library.timeline_table import TimelineTable

# An event is smaller than a label on any level.
EVENT_DEPTH = MAX_LEVELS


class Subject:
    """With an event type, `names` says during which label. A flag finds labels and events alike."""

    def __init__(self, labels: LabelTable, names: dict[int, str], event: str | None, flag: str | None = None) -> None:
        last = len(labels.levels) - 1
        self._during = (max(names), labels.matching(names)) if names else None
        self.level = last if flag else max(names, default=last)
        self.is_of_events = bool(event)
        self.depth = EVENT_DEPTH if event or flag else self.level
        self._labels = None if event else labels.matching(names) & (labels.flags[flag] if flag else True)
        self._types = labels.event_flags[flag] if flag else None
        if event:
            self._types = labels.type_named(event) & (True if self._types is None else self._types)

    def find(self, table: TimelineTable) -> tuple[Runs, Mask]:
        """Some stretches and which of them match, since a copy of a table's segments would be slow to make."""
        events = table.events.all[:0] if self._types is None else table.events.of(self._types)
        if self._during and len(events):
            level, named = self._during
            stays = table.runs(level)[named[table.runs(level).label]]
            events = events[events.overlap(stays.start, stays.end)]
        if self._labels is not None:
            runs = table.runs(self.level)
            wanted = self._labels[runs.label]
            if not len(events):
                return runs, wanted
            events = runs[wanted].plus(events)
        return events, np.ones(len(events), dtype=bool)

    def level_of(self, label: int) -> int:
        return self.level

    def describe(self, table: TimelineTable, row: int, start: int, end: int, label: int) -> tuple[str, str]:
        """A result's title, and a note to go with it."""
        return table.labels.title(label, self.level), ""
