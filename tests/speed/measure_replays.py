"""Measures ingesting, opening, stepping and searching, on a real log and on a generated one of 200 MB.

    python tests/speed/measure_replays.py LOG [--reference replay.html]

LOG is a log of about 3.5 MB. With `--reference`, a copy of VISTA's replay page opens the same log in the same browser.
Everything is served on loopback, and the browser resolves no other name.
"""

import argparse
import functools
import json
import os
import random
import shutil
import socket
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
import urllib.parse
import urllib.request
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmark.browser.chromium import find_chromium

STEPS = 10_000
ROOT = "/Users/somebody/projects/shop/workspace"
LATE_TEXT = "only-in-a-late-step"
ROUNDS = 9
BROADBAND = {"offline": False, "latency": 20, "downloadThroughput": 2_500_000, "uploadThroughput": 2_500_000}
INGEST = """
import json, pathlib, sys, time, django
django.setup()
from replays.ingest import store_trajectory
start = time.perf_counter()
pk = store_trajectory(pathlib.Path(sys.argv[1]), title="Measured", owner=None, is_public=True).pk
seconds = time.perf_counter() - start
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([pk, seconds, peak / 1000]))
"""
# Resolves in the task after the first frame that holds the element, so once that frame is painted.
WHEN_PAINTED = """
window.painted = new Promise((resolve) => {
  const done = () => resolve(performance.now());
  const look = () => (document.querySelector(%s) ? setTimeout(done) : requestAnimationFrame(look));
  requestAnimationFrame(look);
});
"""
BYTES_SO_FAR = "performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)"
TIME_A_JUMP = """(number) => new Promise((resolve) => {
  const form = document.getElementById("position"), start = performance.now();
  new MutationObserver((_, observer) => {
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
  }).observe(document.getElementById("viewer"), { childList: true });
  form.elements.step.value = number;
  form.requestSubmit();
})"""


