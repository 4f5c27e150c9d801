"""The default model on a fine-tuned encoder."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from inference.classifiers.protocol import Trained, TrainingTask
from inference.classifiers.stalnet.encoder_fit import MAX_FRAMES_PER_EPOCH, EncoderFit
from inference.classifiers.stalnet.ensemble import train_ensemble
from inference.features.encoder import Encoder
from inference.features.tuning_folder import TuningFolder
from inference.folds import split
from inference.progress import Progress, within
from inference.recording import Recording

FOLDS = 3


def train_tuned(task: TrainingTask, tuning: TuningFolder, max_frames_per_epoch: int = MAX_FRAMES_PER_EPOCH) -> Trained:
    """Each case is encoded by an encoder that was tuned without it.

    An encoder memorises the frames that it was tuned on. A classifier that learned from those features would trust
    single frames far more than they deserve in a new case, and the timelines would get worse.
    """
    recordings, paths, seed, progress, plot = task.recordings, task.paths, task.seed, task.progress, task.plot
    frames = dict(zip(recordings, tuning.frames(recordings, within(progress, 0, 0.1)), strict=True))
    folds = [*split(recordings, FOLDS), (list(recordings), [])]

    def tune(cases: Sequence[Recording], name: str, share: Progress) -> Encoder:
        fit = EncoderFit(tuning.new_encoder(), cases, [frames[case] for case in cases], paths, max_frames_per_epoch)
        return fit.run(seed, tuning.checkpoint(cases, seed), share, partial(plot, name))

    out_of_fold = {}
    for number, (training, held_out) in enumerate(folds):
        share = within(progress, 0.1 + 0.8 * number / len(folds), 0.1 + 0.8 * (number + 1) / len(folds))
        encoder = tune(training, f"Encoder {number + 1}", within(share, 0, 0.9))
        for case in held_out:
            out_of_fold[case] = replace(case, features=frames[case].encode(encoder, within(share, 0.9, 0.9)))
    encoded = [out_of_fold[case] for case in recordings]
    trained = train_ensemble(replace(task, recordings=encoded, progress=within(progress, 0.9, 1)))
    return replace(trained, tuned_encoder=encoder)
