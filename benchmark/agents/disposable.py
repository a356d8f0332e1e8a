"""The engine that an operator lends to agents, so that they can start what they built."""

import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

from benchmark.agents.docker_cli import docker, engine_identity
from benchmark.faults import BadInput, PlatformFault


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback or host == "0.0.0.0"
    return host == "localhost"


def check(engine: str) -> str:
    """Returns the engine's identity."""
    try:
        return engine_identity(engine)
    except PlatformFault as error:
        raise BadInput(f"No Docker engine answers at {engine}. Start it, or leave out --engine. {error}") from error


def clear(engine: str, project: str) -> None:
    """Frees the ports, and keeps one run's app from the next. Only that run's Compose project is touched."""
    label = f"label=com.docker.compose.project={project}"
    for kind in ("container", "volume", "network", "image"):
        everything = ["--all"] if kind == "container" else []
        if found := set(docker(kind, "ls", *everything, "--quiet", "--filter", label, engine=engine).split()):
            docker(kind, "rm", *([] if kind == "network" else ["--force"]), *found, engine=engine)
