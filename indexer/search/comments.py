"""Where comments lie in a timeline table."""

import numpy as np

from indexer.library.label_table import Ints
from indexer.library.runs import STRIDE, Runs
from indexer.library.timeline_table import TimelineTable


def comment_runs(table: TimelineTable, places: Ints, labels: Ints) -> Runs:
    """`places` has each one's part, start and duration. A thread shares one place, and is one run."""
    start, here = table.place(places[:, 0], places[:, 1])
    start, duration, labels = start[here], places[here, 2], labels[here]
    end = start + np.minimum(duration, table.duration_us[start // STRIDE] - start % STRIDE)
    order = np.lexsort((end, start))
    firsts = order[(np.diff(start[order], prepend=-1) > 0) | (np.diff(end[order], prepend=-1) > 0)]
    start, end, segments = start[firsts], end[firsts], table.segments
    at = np.searchsorted(segments.end, start, side="right")
    checked = at < len(segments)
    checked[checked] = segments.checked[at[checked]] & (segments.start[at[checked]] <= start[checked])
    return Runs(start, end, labels[firsts], checked)
