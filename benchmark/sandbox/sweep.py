"""Removes what runs leave in an engine. Nothing without our labels is touched."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http import HTTPStatus

import docker
import psutil
from docker.errors import APIError

from benchmark.sandbox.engine import CACHE_LABEL, JOB_LABEL, PROJECT_LABEL, SITE_LABEL, connect, site_id
from benchmark.sandbox.options import DockerOptions


def sweep(options: DockerOptions, is_live: Callable[[str], bool]) -> None:
    """Clears away this site's projects whose jobs have ended. Raises `PlatformFault` if the engine is down."""
    with connect(options) as engine:
        ours = {"label": f"{SITE_LABEL}={site_id(options)}"}
        things = [
            *engine.containers(all=True, filters=ours),
            *engine.networks(filters=ours),
            *(engine.volumes(filters=ours)["Volumes"] or []),
        ]
        jobs = {thing["Labels"][PROJECT_LABEL]: thing["Labels"][JOB_LABEL] for thing in things}
        for project, job in jobs.items():
            if not is_live(job):
                _end_compose(project)
                remove_project(engine, project)


def remove_project(engine: docker.APIClient, project: str) -> None:
    def remove(container: str) -> None:
        with unless_gone():
            engine.remove_container(container, v=True, force=True)

    its_own = {"label": f"{PROJECT_LABEL}={project}"}
    containers = [found["Id"] for found in engine.containers(all=True, filters=its_own)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(remove, containers + build_steps(engine, project)))
    for volume in engine.volumes(filters=its_own)["Volumes"] or []:
        with unless_gone():
            engine.remove_volume(volume["Name"])
    for network in engine.networks(filters=its_own):
        with unless_gone():
            engine.remove_network(network["Id"])


def build_steps(engine: docker.APIClient, project: str) -> list[str]:
    """The containers of a project's builds. A label of the project's would be in every layer, and spoil the cache."""
    steps = engine.containers(all=True, filters={"label": CACHE_LABEL})
    # A base image can bring any label along, but cannot know the project's name.
    return [
        step["Id"]
        for step in steps
        if step["HostConfig"].get("NetworkMode") == project and step["Labels"].get(PROJECT_LABEL) != project
    ]


@contextmanager
def unless_gone() -> Iterator[None]:
    """What is gone, or in the hands of another worker's sweep, is no error. What stays in use waits for the next."""
    try:
        yield
    except APIError as error:
        if error.status_code not in (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT, HTTPStatus.FORBIDDEN):
            raise


def _end_compose(project: str) -> None:
    """Compose outlives a killed job, and would go on making containers."""
    for process in psutil.process_iter(["cmdline"]):
        if f"--project-name={project}" in (process.info["cmdline"] or ()):
            with suppress(psutil.Error):
                process.kill()
