"""The programs behind `serve` and `worker`."""

import logging
import os
import secrets
import shutil
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import django_rq
from django.conf import settings
from django.db import DatabaseError, close_old_connections
from redis import RedisError

from anchorboard.supervisor import Program, Supervisor
from benchmark.browser.chromium import find_chromium
from benchmark.faults import BadInput, PlatformFault
from benchmark.jobs.equipment import EngineKeeper
from benchmark.jobs.upkeep import keep_up, sign_off

LONGEST_SOCKET_PATH = 103
# -P: a folder called `benchmark` where the command was typed must not be taken for ours.
PYTHON = [sys.executable, "-P", "-m"]
logger = logging.getLogger(__name__)


def queue_server() -> Program:
    if not (server := shutil.which("valkey-server") or shutil.which("redis-server")):
        raise BadInput("No queue server is installed. Run `sudo apt-get install redis-server`, or set REDIS_URL.")
    if len(os.fsencode(settings.QUEUE_SOCKET)) > LONGEST_SOCKET_PATH:
        raise BadInput("The path of ANCHORBOARD_HOME is too long for a socket. Choose a shorter one, or set REDIS_URL.")
    options = {
        "port": 0,
        "unixsocket": settings.QUEUE_SOCKET,
        "unixsocketperm": 700,
        "dir": settings.HOME,
        # The database knows what is left to do.
        "save": "",
        "loglevel": "warning",
        "logfile": settings.HOME / "queue.log",
    }
    return Program("queue server", [server, *(str(word) for key in options for word in (f"--{key}", options[key]))])


def web_server(listener: socket.socket) -> Program:
    options = [f"--bind=fd://{listener.fileno()}", f"--workers={settings.WEB_WORKERS}", "--threads=8", "--preload"]
    options += ["--no-control-socket", "--log-level=warning", "--graceful-timeout=2"]
    if settings.ACCESS_LOG:
        options.append("--access-logfile=-")
    return Program("web server", [*PYTHON, "gunicorn", *options, "anchorboard.wsgi"], keep_fds=(listener.fileno(),))


def job_runners(count: int) -> list[Program]:
    try:
        if count:
            find_chromium(settings.BROWSER.executable)
    except PlatformFault as error:
        raise BadInput(str(error)) from error
    options = ["--worker-class=benchmark.jobs.worker.ScoringWorker", "--skip-checks", "--verbosity=0"]
    return [
        Program("worker", [*PYTHON, "anchorboard", "rqworker", *settings.RQ_QUEUES, *options]) for _ in range(count)
    ]


def wait_for_queue(seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while True:
        try:
            django_rq.get_connection().ping()
            return
        except RedisError as error:
            if time.monotonic() > deadline:
                raise BadInput(f"The queue cannot be reached. Check REDIS_URL. {error}") from error
            time.sleep(0.05)


@contextmanager
def supervising() -> Iterator[Supervisor]:
    name = f"{socket.gethostname()}-{secrets.token_hex(4)}"
    try:
        with Supervisor(name) as supervisor:
            yield supervisor
    finally:
        close_old_connections()
        try:
            sign_off(name)
        except DatabaseError as error:
            logger.warning("Runs in progress will be queued again when their leases end. %s", error)


def run_until_stopped(supervisor: Supervisor, slots: int) -> None:
    keeper = EngineKeeper(supervisor.stopping)
    keeper.start()

    def upkeep() -> None:
        try:
            close_old_connections()
            keep_up(supervisor.name, slots, keeper.queues)
        except DatabaseError as error:
            logger.error("The database cannot be used; trying again. %s", error)
        except Exception:
            logger.exception("Upkeep failed; trying again.")

    supervisor.run(upkeep, every_seconds=min(settings.LEASE_SECONDS / 6, 2))
