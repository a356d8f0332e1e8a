import fcntl
import socket
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings

from anchorboard import programs
from anchorboard.assets import collect_assets
from anchorboard.first_start import load_starting_content
from anchorboard.signin import first_administrator, signin_path
from benchmark.faults import BadInput
from benchmark.management.base import SiteCommand, count


class Command(SiteCommand):
    help = "Runs the site, a worker and a private queue server together, until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=count, default=8000, help="default 8000; 0 takes a free one")
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: loopback)")
        parser.add_argument("--jobs", type=count, default=1, help="runs scored at a time; 0 leaves them to `worker`")

    def handle(self, *args: Any, host: str, port: int, jobs: int, **options: Any) -> None:
        queue = None if settings.REDIS_URL else programs.queue_server()
        runners = programs.job_runners(jobs)
        with _only_server(), _listen(host, port) as listener, programs.supervising() as supervisor:
            if queue:
                supervisor.start(queue)
            programs.wait_for_queue(10)
            for runner in runners:
                supervisor.start(runner)
            collect_assets()
            supervisor.start(programs.web_server(listener))
            load_starting_content()
            self._announce(listener)
            programs.run_until_stopped(supervisor, jobs)
        self.stdout.write("Stopped.")

    def _announce(self, listener: socket.socket) -> None:
        host, port = listener.getsockname()[:2]
        address = settings.SITE_URL or f"http://{'[::1]' if host == '::1' else '127.0.0.1'}:{port}"
        self.stdout.write(f"\nAnchorboard is at {address}/ and keeps its state in {settings.HOME}.")
        if administrator := first_administrator():
            self.stdout.write(
                f"Sign in as {administrator} (this link works once): {address}{signin_path(administrator)}"
            )
        self.stdout.write("Ctrl-C stops it.\n\n")
        self.stdout.flush()


@contextmanager
def _only_server() -> Iterator[None]:
    with (settings.HOME / "serve.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise BadInput(f"{settings.HOME} is already being served. Stop that, or set ANCHORBOARD_HOME.") from error
        yield


def _listen(host: str, port: int) -> socket.socket:
    """Opened here, so that a taken port is told at once and requests wait out a restart of the web server."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise BadInput(f"Cannot listen on {host}:{port}: {cause}. Choose another with --port.") from error
    # Gunicorn sets this too, but a connection made while it starts would wait 40 ms on every answer for good.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
