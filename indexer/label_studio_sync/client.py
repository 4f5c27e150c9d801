"""Every call that Scopeline makes to a Label Studio server. The SDK takes over a second to import."""

import hashlib
import json
from base64 import urlsafe_b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import httpx
from django.conf import settings
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError
from label_studio_sdk.core.request_options import RequestOptions

from annotations.errors import Refusal
from indexer.label_studio_sync.downloading import VideoDownload
from indexer.storage.failures import without_number

Row = dict[str, Any]

PAGE_SIZE = 100
MAX_REDIRECTS = 5
TIMEOUT = httpx.Timeout(90, connect=10)
# A server can fail after it has stored a thing, so sending that again could store it twice.
_ONCE = RequestOptions(max_retries=0)


class OtherHost(Refusal):
    """A video lies where no site admin has allowed Scopeline to go."""


class Version(NamedTuple):
    """Editing an annotation moves its task's `updated_at`, but renaming a label in all of them does not."""

    updated_at: str
    digest: str  # of what its annotations say


class Server:
    def __init__(self, url: str, token: str, project_id: int) -> None:
        self.url, self._project_id, self._token = url, project_id, token
        # A hospital's own authority is in the system's store, which httpx leaves out.
        self._tls = httpx.create_ssl_context()
        self._tls.load_default_certs()
        # The API is never followed elsewhere: a personal token travels in a body, which a redirect would carry along.
        self._http = httpx.Client(timeout=TIMEOUT, follow_redirects=False, verify=self._tls)

    def __enter__(self) -> Self:
        with self._explained():
            self._sdk = LabelStudio(  # type: ignore[no-untyped-call]
                base_url=self.url, api_key=self._token, httpx_client=self._http, timeout=TIMEOUT.read
            )
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def project(self) -> tuple[str, str]:
        """Its title and its labelling config."""
        with self._explained():
            project = self._sdk.projects.get(self._project_id)
        return project.title or "", project.label_config or ""

    def versions(self) -> dict[int, Version]:
        # `include` also chooses the fields of each annotation.
        rows = self._list(fields="all", include="id,updated_at,annotations,result")
        return {row["id"]: Version(str(row["updated_at"]), _digest(row.get("annotations") or [])) for row in rows}

    def tasks(self, ids: Sequence[int]) -> Iterator[Row]:
        """With their annotations and predictions. Asking for a task by itself makes Label Studio call its backend."""
        for first in range(0, len(ids), PAGE_SIZE):
            chosen = {"all": False, "included": ids[first : first + PAGE_SIZE]}
            yield from self._list(fields="all", query=json.dumps({"selectedItems": chosen}))

    def save_prediction(self, task_id: int, prediction: Row, replacing: int | None) -> None:
        with self._explained():
            if replacing:
                self._sdk.predictions.update(replacing, task=task_id, **prediction)
            else:
                self._sdk.predictions.create(task=task_id, **prediction, request_options=_ONCE)

    def save_annotation(self, task_id: int, result: list[Row], replacing: int | None) -> None:
        with self._explained():
            if replacing:
                self._sdk.annotations.update(replacing, result=result, ground_truth=True)
            else:
                self._sdk.annotations.create(task_id, result=result, ground_truth=True, request_options=_ONCE)

    def download(self, task_id: int, url: str, target: Path, on_share: Callable[[float], None]) -> None:
        with self._explained("The video's server"), target.open("wb") as file:
            VideoDownload(partial(self._video, task_id, url), file, target.name, on_share).run()

    @contextmanager
    def _video(self, task_id: int, url: str, headers: dict[str, str]) -> Iterator[httpx.Response]:
        """Anyone who can add a task chooses its address, so only Label Studio's own redirects are taken on trust."""
        address, own = self._address(task_id, url), _origin(httpx.URL(self.url))
        trusted = {own}
        for _ in range(MAX_REDIRECTS + 1):
            if _origin(address) not in trusted and _host(address) not in settings.VIDEO_HOSTS:
                raise OtherHost(
                    f"it is at {address.scheme}://{_host(address)}, which is not the connected Label Studio. Add the "
                    "file to its case, or have a site admin list that host in SCOPELINE_VIDEO_HOSTS and pull again."
                )
            is_own = _origin(address) == own
            token = self._sdk.get_auth_headers() if is_own else {}
            # Not the API's client, whose cookies would go to any port of the same host.
            with httpx.stream("GET", address, headers=headers | token, timeout=TIMEOUT, verify=self._tls) as reply:
                if not reply.next_request:
                    yield reply
                    return
            address = reply.next_request.url
            if is_own:
                trusted.add(_origin(address))
        raise Refusal("Its address redirects too many times.")

    def _address(self, task_id: int, url: str) -> httpx.URL:
        if url.startswith(("s3://", "gs://", "azure-blob://")):  # Label Studio holds the keys to those
            url = f"/tasks/{task_id}/resolve/?fileuri={urlsafe_b64encode(url.encode()).decode()}"
        if url.startswith(("/data/", "/tasks/", "/storage-data/")):
            return httpx.URL(self.url + url)
        return httpx.URL(f"{self.url}/").join(url)

    def _list(self, **options: Any) -> Iterator[Row]:
        with self._explained():
            pager: Any = self._sdk.tasks.list(
                project=self._project_id, page_size=PAGE_SIZE, resolve_uri=False, **options
            )
            yield from (task.model_dump(mode="json", warnings=False) for task in pager)

    @contextmanager
    def _explained(self, who: str = "") -> Iterator[None]:
        """The libraries' own errors quote headers and bodies, so neither their text nor their traceback is kept."""
        who = who or f"Label Studio at {self.url}"
        try:
            yield
        except ApiError as error:
            raise Refusal(f"{who} {self._meaning(error)}") from None
        except httpx.HTTPError as error:
            cause = without_number(error) if isinstance(error, httpx.NetworkError) else type(error).__name__
            raise Refusal(f"{who} cannot be reached ({cause}).") from None
        except (ValueError, httpx.InvalidURL):
            raise Refusal(f"{who} gave an answer that cannot be read. Check its address.") from None

    def _meaning(self, error: ApiError) -> str:
        match error.status_code or 0:
            case 401 if "legacy token" in str(error.body):
                return "has legacy tokens switched off. Use a personal access token."
            case 401:
                return "does not accept the token. It may have expired or been revoked."
            case 403 | 404:
                return f"has no project {self._project_id} that this token may use."
            case status if 300 <= status < 400:
                return "redirects elsewhere. Connect to the address that your browser ends up at."
            case status:
                return f"answered {status}."


def _digest(annotations: list[Row]) -> str:
    results = sorted(json.dumps(each.get("result"), sort_keys=True) for each in annotations)
    return hashlib.sha256("".join(results).encode()).hexdigest()


def _host(address: httpx.URL) -> str:
    """With its port, unless that is the scheme's usual one."""
    return address.netloc.decode()


def _origin(address: httpx.URL) -> tuple[str, str]:
    return address.scheme, _host(address)
