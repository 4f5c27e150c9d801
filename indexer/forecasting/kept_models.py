"""The large models of previews. They stay loaded while people ask for previews, and then give their memory back."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from threading import Timer

from indexer.storage import files
from inference.devices import release_gpu_memory
from inference.forecast.generation.generator import FrameGenerator
from inference.forecast.vlm.agents import VlmForecaster

KEEP_SECONDS = 600

_timers: list[Timer] = []


@lru_cache(maxsize=1)
def generator(folder: Path) -> FrameGenerator:
    generator.cache_clear()  # first, since there may be no room for two
    return FrameGenerator.load(files.fetch(folder))


@lru_cache(maxsize=1)
def vlm(folder: Path) -> VlmForecaster:
    vlm.cache_clear()
    return VlmForecaster.load(files.fetch(folder))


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
