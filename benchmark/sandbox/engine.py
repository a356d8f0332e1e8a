"""The connection to a Docker engine, and the labels by which we know what is ours there."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from hashlib import sha256

import docker
from docker.errors import APIError, DockerException
from requests import RequestException
from urllib3.exceptions import HTTPError

from benchmark.faults import PlatformFault
from benchmark.sandbox.options import DockerOptions

# On every container, network and volume of a run.
SITE_LABEL = "org.anchorboard.site"
JOB_LABEL = "org.anchorboard.job"
PROJECT_LABEL = "org.anchorboard.project"
# On every layer that we build, and so on every build step's container.
CACHE_LABEL = "org.anchorboard.cache"
# No registry can have this name, so an image of ours is never pulled and never a submission's to ask for.
OUR_IMAGES = "anchorboard.invalid"

PLUGIN_FOLDERS = (
    "~/.docker/cli-plugins",
    "/usr/local/lib/docker/cli-plugins",
    "/usr/local/libexec/docker/cli-plugins",
    "/usr/lib/docker/cli-plugins",
    "/usr/libexec/docker/cli-plugins",
)
# Without these, services cannot find each other by name, and what a build step writes is lost. Both look like
# the app's fault.
GVISOR_FLAGS = ("--network=host", "--overlay2=none")
NO_ENGINE = "No Docker engine is set. Name one in ANCHORBOARD_DOCKER_HOST, such as unix:///var/run/docker.sock."


def site_id(options: DockerOptions) -> str:
    return sha256(options.site.encode()).hexdigest()[:16]


def find_compose(options: DockerOptions) -> str:
    """The plugin's own file: `docker compose` would need the worker's Docker configuration to find it."""
    search = os.pathsep.join([*map(os.path.expanduser, PLUGIN_FOLDERS), os.environ.get("PATH", "")])
    if path := shutil.which(options.compose or "docker-compose", path=search):
        return path
    raise PlatformFault("Docker Compose was not found. Install its plugin, or name it in ANCHORBOARD_DOCKER_COMPOSE.")


@contextmanager
def connect(options: DockerOptions, timeout: int = 120) -> Iterator[docker.APIClient]:
    """An error of the engine's that nobody blamed on the app becomes a `PlatformFault`."""
    if not options.host:
        raise PlatformFault(NO_ENGINE)
    if not options.host.startswith("unix://"):
        raise PlatformFault("ANCHORBOARD_DOCKER_HOST must be a unix:// socket: apps are reached on its loopback.")
    try:
        with closing(docker.APIClient(options.host, timeout=timeout, max_pool_size=32)) as engine:
            yield engine
    except APIError as error:
        raise PlatformFault(f"The Docker engine failed: {error.explanation}") from error
    except (DockerException, RequestException, HTTPError) as error:
        raise PlatformFault(
            "The Docker engine does not answer. Check that it runs and that the worker may use its socket."
        ) from error


def check_runtimes(engine: docker.APIClient, options: DockerOptions) -> None:
    """Builds get the engine's default runtime, and services the one that is set."""
    info = engine.info()
    for name in filter(None, (info["DefaultRuntime"], options.runtime)):
        if (runtime := info["Runtimes"].get(name)) is None:
            raise PlatformFault(f"The Docker engine has no runtime “{name}”. It has {', '.join(info['Runtimes'])}.")
        if "runsc" in f"{name} {runtime.get('path')}" and not set(GVISOR_FLAGS) <= set(runtime.get("runtimeArgs", ())):
            raise PlatformFault(f"The runtime “{name}” needs {' and '.join(GVISOR_FLAGS)} among its runtimeArgs.")


def engine_problem(options: DockerOptions) -> str:
    """Why Compose projects cannot be started here; empty if they can."""
    try:
        with connect(options, timeout=5) as engine:
            check_runtimes(engine, options)
        find_compose(options)
    except PlatformFault as fault:
        return str(fault)
    return ""
