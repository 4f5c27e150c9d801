"""Everything that decides a video's features."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

# Raise this with any change to sampling, cropping or pooling that alters features, so that old caches are not used.
PIPELINE_VERSION = 2
ENCODER_FOLDER = "encoder"  # inside a saved model's folder


@dataclass(frozen=True)
class FeatureSpec:
    encoder: str = "vit_small_patch14_reg4_dinov2.lvd142m"  # a timm name, or a local folder
    interval_us: int = 1_000_000
    height: int = 126
    width: int = 224

    @property
    def key(self) -> str:
        """A name for these features that is safe in a path."""
        description = asdict(self)
        if (weights := Path(self.encoder, "model.safetensors")).is_file():
            # New weights in the same folder are another encoder, and each machine may keep a model somewhere else.
            description["encoder"] = [*weights.parts[-3:], weights.stat().st_mtime_ns]
        return hashlib.sha256(json.dumps([PIPELINE_VERSION, description], sort_keys=True).encode()).hexdigest()[:16]

    @classmethod
    def of_model(cls, folder: Path, description: dict[str, Any]) -> Self:
        """What a saved model reads: the features of its own encoder, if it has fine-tuned one."""
        spec = cls(**description["preprocessing"])
        return replace(spec, encoder=str(folder / ENCODER_FOLDER)) if description["fine_tuned"] else spec

    def cache_file(self, cache_dir: Path, content_hash: str) -> Path:
        return cache_dir / content_hash / f"{self.key}.npy"

    def patches_file(self, cache_dir: Path, content_hash: str) -> Path:
        return cache_dir / content_hash / f"{self.key}.patches"
