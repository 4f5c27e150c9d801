"""Labelling video with an exported model, without a Scopeline site."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from inference import model_folder
from inference.decoding.evidence import decode
from inference.errors import InferenceError
from inference.features.extraction import load_features
from inference.features.patches import PatchFiles
from inference.model import Model
from inference.progress import Progress, silent, within
from inference.recording import runs
from inference.video.probing import SECOND, index_packets


class LabelledSegment(NamedTuple):
    start: float  # in seconds, with the parts end to end
    end: float
    label: str
    confidence: float


class Labeller:
    def __init__(self, folder: str | Path) -> None:
        """From the folder that a model's file unpacks to."""
        self.model = Model.load(folder := Path(folder).resolve())
        with model_folder.reading(folder) as description:
            # An export has the names that the labels had then, which may not be those of the training.
            self.labels: list[str] = description["provenance"].get("labels") or list(map(".".join, self.model.paths))

    def label(self, *parts: str | Path, progress: Progress = silent) -> list[LabelledSegment]:
        """The timeline of one operation, from its video files in order."""
        if not parts:
            raise InferenceError("Give at least one video file.")
        spec, with_patches = self.model.spec, self.model.classifier.reads_patches
        features, starts, end_us = [], [], 0
        with TemporaryDirectory() as cache:
            for number, part in enumerate(map(Path, parts)):
                share = within(progress, number / len(parts), (number + 1) / len(parts))
                features.append(load_features(part, str(number), spec, Path(cache), share, with_patches=with_patches))
                starts.append(end_us + spec.interval_us * np.arange(len(features[-1])))
                end_us += index_packets(part).duration_us
            files = [spec.patches_file(Path(cache), str(number)) for number in range(len(parts))]
            evidence = self.model.predict(np.concatenate(features), PatchFiles(files) if with_patches else None)
        decoding, edges = decode(evidence), (np.append(np.concatenate(starts), end_us) / SECOND).tolist()
        # Labels that were merged after the training have one name.
        names, name_of_path = np.unique(self.labels, return_inverse=True)
        chosen = name_of_path[decoding.predicted]
        confidence = decoding.posterior.sum(axis=1, where=chosen[:, None] == name_of_path[decoding.paths])
        return [
            LabelledSegment(edges[first], edges[stop], str(names[name]), float(confidence[first:stop].mean()))
            for name, first, stop in zip(*runs(chosen), strict=True)
        ]
