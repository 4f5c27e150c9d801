"""Training all the parts of a compact forecaster."""

from collections.abc import Sequence

import numpy as np

from inference.forecast.baselines import transition_table
from inference.forecast.compact.agents import CompactForecaster
from inference.forecast.compact.blend import Blend
from inference.forecast.compact.cues import Cues
from inference.forecast.compact.direct_fit import fit_direct
from inference.forecast.compact.event_cues import event_types_of
from inference.forecast.compact.frame_cues import fit_readouts
from inference.forecast.compact.loop_fit import fit_loop
from inference.forecast.compact.optimising import BATCH
from inference.forecast.compact.time_left import fit_time_left
from inference.forecast.outcomes import last_moments
from inference.forecast.schedule import Schedule
from inference.forecast.tree import Tree
from inference.forecast.usual import usual_answers
from inference.progress import Progress, silent, within
from inference.recording import UNLABELLED, Labels, Recording

EPOCHS, CHANGES_PER_UPDATE = 16, 6
MIN_UPDATES, BRIEF_UPDATES, USUAL_UPDATES, MAX_UPDATES = 50, 240, 360, 900
DIRECT_SHARE = 0.75  # it starts from the counts, and needs fewer updates than the loop


def fit_compact(
    recordings: Sequence[Recording],
    tree: Tree,
    schedule: Schedule,
    *,
    with_frames: bool = False,
    brief: bool = False,
    seed: int = 0,
    progress: Progress = silent,
) -> CompactForecaster:
    """Its blend with the trivial forecasts is a cautious one. Only held-out cases can give a better."""
    readout, unseen = fit_readouts(recordings, tree) if with_frames else (None, [None] * len(recordings))
    cues = [Cues(recording, tree, own) for recording, own in zip(recordings, unseen, strict=True)]
    timelines, events, horizons = [each.labels for each in recordings], event_types_of(recordings), schedule.horizons
    updates = _updates(timelines, brief=brief)
    weights = fit_loop(timelines, cues, tree, schedule, updates, seed, within(progress, 0, 0.5))
    weights["transitions"] = transition_table(timelines, len(tree.paths), horizons).astype(np.float32)
    weights["event_types"] = events.astype(float)
    loop = CompactForecaster(tree, schedule, weights if readout is None else weights | {"readout": readout})
    updates = round(DIRECT_SHARE * updates)
    return loop.with_parts(
        direct=fit_direct(recordings, cues, events, tree, horizons, updates, seed, within(progress, 0.5, 1)),
        time_left=fit_time_left(timelines, tree),
        usual=vars(usual_answers(timelines, tree)),
        blend=vars(Blend.cautious(len(horizons), tree.depth)),
    )


def _updates(timelines: Sequence[Labels], *, brief: bool) -> int:
    """It is the changes that there is most to learn from, so a project with many of them trains for longer."""
    seconds = sum(int(np.count_nonzero(labels != UNLABELLED)) for labels in timelines)
    changes = sum(len(last_moments(labels)) for labels in timelines)
    useful = BRIEF_UPDATES if brief else max(USUAL_UPDATES, changes // CHANGES_PER_UPDATE)
    return min(max(EPOCHS * seconds // BATCH, MIN_UPDATES), useful, MAX_UPDATES)
