from dataclasses import dataclass


@dataclass(frozen=True)
class PaperSettings:
    """The sizes are those of the paper's released code."""

    window: int = 30  # frames; 1 gives the single-frame baseline, which has no LSTM
    width: int = 768
    layers: int = 2
    hop: int = 1  # samples from one window to the next when predicting
    members: int = 2  # of the mean ensemble
    epochs: int = 10  # each draws as many windows as fit end to end into the labelled footage
    batch: int = 16
