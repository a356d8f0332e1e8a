"""Serves many sites from one port on loopback, each under a host name that the others cannot guess."""

import hashlib
import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from benchmark.frontalk.placeholders import stand_in
from benchmark.sandbox.static import MEDIA_TYPES
from benchmark.sandbox.workspace import workspace_files

DOMAIN = "sites.localhost"
HOME = "index.html"
MISSING_PAGE = b"<!doctype html><title>Not found</title><h1>404: this site has no such page</h1>"


def has_home(folder: Path) -> bool:
    return any(name.lower() == HOME for name in workspace_files(folder))


def site_digest(folder: Path) -> str:
    """The same for two folders if and only if a browser would be given the same."""
    digest = hashlib.sha256()
    for name in workspace_files(folder):
        digest.update(name.encode(errors="replace") + b"\0" + hashlib.sha256((folder / name).read_bytes()).digest())
    return digest.hexdigest()


class SiteServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url_pattern = f"http://*.{DOMAIN}:{self.server_port}"
        self.sites: dict[str, dict[str, Path]] = {}

    @contextmanager
    def serve(self, folder: Path) -> Iterator[str]:
        """Gives the site's URL. Each is a new origin, so a visit finds nothing that an earlier one stored."""
        host = f"{secrets.token_hex(8)}.{DOMAIN}:{self.server_port}"
        # Only listed files are served, so no request can name one outside the site.
        files = {name: folder / name for name in workspace_files(folder)}
        self.sites[host] = {name.lower(): file for name, file in files.items()} | files
        try:
            yield f"http://{host}/"
        finally:
            del self.sites[host]


@contextmanager
def site_server() -> Iterator[SiteServer]:
    with SiteServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: SiteServer

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        files = self.server.sites.get(self.headers.get("Host", ""), {})
        name = unquote(urlsplit("/" + self.path.lstrip("/")).path)[1:]
        name += HOME if name.endswith("/") or not name else ""
        if file := files.get(name) or files.get(name.lower()) or stand_in(name):
            self._send_file(file)
        else:
            self._send(HTTPStatus.NOT_FOUND, MISSING_PAGE, {"Content-Type": "text/html"})

    def do_POST(self) -> None:
        """These sites were written to be opened as files, where a form's target is simply loaded."""
        length = self.headers.get("Content-Length", "")
        left = int(length) if length.isdecimal() else 0
        while left and (chunk := self.rfile.read(min(left, 1 << 16))):
            left -= len(chunk)
        self.do_GET()

    def _send_file(self, file: Path) -> None:
        media_type = MEDIA_TYPES.guess_type(file.name)[0] or "application/octet-stream"
        headers = {
            "Content-Type": media_type + ("; charset=utf-8" if media_type.startswith("text/") else ""),
            "Cache-Control": "max-age=3600",
            "Accept-Ranges": "bytes",
        }
        if media_type == "application/pdf":
            headers["Content-Disposition"] = "attachment"
        content = file.read_bytes()
        # A player seeks only if it is given ranges.
        wanted = re.fullmatch(r"bytes=(\d{1,12})-", self.headers.get("Range", ""))
        if wanted and (start := int(wanted[1])) < len(content):
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
            self._send(HTTPStatus.PARTIAL_CONTENT, content[start:], headers)
        else:
            self._send(HTTPStatus.OK, content, headers)

    def _send(self, status: HTTPStatus, content: bytes, headers: dict[str, str]) -> None:
        self.send_response(status)
        # A process of its own for each visit would cost more than the visit.
        for name, value in {**headers, "Content-Length": str(len(content)), "Origin-Agent-Cluster": "?0"}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        pass
