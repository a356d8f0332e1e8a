"""What Django does not do for large uploads, and does too eagerly for large downloads."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import GZipMiddleware
from django.utils.deprecation import MiddlewareMixin

from benchmark.intake.archive import too_large

FORM_OVERHEAD_BYTES = 1 << 16


class UploadGate(MiddlewareMixin):
    """Judges a body by its declared length. The CSRF check would first spool all of it to disk, for anyone."""

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: object) -> HttpResponse | None:
        declared = request.headers.get("Content-Length", "")
        size = int(declared) if declared.isdecimal() and len(declared) < 20 else 0
        if size > settings.LIMITS.zip_bytes + FORM_OVERHEAD_BYTES:
            return HttpResponse(str(too_large("The upload", size, settings.LIMITS)), "text/plain", status=413)
        # A view that is exempt from that check identifies its caller before it reads.
        is_read_first = size > settings.DATA_UPLOAD_MAX_MEMORY_SIZE and not getattr(view, "csrf_exempt", False)
        if is_read_first and not request.user.is_authenticated:
            return HttpResponse("Sign in to upload a file.", "text/plain", status=403)
        return None


class TextGZipMiddleware(GZipMiddleware):
    """Zips and images are compressed already, and would lose their length and the sendfile path."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        kind = response.get("Content-Type", "")
        is_text = kind.startswith("text/") or any(word in kind for word in ("json", "javascript", "xml"))
        return super().process_response(request, response) if is_text else response
