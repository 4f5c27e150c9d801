"""Scoring the whole of training, calibration included, on cases that it never saw."""

from collections.abc import Iterator, Sequence

from inference.decoding.evidence import decode
from inference.errors import InferenceError
from inference.evaluation.scoring import DecodedCase, Scores, score
from inference.features.spec import FeatureSpec
from inference.features.tuning_folder import features_through
from inference.folds import split, with_labels
from inference.model import Model
from inference.progress import Progress, silent, within
from inference.recording import LabelPath, Recording
from inference.training.recipe import DEFAULT_RECIPE, Recipe

MAX_FOLDS = 8


def cross_validate(
    recordings: Sequence[Recording],
    paths: Sequence[LabelPath],
    spec: FeatureSpec,
    *,
    recipe: Recipe = DEFAULT_RECIPE,
    progress: Progress = silent,
) -> Scores:
    """Hold out whole cases, one at a time or in `MAX_FOLDS` folds. The result is described in `scoring.score`."""
    return score(decode_held_out(recordings, paths, spec, recipe=recipe, progress=progress), paths)


def decode_held_out(
    recordings: Sequence[Recording],
    paths: Sequence[LabelPath],
    spec: FeatureSpec,
    *,
    recipe: Recipe = DEFAULT_RECIPE,
    progress: Progress = silent,
) -> list[DecodedCase]:
    """Each labelled case, both with hindsight and without."""
    decoded = []
    for case, model in held_out_models(recordings, paths, spec, recipe=recipe, progress=progress):
        features = features_through(model.tuned_encoder, case, recipe.tuning)
        decoding = decode(model.predict(features, case.patches))
        decoded.append(DecodedCase(case.name, case.labels, decoding, model.label_causally(features, case.patches)))
    return decoded


def held_out_models(
    recordings: Sequence[Recording],
    paths: Sequence[LabelPath],
    spec: FeatureSpec,
    *,
    recipe: Recipe = DEFAULT_RECIPE,
    progress: Progress = silent,
) -> Iterator[tuple[Recording, Model]]:
    """Each labelled case, with a model that was trained without it."""
    folds = split(with_labels(recordings), MAX_FOLDS)
    if not folds:
        raise InferenceError("Evaluation needs at least two cases with both video and labels.")
    for number, (training, held_out) in enumerate(folds):
        share = within(progress, number / len(folds), (number + 1) / len(folds))
        model = recipe.train(training, paths, spec, share, validate=False)
        yield from ((recording, model) for recording in held_out)
