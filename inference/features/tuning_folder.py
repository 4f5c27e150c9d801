"""What fine-tuning needs beyond features: the cases' videos, and a folder for frames and checkpoints."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from inference.features.encoder import Encoder, load_encoder, new_encoder
from inference.features.frame_store import Frames, store_frames
from inference.features.spec import FeatureSpec
from inference.progress import Progress, silent, within
from inference.recording import Floats, Recording


@dataclass(frozen=True)
class TuningFolder:
    """Training that is started again with the same folder carries on where it stopped. The caller deletes it."""

    folder: Path
    videos: Mapping[str, Sequence[Path]]  # each recording's parts, by its name
    spec: FeatureSpec

    def new_encoder(self) -> Encoder:
        return new_encoder(self.spec.encoder, self.spec.height, self.spec.width)

    def frames(self, recordings: Sequence[Recording], progress: Progress = silent) -> list[Frames]:
        size = (self._frozen().height, self._frozen().width)
        found = []
        for number, recording in enumerate(recordings):
            videos = self.videos[recording.name]
            folder = self.folder / f"frames-{_digest(self.spec.key, *map(str, videos))}"
            share = within(progress, number / len(recordings), (number + 1) / len(recordings))
            found.append(store_frames(videos, folder, self.spec.interval_us, size, share))
        return found

    def checkpoint(self, recordings: Sequence[Recording], seed: int) -> Path:
        """Named after what is learned, so that labels which changed between two attempts start afresh."""
        lessons = (f"{each.name}{hashlib.sha256(each.labels.tobytes()).hexdigest()}" for each in recordings)
        return self.folder / f"checkpoint-{_digest(self.spec.key, str(seed), *lessons)}.pt"

    def _frozen(self) -> Encoder:
        return load_encoder(self.spec.encoder, self.spec.height, self.spec.width)


def features_through(tuned: Encoder | None, recording: Recording, tuning: TuningFolder | None) -> Floats:
    """A recording's features for a newly trained classifier, which may have tuned an encoder of its own."""
    return tuning.frames([recording])[0].encode(tuned, silent) if tuned and tuning else recording.features


def _digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]
