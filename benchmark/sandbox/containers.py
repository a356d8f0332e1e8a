"""Runs a Compose project, contained, for as long as it takes to score it."""

import logging
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import docker

from benchmark.faults import AppFault, PlatformFault
from benchmark.sandbox.app import RunningApp
from benchmark.sandbox.builder import Builder
from benchmark.sandbox.cache import ImageCache
from benchmark.sandbox.compose.files import WorkspaceFiles
from benchmark.sandbox.compose.policy import read_project
from benchmark.sandbox.compose.ports import app_ports
from benchmark.sandbox.compose.rewrite import compose_file
from benchmark.sandbox.engine import JOB_LABEL, PROJECT_LABEL, SITE_LABEL, check_runtimes, connect, site_id
from benchmark.sandbox.firewall import create_fenced_network
from benchmark.sandbox.options import DockerOptions
from benchmark.sandbox.services import Services
from benchmark.sandbox.sweep import remove_project

logger = logging.getLogger(__name__)


@contextmanager
def serve_compose(
    workspace: Path, options: DockerOptions, job: str, stated_ports: Sequence[int], announce: Callable[[str], None]
) -> Iterator[RunningApp]:
    workspace = workspace.resolve()
    project = read_project(WorkspaceFiles.of_folder(workspace))
    expected = app_ports(project, stated_ports)
    name = f"anchorboard-{secrets.token_hex(6)}"
    labels = {SITE_LABEL: site_id(options), JOB_LABEL: job, PROJECT_LABEL: name}
    with connect(options) as engine, ExitStack() as stack:
        check_runtimes(engine, options)
        cache = ImageCache(engine, options)
        cache.check_registries(project.images)
        ports = {port: stack.enter_context(_reserved_port()) for port in project.publishers}
        builder = Builder(engine, options, cache, workspace, project, name)
        stack.enter_context(builder.doubting())
        stack.callback(_clear_away, options, name)
        stack.enter_context(_undisturbed(engine, options, name))

        announce("Pulling the app's images")
        builder.pull()
        create_fenced_network(engine, options, name, labels)

        announce("Building the app")
        began = time.monotonic()
        images = builder.build()

        announce("Starting the app")
        services = Services(engine, options, project, name)
        # VISTA's limit on building covers the wait for healthy services too.
        patience = max(options.build_seconds - (time.monotonic() - began), options.start_seconds)
        services.start(compose_file(project, name, images, ports, labels, options), workspace, patience)
        services.wait_for({port: ports[port] for port in expected})

        front, *backs = (f"http://localhost:{port}" for port in expected)
        with _time_limit(options, name):
            yield RunningApp(front, tuple(backs), ports)
        for port in expected:
            services.check_alive(project.publishers[port], "while it was being scored")


@contextmanager
def _reserved_port() -> Iterator[int]:
    """A port that the engine chose would change when its service restarts.

    Bound but not listening, the socket keeps the system from giving the port to anyone but the engine, which asks
    for it by number.
    """
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        yield holder.getsockname()[1]


@contextmanager
def _undisturbed(engine: docker.APIClient, options: DockerOptions, name: str) -> Iterator[None]:
    """An app looks broken when its engine stops or someone ends its containers. Neither may become a score."""
    disturbed = threading.Event()
    events = engine.events(filters={"label": f"{PROJECT_LABEL}={name}", "event": "kill"})

    def listen() -> None:
        # The stream ends when the engine does, in whatever way.
        with suppress(Exception):
            next(events)
        disturbed.set()

    def check() -> None:
        with connect(options, timeout=30):
            if disturbed.is_set():
                raise PlatformFault("The Docker engine, or a container of the app, was stopped from outside.")

    threading.Thread(target=listen, daemon=True).start()
    try:
        yield
    except AppFault:
        check()
        raise
    else:
        check()
    finally:
        with suppress(OSError):
            events.close()


@contextmanager
def _time_limit(options: DockerOptions, name: str) -> Iterator[None]:
    timer = threading.Timer(options.run_seconds, _clear_away, [options, name])
    timer.daemon, began = True, time.monotonic()
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
    if time.monotonic() - began >= options.run_seconds:
        raise PlatformFault(f"The app was stopped after {options.run_seconds} s, before it had been scored.")


def _clear_away(options: DockerOptions, name: str) -> None:
    """A failure here must not cost the result: the next sweep tries again."""
    try:
        with connect(options) as engine:
            remove_project(engine, name)
            ImageCache(engine, options).trim()
    except PlatformFault as fault:
        logger.warning("The project %s is left for the next sweep. %s", name, fault)
