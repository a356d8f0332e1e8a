"""Serves a static site or a built single-page app on loopback."""

import mimetypes
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from benchmark.faults import AppFault
from benchmark.sandbox.app import RunningApp
from benchmark.sandbox.workspace import site_root, workspace_files

# A fresh table: the module's own depends on the machine's mime.types.
MEDIA_TYPES = mimetypes.MimeTypes()


class Answer(NamedTuple):
    """A file to send, or else whether to redirect to the same path with a slash. Neither: not found."""

    file: str = ""
    needs_slash: bool = False


class Site:
    """Which of a site's files answers for a path. Only listed files do, so no request can name one outside it."""

    def __init__(self, names: Iterable[str]) -> None:
        exact = {name: name for name in names}
        # Sites made on Windows or macOS get away with the wrong letter case.
        self._names = {name.lower(): name for name in exact} | exact

    def resolve(self, path: str, wants_page: bool) -> Answer:
        """`path` is already unquoted."""
        name = path.strip("/")
        if file := self._find(name) or self._find(f"{name}.html"):
            return Answer(file)
        if index := self._find(f"{name}/index.html".lstrip("/")):
            return Answer(needs_slash=True) if name and not path.endswith("/") else Answer(index)
        # A deep link into a single-page app gets its index.html; a missing file or API route does not.
        is_file = PurePosixPath(name).suffix.lower() in MEDIA_TYPES.types_map[True]
        return Answer(self._find("index.html") if wants_page and not is_file else "")

    def _find(self, name: str) -> str:
        return self._names.get(name) or self._names.get(name.lower(), "")


def content_type(name: str) -> str:
    media_type = MEDIA_TYPES.guess_type(name)[0] or "application/octet-stream"
    return media_type + ("; charset=utf-8" if media_type.startswith("text/") else "")


@contextmanager
def serve_static(workspace: Path) -> Iterator[RunningApp]:
    root = site_root(workspace_files(workspace))
    if root is None:
        raise AppFault("The workspace has no index.html at its root or in dist/ or build/.")
    with _Server(workspace / root) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield RunningApp(f"http://127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, root: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root = root
        self.site = Site(workspace_files(root))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        address = urlsplit("/" + self.path.lstrip("/"))
        answer = self.server.site.resolve(unquote(address.path), "text/html" in self.headers.get("Accept", ""))
        if answer.file:
            self._send(self.server.root / answer.file)
        elif answer.needs_slash:
            self.send_response(HTTPStatus.FOUND)
            self.send_header("Location", address._replace(path=address.path + "/").geturl())
            self.send_header("Content-Length", "0")
            self.end_headers()
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _send(self, file: Path) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", content_type(file.name))
        self.send_header("Content-Length", str(file.stat().st_size))
        self.send_header("Cache-Control", "max-age=3600")
        self.end_headers()
        with file.open("rb") as content:
            shutil.copyfileobj(content, self.wfile)

    def log_message(self, format: str, *args: Any) -> None:
        pass
