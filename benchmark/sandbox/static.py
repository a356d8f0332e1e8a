"""Serves a static site or a built single-page app on loopback."""

import mimetypes
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from benchmark.faults import AppFault
from benchmark.sandbox.app import RunningApp
from benchmark.sandbox.workspace import site_root, workspace_files

# A fresh table: the module's own depends on the machine's mime.types.
MEDIA_TYPES = mimetypes.MimeTypes()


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
        # Only listed files are served, so no request can name one outside the site.
        files = {name: root / name for name in workspace_files(root)}
        # Sites made on Windows or macOS get away with the wrong letter case.
        self.files = {name.lower(): file for name, file in files.items()} | files

    def find(self, name: str) -> Path | None:
        return self.files.get(name) or self.files.get(name.lower())


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        address = urlsplit("/" + self.path.lstrip("/"))
        name = unquote(address.path).strip("/")
        index = self.server.find(f"{name}/index.html".lstrip("/"))
        if file := self.server.find(name) or self.server.find(f"{name}.html"):
            self._send(file)
        elif index and not address.path.endswith("/"):
            self.send_response(HTTPStatus.FOUND)
            self.send_header("Location", address._replace(path=address.path + "/").geturl())
            self.send_header("Content-Length", "0")
            self.end_headers()
        elif page := index or self._fallback(name):
            self._send(page)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _fallback(self, name: str) -> Path | None:
        """A deep link into a single-page app gets its index.html; a missing file or API route does not."""
        wants_page = "text/html" in self.headers.get("Accept", "")
        is_file = PurePosixPath(name).suffix.lower() in MEDIA_TYPES.types_map[True]
        return self.server.find("index.html") if wants_page and not is_file else None

    def _send(self, file: Path) -> None:
        media_type = MEDIA_TYPES.guess_type(file.name)[0] or "application/octet-stream"
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", media_type + ("; charset=utf-8" if media_type.startswith("text/") else ""))
        self.send_header("Content-Length", str(file.stat().st_size))
        self.send_header("Cache-Control", "max-age=3600")
        self.end_headers()
        with file.open("rb") as content:
            shutil.copyfileobj(content, self.wfile)

    def log_message(self, format: str, *args: Any) -> None:
        pass
