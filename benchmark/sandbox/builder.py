"""Builds a project's images side by side, on its fenced network and within its limits."""

import re
from collections.abc import Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path

import docker
from docker.errors import APIError

from benchmark.faults import AppFault
from benchmark.sandbox.blame import BROKEN_PROJECT, NO_REGISTRY, NPM_SETTINGS, TAIL_CHARACTERS, fault, without_noise
from benchmark.sandbox.cache import ImageCache
from benchmark.sandbox.compose.project import Build, Project, ProjectRefused
from benchmark.sandbox.engine import CACHE_LABEL, site_id
from benchmark.sandbox.options import CPU_PERIOD, DockerOptions
from benchmark.sandbox.packing import DOCKERFILE, build_context
from benchmark.sandbox.sweep import build_steps, unless_gone


@dataclass
class Builder:
    engine: docker.APIClient
    options: DockerOptions
    cache: ImageCache
    workspace: Path
    project: Project
    name: str
    # The end of each service's build log.
    _logs: dict[str, str] = field(default_factory=dict)
    _limited: set[str] = field(default_factory=set)
    # The log of each step that passed although it missed a registry, by the layer that it made.
    _doubtful: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def doubting(self) -> Iterator[None]:
        """npm and apt can miss their registry and still exit with 0. What follows is neither cached nor the app's."""
        try:
            yield
        except AppFault as error:
            if log := next(iter(self._doubtful.values()), ""):
                raise fault(str(error).partition("\n")[0], log, is_apps=False, fetches=True) from error
            raise
        finally:
            for layer in self._doubtful:
                self.cache.forget(layer)

    def pull(self) -> None:
        """Every image is here before a build starts, so that the builder fetches none unseen."""
        with ThreadPoolExecutor(4) as pool:
            images = dict(zip(names := sorted(self.project.images), pool.map(self.cache.fetch, names), strict=True))
        for name, service in self.project.services.items():
            for base in (stage.base for stage in service.image.stages) if isinstance(service.image, Build) else ():
                if base in images and (images[base]["Config"] or {}).get("OnBuild"):
                    raise ProjectRefused(f"service “{name}”, build: {base} has ONBUILD steps")

    def build(self) -> dict[str, str]:
        """Each service's image."""
        sources = {name: service.image for name, service in self.project.services.items()}
        with ThreadPoolExecutor(len(sources)) as pool:
            builds = {pool.submit(self._image, name, source): name for name, source in sources.items()}
            try:
                done, late = wait(builds, self.options.build_seconds, FIRST_EXCEPTION)
                images = {builds[build]: build.result() for build in done}
                if slow := min((builds[build] for build in late), default=""):
                    stage = f"The build of “{slow}” took more than {self.options.build_seconds} s."
                    raise fault(stage, self._logs.get(slow, ""), is_apps=True, fetches=True)
                return images
            finally:
                # A build ends when its step does.
                while wait(builds, 0.1).not_done:
                    for step in build_steps(self.engine, self.name):
                        with unless_gone():
                            self.engine.remove_container(step, v=True, force=True)

    def _image(self, service: str, source: str | Build) -> str:
        if isinstance(source, str):
            return source
        stage, image, self._logs[service] = f"The build of “{service}” failed.", "", ""
        ours = NPM_SETTINGS | dict(pair.partition("=")[::2] for pair in self.options.build_env)
        memory = self.options.memory_mb << 20
        with build_context(self.workspace, source, self._dockerfile(source, ours), self.project.examples) as context:
            try:
                for event in self.engine.build(
                    fileobj=context,
                    custom_context=True,
                    dockerfile=DOCKERFILE,
                    buildargs={**self._platform(), **source.arguments, **ours},
                    use_config_proxy=False,
                    network_mode=self.name,
                    container_limits={"memory": memory, "memswap": memory},
                    rm=True,
                    forcerm=True,
                    decode=True,
                    timeout=self.options.build_seconds + 60,
                ):
                    if "error" in event:
                        log, is_apps = self._logs[service], bool(BROKEN_PROJECT.search(event["error"]))
                        raise fault(stage, f"{log}\n{event['error']}", is_apps=is_apps, fetches=True)
                    if "aux" in event:
                        image = self.cache.keep(event["aux"]["ID"])
                    self._note(service, event.get("stream", ""))
            except APIError as error:
                if error.status_code != HTTPStatus.BAD_REQUEST:
                    raise
                raise fault(stage, str(error.explanation), is_apps=True) from error
        if not image:
            raise fault(stage, self._logs[service], is_apps=False)
        return image

    def _platform(self) -> dict[str, str]:
        """The arguments that BuildKit defines by itself."""
        processor = self.engine.version()["Arch"]
        values = {"OS": "linux", "ARCH": processor, "PLATFORM": f"linux/{processor}"}
        return {side + name: value for side in ("BUILD", "TARGET") for name, value in values.items()}

    def _dockerfile(self, build: Build, our_arguments: dict[str, str]) -> str:
        lines = list(build.preamble)
        for stage in build.stages:
            lines += [f"FROM {stage.base} AS {stage.name}", f"LABEL {CACHE_LABEL}={site_id(self.options)}"]
            lines += [f"ARG {' '.join(our_arguments)}", *stage.instructions]
        return "\n".join(lines) + "\n"

    def _note(self, service: str, output: str) -> None:
        if output.startswith(" ---> Running in "):
            self._limit_steps()
        elif layer := re.fullmatch(r" ---> ([0-9a-f]{12})\n", output):
            if NO_REGISTRY.search(self._logs[service].partition("\n")[2]):
                self._doubtful[layer[1]] = self._logs[service]
        elif not output.startswith((" ---> ", "Removing intermediate container")):
            earlier = "" if output.startswith("Step ") else self._logs[service]
            self._logs[service] = (earlier + without_noise(output))[-4 * TAIL_CHARACTERS :]

    def _limit_steps(self) -> None:
        """The builder takes no process limit, so a step gets its own as it starts. The SDK has no call for that."""
        limits = {"PidsLimit": self.options.processes, "CpuPeriod": CPU_PERIOD, "CpuQuota": self.options.cpu_quota}
        for step in set(build_steps(self.engine, self.name)) - self._limited:
            self._limited.add(step)
            url = f"{self.engine.base_url}/v{self.engine.api_version}/containers/{step}/update"
            # It fails for a step that has ended already.
            self.engine.post(url, json=limits, timeout=self.engine.timeout)
