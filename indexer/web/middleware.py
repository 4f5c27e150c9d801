from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse

from indexer.web.bodies import size_limit

Handler = Callable[[HttpRequest], HttpResponse]

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; frame-ancestors 'none'; form-action 'self'"
)


def is_navigation(request: HttpRequest) -> bool:
    """Whether a browser will show the answer, as opposed to a script or a program reading it."""
    return request.get_preferred_type(["application/json", "text/html"]) == "text/html"


def limit_request_size(handle: Handler) -> Handler:
    """Django's own limit leaves out files and streamed JSON."""

    def middleware(request: HttpRequest) -> HttpResponse:
        size = int(request.META.get("CONTENT_LENGTH") or 0)
        if size > settings.DATA_UPLOAD_MAX_MEMORY_SIZE and size > (limit := size_limit(request.path_info)):
            return JsonResponse({"detail": f"The request is larger than {limit // 2**20:,} MB."}, status=413)
        return handle(request)

    return middleware


def keep_private(handle: Handler) -> Handler:
    """Pages talk to no other host, and leave no patient data in the cache of a shared computer."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = handle(request)
        response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.setdefault("Cache-Control", "private, no-store")
        return response

    return middleware


def reserve_stack(handle: Handler) -> Handler:
    """Gives each request one block of stack that is large enough for it.

    CPython maps its stack in blocks of 16 KB, and unmaps each as soon as it is empty. A template's loop that happens
    to lie at the edge of one makes thousands of system calls, which can make a page take half as long again.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        return handle(request)

    # A block's size is a power of two, so a frame of just over 256 KB leaves as much again for the calls within it.
    middleware.__code__ = middleware.__code__.replace(co_stacksize=2**15)
    return middleware
