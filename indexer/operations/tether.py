"""Runs a module as `python -m` would, and stops it if the process that started it dies, even by SIGKILL.

    python -m indexer.operations.tether FD MODULE [ARGUMENT...]

FD is the reading end of a pipe, whose other end only that process holds.
"""

import os
import runpy
import signal
import sys
import time
from threading import Thread

SECONDS_TO_STOP = 8


def _stop_when_closed(pipe: int) -> None:
    os.read(pipe, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(SECONDS_TO_STOP)
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    pipe, module = int(sys.argv.pop(1)), sys.argv.pop(1)
    Thread(target=_stop_when_closed, args=(pipe,), name="tether", daemon=True).start()
    runpy.run_module(module, run_name="__main__", alter_sys=True)
