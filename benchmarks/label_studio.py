"""A real Label Studio on loopback, for the benchmarks and the tests."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote
from urllib.request import Request, urlopen
from xml.sax.saxutils import quoteattr

from playwright.sync_api import Page

from benchmarks.postgres import free_port

SCRIPT = Path(__file__).parents[1] / "scripts" / "label-studio"
ACCOUNT = "tester@example.org"
SECONDS_TO_START = 900  # the script installs it the first time


@dataclass(frozen=True)
class Region:
    """In Label Studio's terms: frames count from 1, and the last is included."""

    first_frame: int
    last_frame: int
    label: str


@dataclass(frozen=True)
class LabelStudio:
    url: str
    secret: str
    videos: Path

    def add_task(self, video: Path, frame_rate: int, labels: list[str], regions: list[Region]) -> str:
        """Makes a project with one annotated video, and returns the address of its editor.

        TimelineLabels is its lightest set-up for video: the Audio one must first decode the whole sound track.
        """
        choices = "".join(f"<Label value={quoteattr(label)}/>" for label in labels)
        config = (
            f'<View><Video name="video" value="$video" frameRate="{frame_rate}" timelineHeight="120"/>'
            f'<TimelineLabels name="label" toName="video">{choices}</TimelineLabels></View>'
        )
        project = self._post("projects", {"title": video.stem, "label_config": config})["id"]
        self._post("storages/localfiles", {"project": project, "path": str(self.videos)})
        result = [
            {
                "id": f"region{number}",
                "type": "timelinelabels",
                "from_name": "label",
                "to_name": "video",
                "value": {
                    "ranges": [{"start": region.first_frame, "end": region.last_frame}],
                    "timelinelabels": [region.label],
                },
            }
            for number, region in enumerate(regions)
        ]
        address = f"/data/local-files/?d={quote(str(video.relative_to(self.videos.parent)))}"
        task = self._post("tasks/", {"project": project, "data": {"video": address}})["id"]
        self._post(f"tasks/{task}/annotations/", {"result": result})
        return f"{self.url}/projects/{project}/data?task={task}"

    def sign_in(self, page: Page) -> None:
        page.goto(f"{self.url}/user/login/")
        page.fill("[name=email]", ACCOUNT)
        page.fill("[name=password]", self.secret)
        page.press("[name=password]", "Enter")
        page.wait_for_url(lambda url: "login" not in url)

    def _post(self, path: str, data: object) -> Any:
        headers = {"Authorization": f"Token {self.secret}", "Content-Type": "application/json"}
        with urlopen(Request(f"{self.url}/api/{path}", json.dumps(data).encode(), headers)) as reply:
            return json.load(reply)


@contextmanager
def serve(videos: Path) -> Iterator[LabelStudio]:
    """Runs it with an empty database, serving the files in `videos`."""
    with TemporaryDirectory(prefix="label-studio-") as folder, running(Path(folder), videos.parent) as (url, secret):
        yield LabelStudio(url, secret, videos)


@contextmanager
def running(folder: Path, local_files: Path) -> Iterator[tuple[str, str]]:
    """Keeps its data in `folder`, and may serve `local_files`. Yields its address, and its password and token."""
    port, log_file = free_port(), folder / "log"
    command = [str(part) for part in (SCRIPT, folder, port, local_files)]
    with log_file.open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            if not _comes_up(server, url := f"http://127.0.0.1:{port}"):
                raise RuntimeError(f"Label Studio did not start:\n{log_file.read_text()[-2000:]}")
            yield url, (folder / "secret").read_text()
        finally:
            server.terminate()


def _comes_up(server: subprocess.Popen[bytes], url: str) -> bool:
    deadline = time.monotonic() + SECONDS_TO_START
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), urlopen(f"{url}/health", timeout=60):
            return True
        time.sleep(0.5)
    return False
