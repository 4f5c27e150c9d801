import shutil
import socket
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from annotations.errors import Refusal
from annotations.pages.accounts import setup_link
from indexer.jobs.kinds import QUEUES
from indexer.management import base
from indexer.operations import housekeeping
from indexer.operations.supervisor import Supervisor, site_programs, stop_on_signals
from indexer.storage.failures import without_number


class Command(base.Command):
    help = "Runs the web server and the workers until Ctrl+C."
    migrates_shared_database = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--demo", action="store_true", help="add a synthetic sample project")
        parser.add_argument("--host", default="127.0.0.1", metavar="H")
        parser.add_argument("--port", default=8000, type=int, metavar="P", help="0 takes any free port")
        parser.add_argument("--no-workers", action="store_true", help="they run elsewhere")

    def handle(self, *, demo: bool, host: str, port: int, **options: Any) -> None:
        if not shutil.which("ffmpeg"):
            raise Refusal("FFmpeg is not installed. Install the package ffmpeg, or use scripts/start.")
        try:
            listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except (OSError, OverflowError) as error:
            cause = without_number(error)
            raise Refusal(f"Cannot listen on {host}, port {port}: {cause}. Try another --port.") from error
        address, port = ip_address(listener.getsockname()[0]), listener.getsockname()[1]
        name = socket.gethostname() if address.is_unspecified else f"[{host}]" if ":" in host else host

        queues = [] if options["no_workers"] else list(QUEUES)
        programs = site_programs(listener, name, queues, preload=demo)  # while the demo is being drawn

        stop_on_signals()
        with suppress(KeyboardInterrupt), Supervisor(programs) as site:
            housekeeping.start()
            self._say(f"Scopeline is running at http://{name}:{port}/ (Ctrl+C stops it)")
            if not address.is_loopback and not settings.SESSION_COOKIE_SECURE:
                self._say("Other machines can reach it over plain HTTP. Put an HTTPS proxy in front of it.")
            if link := setup_link():
                self._say(f"Create the first admin, once, at http://{name}:{port}{link}")
            if demo:
                # Drawing the sample needs libraries that a plain start does not.
                from indexer.demo.project import add_demo

                add_demo(self._say)
            site.keep_running()

    def _say(self, line: str) -> None:
        self.stdout.write(line)
        self.stdout.flush()
