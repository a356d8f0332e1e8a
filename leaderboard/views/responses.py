import gzip

from django.http import HttpRequest, HttpResponse


def precompressed(request: HttpRequest, body: bytes, content_type: str) -> HttpResponse:
    """For a body that is gzipped once and sent many times."""
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        return HttpResponse(body, content_type, headers={"Content-Encoding": "gzip", "Vary": "Accept-Encoding"})
    return HttpResponse(gzip.decompress(body), content_type, headers={"Vary": "Accept-Encoding"})
