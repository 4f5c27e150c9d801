"""The changes that a preview shows."""

import numpy as np

from indexer.forecasting import choosing
from indexer.forecasting.instant import InstantForecasts
from indexer.forecasting.outlook import Guess, by_label, guess, require_known_label
from indexer.forecasting.seconds import CaseSeconds

PLAUSIBLE = 0.1
MAX_STEPS = 3


def next_steps(seconds: CaseSeconds, second: int) -> list[Guess]:
    """The likeliest next label inside the body, and any other that is plausible, each with its chance of being next.

    They come from the forecaster of the panel beside the player, so the two agree.
    """
    forecaster, taxonomy, moments = choosing.instant_forecaster(seconds), seconds.taxonomy, np.array([second])
    require_known_label(forecaster, seconds, second)
    forecasts = InstantForecasts(seconds, forecaster)
    tree, can_answer = forecasts.model.tree, forecasts.model.can_answer
    if can_answer:
        of_paths = forecasts.answers(moments).next[0, tree.nodes_of(tree.depth - 1)]
    else:  # an older forecaster only knows where the labels may have got to by each horizon
        of_paths = forecasts.forecast(moments)[0].sum(axis=0)
    label_ids, chances = by_label(of_paths, forecaster, taxonomy)
    chances[label_ids == seconds.label_ids[second]] = 0
    if not can_answer:
        chances /= max(chances.sum(), 1e-9)
    steps = [
        guess(taxonomy, label_ids[place], chances[place])
        for place in np.argsort(-chances, kind="stable")
        if chances[place] and not taxonomy.labels[label_ids[place]].out_of_body
    ]
    return steps[:1] + [step for step in steps[1:MAX_STEPS] if step.probability >= PLAUSIBLE]