def write_large_log(path):
    """Claude Code calls whose text is shuffled source code, never repeated, so it packs as badly as real text can."""
    chance = random.Random(1)
    sources = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    lines = [line for source in sources for line in source.read_text(errors="replace").split("\n") if line.strip()]

    def text(size):
        return "\n".join(chance.choices(lines, k=size // 42))

    with path.open("w") as log:

        def emit(kind, block, **more):
            print(json.dumps({"type": kind, "message": {"content": [block]}, **more}), file=log)

        print(json.dumps({"type": "system", "subtype": "init", "claude_code_version": "2", "cwd": ROOT}), file=log)
        for number in range(1, STEPS + 1):
            file = f"{ROOT}/src/part_{number % 700}.py"
            body = text(10_000_000 if number == STEPS // 2 else 18_200) + (LATE_TEXT if number == STEPS - 7 else "")
            name, arguments, result = [
                ("Bash", {"command": f"cd {ROOT} && npm test -- case{number}"}, body),
                ("Write", {"file_path": file, "content": body}, f"File created at {file}"),
                ("Read", {"file_path": file}, body),
            ][number % 3]
            emit("assistant", {"type": "tool_use", "id": f"c{number}", "name": name, "input": arguments})
            answer = {
                "type": "tool_result",
                "tool_use_id": f"c{number}",
                "content": result,
                "is_error": number % 97 == 0,
            }
            emit("user", answer, _elapsed_s=number)


def ingest(log):
    output = subprocess.run([sys.executable, "-c", INGEST, log], check=True, stdout=subprocess.PIPE).stdout
    pk, seconds, peak = json.loads(output)
    size = log.stat().st_size / 1e6
    print(f"Ingest {size:.1f} MB: {seconds:.2f} s, {size / seconds:.0f} MB/s, peak memory {peak:.0f} MB")
    return pk


@contextmanager
def site():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        listener.listen()
        options = ["--threads=4", "--no-control-socket", "--log-level=error", f"--bind=fd://{listener.fileno()}"]
        command = [sys.executable, "-m", "gunicorn", "anchorboard.wsgi", *options]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as server:
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                server.terminate()


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def end_headers(self):
        # The site sends this on every page. A blank tab then has to start a new process for it.
        if self.path.endswith("?isolated"):
            self.send_header("Cross-Origin-Opener-Policy", "same-origin")
        super().end_headers()


@contextmanager
def static_site(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def first_step(browser, url, selector, network=None):
    """Milliseconds until the first step is painted, and all bytes fetched, with an empty browser cache."""
    with browser.new_context() as context:
        page = context.new_page()
        page.add_init_script(WHEN_PAINTED % json.dumps(selector))
        if network:
            session = context.new_cdp_session(page)
            session.send("Network.enable")
            session.send("Network.emulateNetworkConditions", network)
        # Lets the new renderer process finish starting, which is no page's doing.
        page.wait_for_timeout(200)
        page.goto(url, wait_until="commit")
        milliseconds = page.evaluate("painted")
        page.wait_for_load_state()
        return milliseconds, page.evaluate(BYTES_SO_FAR)


def fetch(url):
    start = time.perf_counter()
    with urllib.request.urlopen(urllib.request.Request(url, headers={"Accept-Encoding": "gzip"})) as response:
        response.read()
    return (time.perf_counter() - start) * 1000


def spread(times):
    ordered = sorted(times)
    median, p95 = statistics.median(times), ordered[int(len(times) * 0.95)]
    return f"median {median:.0f} ms, p95 {p95:.0f} ms, worst {ordered[-1]:.0f} ms"


def measure_server(replay):
    numbers = random.Random(2).sample(range(1, STEPS + 1), 200)
    print("A step, from the server:", spread([fetch(f"{replay}{number}/?part=step") for number in numbers]))
    print("The 10 MB step:", spread([fetch(f"{replay}{STEPS // 2}/?part=step") for _ in range(5)]))
    # Late, absent, everywhere, scattered; then two that the filter cannot rule out, so that every block is read.
    for query in (LATE_TEXT, "zqxjkvw", "return", "Shutdown the", "§", "self.self.self.self"):
        print(f"Search for {query!r}: {fetch(f'{replay}?part=viewer&q={urllib.parse.quote(query)}'):.0f} ms")


def measure_browser(pages, large_replay):
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_chromium(), args=flags) as browser,
    ):
        rounds = [{name: first_step(browser, *page) for name, page in pages.items()} for _ in range(ROUNDS)]
        for name in pages:
            print(f"Step 1, {name}: {spread([row[name][0] for row in rounds])}, {rounds[0][name][1] / 1000:,.0f} KB")
        for name, page in pages.items():
            times = [first_step(browser, *page, BROADBAND)[0] for _ in range(3)]
            print(f"Step 1 at 20 Mbit/s, {name}: {spread(times)}")
        page = browser.new_page()
        page.goto(large_replay)
        page.wait_for_selector("#viewer[data-ready]")
        times = []
        for number in random.Random(3).sample(range(2, STEPS), 40):
            times.append(page.evaluate(TIME_A_JUMP, number))
            page.wait_for_timeout(150)
        print("A jump to a far step, until painted:", spread(times))
        times = []
        for offset in range(1, 41):
            times.append(page.evaluate(TIME_A_JUMP, number + offset))
            page.wait_for_timeout(150)
        print("The next step, until painted:", spread(times))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--reference", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ.update(ANCHORBOARD_HOME=str(folder / "home"), DJANGO_SETTINGS_MODULE="anchorboard.settings")
        subprocess.run([sys.executable, "-m", "django", "migrate", "-v0"], check=True)
        subprocess.run([sys.executable, "-m", "django", "collectstatic", "--noinput", "-v0"], check=True)
        write_large_log(folder / "large.jsonl")
        usual, large = ingest(options.log), ingest(folder / "large.jsonl")
        with site() as ours, static_site(folder) as theirs:
            fetch(f"{ours}/replays/")
            print(f"First request for the usual log: {fetch(f'{ours}/replays/{usual}/'):.0f} ms")
            print(f"First request for the large log: {fetch(f'{ours}/replays/{large}/'):.0f} ms")
            pages = {
                "usual log": (f"{ours}/replays/{usual}/", "#step .panel"),
                "large log": (f"{ours}/replays/{large}/", "#step .panel"),
            }
            (folder / "least.html").write_text("<!doctype html><p>One line")
            pages["a page of one line"] = (f"{theirs}/least.html", "p")
            pages["the same, isolated from its opener"] = (f"{theirs}/least.html?isolated", "p")
            if options.reference:
                shutil.copy(options.reference, folder / "replay.html")
                shutil.copy(options.log, folder / "events.jsonl")
                pages["VISTA's page"] = (f"{theirs}/replay.html?src=events.jsonl", "#feed .event")
            measure_server(f"{ours}/replays/{large}/")
            measure_browser(pages, f"{ours}/replays/{large}/")


if __name__ == "__main__":
    main()
