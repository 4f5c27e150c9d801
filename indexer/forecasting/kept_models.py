"""The large models of previews. They stay loaded while people ask for previews, and then give their memory back."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from threading import Timer

from indexer.models import PreviewGenerator
from indexer.storage import files
from inference.devices import release_gpu_memory
from inference.forecast.closed_loop import Team
from inference.forecast.generation.collage.generator import CollageGenerator
from inference.forecast.generation.protocol import Generator

KEEP_SECONDS = 600

_timers: list[Timer] = []


@lru_cache(maxsize=1)
def generator(folder: Path, kind: str) -> Generator:
    generator.cache_clear()  # first, since there may be no room for two
    if kind == PreviewGenerator.Kind.COLLAGE:
        return CollageGenerator.load(files.fetch(folder))
    # Importing diffusers or transformers takes longer than a whole collage preview.
    from inference.forecast.generation.diffusion.generator import DiffusionGenerator

    return DiffusionGenerator.load(files.fetch(folder))


@lru_cache(maxsize=1)
def vlm(folder: Path) -> Team:
    vlm.cache_clear()
    from inference.forecast.vlm.agents import VlmForecaster

    model = VlmForecaster.load(files.fetch(folder))
    return Team(model.tree, model.schedule, model.agents_at)


@contextmanager
def keeping() -> Iterator[None]:
    """What is loaded inside stays for a while afterwards."""
    while _timers:
        _timers.pop().cancel()
    try:
        yield
    finally:
        _timers.append(timer := Timer(KEEP_SECONDS, unload))
        timer.daemon = True
        timer.start()


def unload() -> None:
    generator.cache_clear()
    vlm.cache_clear()
    release_gpu_memory()
