"""A real site in processes of its own: web server, Celery workers, broker and database."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

import httpx
import pytest

from tests.servers import postgres_server, redis_server, wait_until

HERE = Path(__file__).parent
MAKE_TOKEN = "print(AuthToken.objects.create(User.objects.create_superuser('program'))[1])"


class Site(ExitStack):
    def __init__(self, home, *, embedded=True):
        super().__init__()
        self.home, self.embedded = home, embedded
        self.environment = {**os.environ, "SCOPELINE_HOME": str(home), "SCOPELINE_JOB_SILENCE_SECONDS": "10"}
        self.environment["PYTHONPATH"] = os.pathsep.join(map(str, [HERE / "site_start", HERE.parent]))
        del self.environment["DJANGO_ALLOW_ASYNC_UNSAFE"]
        if not embedded:
            self._broker = self.enter_context(ExitStack())
            self._broker_port = self._broker.enter_context(redis_server())
            self.environment |= {
                "DATABASE_URL": f"postgres://scopeline@127.0.0.1:{self.enter_context(postgres_server())}/postgres",
                "CELERY_BROKER_URL": f"redis://127.0.0.1:{self._broker_port}",
            }

    def use_bucket(self, bucket):
        self.bucket = bucket
        self.environment |= {
            "SCOPELINE_S3_BUCKET": bucket["bucket_name"],
            "SCOPELINE_S3_ENDPOINT": bucket["endpoint_url"],
            "SCOPELINE_S3_ACCESS_KEY": bucket["access_key"],
            "SCOPELINE_S3_SECRET_KEY": bucket["secret_key"],
            "SCOPELINE_SECRET_KEY": "the same on every machine",
        }

    def start_worker(self, queue, home):
        """As if on another machine, with a home of its own."""
        command = [sys.executable, "manage.py", "worker", queue]
        worker = self.enter_context(subprocess.Popen(command, env=self.environment | {"SCOPELINE_HOME": str(home)}))
        self.callback(worker.kill)

    def start(self, *options):
        command = [sys.executable, "manage.py", "start", "--port=0", *options]
        self.process = subprocess.Popen(
            command, env=self.environment, stdout=subprocess.PIPE, text=True, process_group=0
        )
        self.callback(self._stop)
        self.url = re.search(r"http://127\.0\.0\.1:\d+", self.process.stdout.readline())[0]

    @cached_property
    def setup_link(self):
        return self.process.stdout.readline().split()[-1]

    def run(self, *arguments, home=None):
        """Runs a command, and returns what it printed; parsed, under --json."""
        command = [sys.executable, "manage.py", *map(str, arguments)]
        environment = self.environment | {"SCOPELINE_HOME": str(home or self.home)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-2000:]
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    @cached_property
    def token(self):
        return self.run("shell", "--verbosity=0", "--command", MAKE_TOKEN).strip()

    def request(self, method, path, headers=(), **options):
        headers = {"Authorization": f"Token {self.token}", **dict(headers)}
        return httpx.request(method, f"{self.url}/api/{path}/", headers=headers, timeout=120, **options)

    def api(self, path, data=None, **query):
        reply = self.request("GET" if data is None else "POST", path, json=data, params=query)
        reply.raise_for_status()
        return reply.json()

    def ended(self, job_id):
        return wait_until(lambda: (job := self.api(f"jobs/{job_id}"))["finished_at"] and job)

    def processes(self, pattern):
        """The ids of this site's own processes whose command line matches."""
        found = subprocess.run(["pgrep", "-g", str(self.process.pid), "-f", pattern], capture_output=True, text=True)
        return [int(pid) for pid in found.stdout.split()]

    def kill(self, pattern):
        for pid in wait_until(lambda: self.processes(pattern)):
            os.kill(pid, signal.SIGKILL)

    def restart_broker(self):
        self._broker.close()
        self._broker.enter_context(redis_server(self._broker_port))

    def _stop(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGINT)  # as Ctrl+C does
        was_killed = self.process.returncode == -signal.SIGKILL  # by a test, which then waited for it
        self.process.communicate()
        assert was_killed or self.process.returncode == 0
        with pytest.raises(ProcessLookupError):
            wait_until(lambda: os.killpg(self.process.pid, 0), seconds=30)
