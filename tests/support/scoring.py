"""Scores a small app for real, and describes small tasks by hand."""

import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmark.browser.options import BrowserOptions
from benchmark.plugin import EvaluationRequest
from benchmark.sandbox.app import RunningApp
from benchmark.vista.evaluation import evaluate
from benchmark.vista.geometry import Box
from benchmark.vista.task import Anchor, MockupPage, Pin, VistaTask

OFFLINE = BrowserOptions(internet=False)
KINDS = {"field": ("input", None), "toggle": ("toggle", None), "popout": ("click", "click_popout"),
         "upload": ("click", "click_upload_file"), "external": ("click", "click_external"),
         "button": ("click", "click_play_music")}  # fmt: skip
# Pages of these apps stack their controls in slots, so that the nth one is where `page` expects the nth anchor.
SLOTS = """<!doctype html><meta charset=utf-8><style>body{margin:0}
[data-testid]{display:block;box-sizing:border-box;width:200px;height:40px;margin:0 0 20px;border:1px solid}
.on{background:gold}</style>"""


def page(name, /, **controls):
    """Each control is a test id with its kind, or with the name of the page that it should lead to."""
    anchors, pins = [], []
    for number, (testid, kind) in enumerate(controls.items()):
        box = Box(0, 60 * number, 200, 40)
        anchor_type, subtype = KINDS.get(kind, ("navigate", None))
        target = kind if anchor_type == "navigate" else None
        anchors.append(Anchor(number, anchor_type, "critical", box, subtype, target, note=testid))
        pins.append(Pin(number, testid, box))
    return MockupPage(name, 1280, 900, 1, tuple(anchors), tuple(pins))


def task_of(*pages):
    return VistaTask("1_test", "Test", pages, {})


def readme(*paths):
    return "## Pages\n" + "".join(f"| {number} | {path} |\n" for number, path in enumerate(paths, 1))


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def score_app(task, workspace, url=None, browser=OFFLINE, evidence=None):
    with tempfile.TemporaryDirectory() as scratch:
        request = EvaluationRequest(task.encode(), "c4", workspace, evidence or Path(scratch), browser, lambda *_: None)
        return evaluate(request, RunningApp(url) if url else None)


def by_testid(report):
    return {result.anchor.note: result for page in report.pages for result in page.anchors}


def behaviors(report):
    """Test id → (VISTA's B, strict B)."""
    return {testid: (result.vista.behavior, result.strict.behavior) for testid, result in by_testid(report).items()}


@contextmanager
def back_end(answer):
    """Serves `answer(request) -> body` or `(status, body, headers)` on loopback. `request.body` is what was posted."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            reply = answer(self)
            status, body, headers = reply if isinstance(reply, tuple) else (200, reply, {})
            self.send_response(status)
            for name, value in ({"Content-Type": "text/html"} | headers).items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

        do_POST = do_DELETE = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
