import os
import socket
import warnings
from contextlib import suppress
from importlib import import_module
from typing import Any

from django.core.management.base import CommandParser

from indexer.jobs import gpu, workers
from indexer.jobs.kinds import QUEUES
from indexer.management import base
from indexer.operations import housekeeping
from indexer.operations.supervisor import Supervisor, stop_on_signals, workers_for_cards
from indexer.watching import threads
from inference.cards import visible_cards


class Command(base.Command):
    help = "Runs a Celery worker. For gpu and training it runs one on each GPU, or else uses the CPU."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queue", choices=QUEUES)
        parser.add_argument("--preload", action="store_true", help="load PyTorch now, and not with the first job")

    def handle(self, *, queue: str, **options: Any) -> None:
        cards = [] if queue == "cpu" else visible_cards()
        if len(cards) > 1:
            stop_on_signals()
            with suppress(KeyboardInterrupt), Supervisor(workers_for_cards(queue, cards)) as supervisor:
                supervisor.keep_running()
            return
        os.nice(10)  # on a shared machine, people who are editing come first
        if cards:
            gpu.adopt(cards[0])
        else:
            os.environ["CUDA_VISIBLE_DEVICES"] = ""  # it proves no card, so it uses none
        if options["preload"] and queue != "cpu":
            import_module("inference.features.encoder")
        self._serve(queue)

    def _serve(self, queue: str) -> None:
        from indexer.celery import app

        name = f"{queue}-{os.getpid()}@{socket.gethostname()}"
        # Threads, because CUDA does not survive a fork, and so that models stay loaded between jobs.
        arguments = ["--pool=threads", f"--concurrency={QUEUES[queue]}", f"--queues={queue}", f"--hostname={name}"]
        quiet = ["--loglevel=WARNING", "--without-gossip", "--without-mingle", "--without-heartbeat"]
        # Under root, as in many containers, Celery warns for the sake of pickled messages, which are not accepted here.
        warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
        housekeeping.start()
        if queue == "cpu":
            threads.start()
        try:
            app.worker_main(["--quiet", "worker", *arguments, *quiet])
        finally:
            workers.check_out(name)
