"""The processes of a site on one machine."""

import logging
import os
import signal
import socket
import subprocess
import sys
import time
from dataclasses import dataclass, field
from typing import NoReturn, Self

from django.conf import settings

from annotations.errors import Refusal
from indexer.celery import app
from indexer.operations.tether import SECONDS_TO_STOP
from inference.cards import Card

logger = logging.getLogger(__name__)

SECONDS_TO_START = 10


@dataclass(frozen=True)
class Program:
    command: list[str]  # a module and its arguments
    environment: dict[str, str] = field(default_factory=dict)
    files: tuple[int, ...] = ()  # that it inherits


def site_programs(listener: socket.socket, host_name: str, queues: list[str], *, preload: bool) -> dict[str, Program]:
    environment = {"SCOPELINE_ALLOWED_HOSTS": ",".join([*settings.ALLOWED_HOSTS, host_name])}
    gunicorn = [
        *("gunicorn", "indexer.wsgi", f"--bind=fd://{listener.fileno()}", "--workers=2", "--threads=16"),
        *("--preload", "--keep-alive=75", "--graceful-timeout=3", "--log-level=warning", "--no-control-socket"),
    ]
    options = ["--preload"] if preload else []
    workers = {f"{queue} worker": Program(["indexer", "worker", queue, *options], environment) for queue in queues}
    return {"web server": Program(gunicorn, environment, (listener.fileno(),)), **workers}


def workers_for_cards(queue: str, cards: list[Card]) -> dict[str, Program]:
    """Each sees one card."""
    command = ["indexer", "worker", queue]
    return {f"{queue} worker of GPU {card.id}": Program(command, {"CUDA_VISIBLE_DEVICES": card.id}) for card in cards}


def stop_on_signals() -> None:
    """Each then raises `KeyboardInterrupt`, so that a supervisor can stop its processes."""
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)


class Supervisor:
    def __init__(self, programs: dict[str, Program]) -> None:
        self._programs = programs
        self._running: dict[str, tuple[subprocess.Popen[bytes], float]] = {}
        self._tether, _ = os.pipe()  # whose other end stays open for exactly as long as this process lives

    def __enter__(self) -> Self:
        if settings.CELERY_BROKER_URL.startswith("sqla"):
            # Makes the broker's tables, which new workers would otherwise race to do.
            with app.connection_for_write() as broker:
                broker.default_channel.queue_declare("cpu")  # type: ignore[attr-defined]
        for name in self._programs:
            self._launch(name)
        return self

    def keep_running(self) -> NoReturn:
        """Starts again any process that dies, as a worker does when it runs out of memory."""
        while True:
            time.sleep(0.5)
            for name, (process, started) in self._running.items():
                if process.poll() is None:
                    continue
                if process.returncode > 0 and time.monotonic() - started < SECONDS_TO_START:
                    raise Refusal(f"The {name} could not start. Its error is above.")
                logger.warning("The %s stopped with status %s. Starting it again.", name, process.returncode)
                self._launch(name)

    def __exit__(self, *_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for process, _started in self._running.values():
            process.terminate()
        deadline = time.monotonic() + SECONDS_TO_STOP
        for process, _started in self._running.values():
            try:
                process.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def _launch(self, name: str) -> None:
        program = self._programs[name]
        process = subprocess.Popen(
            [sys.executable, "-m", "indexer.operations.tether", str(self._tether), *program.command],
            cwd=settings.PACKAGE.parent,
            env={**os.environ, **program.environment, "SCOPELINE_HOME": str(settings.HOME.root)},
            stdin=subprocess.DEVNULL,
            pass_fds=[self._tether, *program.files],
        )
        self._running[name] = (process, time.monotonic())
