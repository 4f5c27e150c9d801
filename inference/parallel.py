"""Training several small networks at once."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import TypeVar

import torch

from inference.progress import Progress

# Small networks spend half of their time in Python, which runs in one thread at a time.
MAX_TASKS_AT_ONCE = 4

Result = TypeVar("Result")


def in_parallel(tasks: Sequence[Callable[[Progress], Result]], progress: Progress) -> list[Result]:
    """For work too small for torch to share between cores. No task may draw on torch's global random numbers."""
    done, reporting, threads = [0.0] * len(tasks), Lock(), torch.get_num_threads()

    def run(number: int) -> Result:
        def report(fraction: float, message: str) -> None:
            with reporting:
                done[number] = fraction
                progress(sum(done) / len(done), message)

        return tasks[number](report)

    try:
        with ThreadPoolExecutor(
            min(threads, MAX_TASKS_AT_ONCE), initializer=torch.set_num_threads, initargs=(1,)
        ) as pool:
            return list(pool.map(run, range(len(tasks))))
    finally:
        torch.set_num_threads(threads)
