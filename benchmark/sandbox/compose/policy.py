"""Turns a workspace's Compose files into a `Project`, or says what is refused. No tool reads the originals."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from typing import Any

from benchmark.faults import AppFault, BadInput
from benchmark.sandbox.compose.dockerfile import Dockerfile
from benchmark.sandbox.compose.documents import read_document
from benchmark.sandbox.compose.files import WorkspaceFiles
from benchmark.sandbox.compose.images import full_name
from benchmark.sandbox.compose.keys import MOST_PORTS, KeyReader, Mount, allow_only, as_entries, named, shaped
from benchmark.sandbox.compose.project import COPIED_FOLDER, Build, Copy, Project, ProjectRefused, Refused, Service
from benchmark.sandbox.compose.variables import read_env_file
from benchmark.sandbox.workspace import COMPOSE_FILES

MOST_SERVICES = 10
MOST_REASONS = 8
MOST_DEPTH = 8
PASSED_ON = (
    *("command", "depends_on", "entrypoint", "healthcheck", "hostname", "init", "links", "stdin_open", "tty"),
    *("user", "working_dir"),
)
Section = dict[str, dict[str, Any] | None]


def read_project(files: WorkspaceFiles) -> Project:
    """Raises `ProjectRefused` with every reason, or else `AppFault` if Compose itself could not start the project."""
    reader = _ProjectReader(files)
    try:
        project = reader.read()
    except RecursionError:
        reader.refusals.append("it is nested too deeply")
    except BadInput as error:
        reader.refusals.append(str(error))
    if reasons := list(dict.fromkeys(reader.refusals)):
        more = [f"and {len(reasons) - MOST_REASONS} more"] if len(reasons) > MOST_REASONS else []
        raise ProjectRefused("; ".join(reasons[:MOST_REASONS] + more))
    if reader.faults:
        raise AppFault(f"The Compose project cannot be read: {reader.faults[0]}.")
    return project


def refusal(files: WorkspaceFiles) -> str:
    """In words that follow a run's name. Empty for a project that is merely broken: that is a result, and scores 0."""
    try:
        read_project(files)
    except ProjectRefused as refused:
        return f"has a Compose project that is refused: {refused.reasons}."
    except AppFault:
        pass
    return ""


class _ProjectReader:
    def __init__(self, files: WorkspaceFiles) -> None:
        self.refusals: list[str] = []
        self.faults: list[str] = []
        self._files = files
        self._services: dict[str, dict[str, Any]] = {}
        # Secrets and configs.
        self._contents: dict[Mount, str | bytes] = {}
        self._variables: dict[str, str] = {}

    @contextmanager
    def _at(self, place: str) -> Iterator[None]:
        """Notes what is wrong there and goes on, so that one report names everything."""
        try:
            yield
        except Refused as refused:
            self.refusals.append(f"{place[:200]}: {refused}")
        except AppFault as fault:
            self.faults.append(f"{place[:200]}: {fault}")

    def read(self) -> Project:
        with self._at(".env"):
            self._variables = self._read_variables("", [])
        names = {name.lower(): name for name in sorted(self._files.top)}
        overrides = [name.replace(".", ".override.") for name in COMPOSE_FILES]
        for choices in (COMPOSE_FILES, overrides):
            for name in [names[choice] for choice in choices if choice in names][:1]:
                with self._at(name):
                    self._read_file(self._files.locate("", name), KeyReader(self._files, "", self._variables), 0)
        if len(self._services) > MOST_SERVICES:
            raise Refused(f"it has {len(self._services)} services, and the limit is {MOST_SERVICES}")
        services = {}
        for name, keys in self._services.items():
            with self._at(f"service “{name}”"):
                services[named(name)] = self._finish(name, keys)
        project = Project(services, self._files.examples)
        if len(project.publishers) > MOST_PORTS:
            raise Refused(f"it publishes more than {MOST_PORTS} ports")
        if len(project.publishers) < sum(len(service.ports) for service in services.values()):
            self.faults.append("two services publish the same port")
        if not project.publishers:
            self.faults.append("no service publishes a port")
        return project

    def _read_variables(self, folder: str, paths: list[str]) -> dict[str, str]:
        variables = {"PWD": "."}
        if not paths and self._files.is_file(usual := self._files.locate_file(folder, ".env")):
            paths = [usual]
        for path in paths:
            variables |= read_env_file(path, variables, self._files)
        return variables

    def _read_file(self, path: str, keys: KeyReader, depth: int) -> None:
        document = read_document(path, keys.variables, self._files)
        for key, value in document.items():
            with self._at(f"{path}, {key}"):
                if key in ("volumes", "networks", "secrets", "configs"):
                    self._read_section(key, shaped(value or {}, Section), keys)
                elif key == "include":
                    for entry in as_entries(value or [], "path"):
                        self._include(entry, keys, depth + 1)
                elif key not in ("services", "version", "name") and not key.startswith("x-"):
                    raise Refused("this key is not allowed")
        services: Section = shaped(document.get("services") or {}, Section)
        profiles = keys.variables.get("COMPOSE_PROFILES", "").split(",")
        for name, service in services.items():
            wanted: list[str] = shaped((service or {}).get("profiles") or [], list[str])
            if not wanted or set(wanted) & set(profiles):
                own = self._read_service(name, service or {}, services, keys, depth)
                self._services[name] = _merged(self._services.get(name, {}), own)

    def _include(self, entry: dict[str, Any], outer: KeyReader, depth: int) -> None:
        def located(key: str) -> list[str]:
            written: list[str] = [shaped(item.get("path"), str) for item in as_entries(entry.get(key) or [], "path")]
            return [self._files.locate_file(outer.folder, path) for path in written]

        if depth > MOST_DEPTH:
            raise Refused(f"files include each other more than {MOST_DEPTH} deep")
        paths = located("path")
        folder = next(iter([*located("project_directory"), *map(posixpath.dirname, paths)]), "")
        variables = self._read_variables(folder, located("env_file")) | dict(outer.variables)
        for path in paths:
            self._read_file(path, KeyReader(self._files, folder, variables), depth)

    def _read_section(self, section: str, entries: Section, keys: KeyReader) -> None:
        for name, entry in entries.items():
            given = {key: value for key, value in (entry or {}).items() if value and value != "false"}
            with self._at(f"{section.removesuffix('s')} “{name}”"):
                # A name of its own is dropped: it could be another run's volume.
                if section in ("volumes", "networks"):
                    if given.pop("driver", None) not in (None, "local" if section == "volumes" else "bridge"):
                        raise Refused("driver is not allowed")
                    allow_only(given, "name", "labels", "internal", "attachable", "ipam", "enable_ipv6")
                    continue
                allow_only(given, "name", "labels", "file", "content", "environment")
                source: dict[str, str] = shaped({k: v for k, v in given.items() if k != "labels"}, dict[str, str])
                self._contents[Mount(section, name)] = (
                    self._files.locate_file(keys.folder, source["file"])
                    if "file" in source
                    else source.get("content", keys.variables.get(source.get("environment", ""), "")).encode()
                )

    def _read_service(
        self, name: str, service: Mapping[str, Any], siblings: Section, keys: KeyReader, depth: int
    ) -> dict[str, Any]:
        base: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in service.items():
            self._files.spend(len(str(value)))
            with self._at(f"service “{name}”, {key}"):
                if key == "extends":
                    base = self._extended(name, value, siblings, keys, depth + 1)
                else:
                    own = _merged(own, keys.read(key, value))
        merged: dict[str, Any] = _merged(base, own)
        return merged

    def _extended(self, name: str, value: Any, siblings: Section, keys: KeyReader, depth: int) -> dict[str, Any]:
        if depth > MOST_DEPTH:
            raise Refused(f"services extend each other more than {MOST_DEPTH} deep")
        entry: dict[str, str] = shaped({"service": value} if isinstance(value, str) else value, dict[str, str])
        if "file" in entry:
            path = self._files.locate(keys.folder, entry["file"])
            keys = KeyReader(self._files, posixpath.dirname(path), keys.variables)
            siblings = shaped(read_document(path, keys.variables, self._files).get("services") or {}, Section)
        if (base := siblings.get(entry.get("service", ""))) is None:
            raise AppFault("the service that it names is not defined")
        return self._read_service(name, base, siblings, keys, depth)

    def _finish(self, name: str, keys: dict[str, Any]) -> Service:
        environment: dict[str, str] = {}
        for path in keys.get("env_file", []):
            with self._at(f"service “{name}”, env_file"):
                environment |= read_env_file(path, self._variables, self._files)
        settings = {key: keys[key] for key in PASSED_ON if key in keys}
        settings["environment"] = environment | keys.get("environment", {})
        settings["tmpfs"] = []
        if keys.get("restarts"):
            # Bounded, and unlike "always" not brought back with the engine.
            settings["restart"] = "on-failure:10"
        volumes, copies = {}, []
        for target, mount in keys.get("mounts", {}).items():
            if mount.kind == "tmpfs":
                settings["tmpfs"].append(target)
            elif mount.kind == "volume":
                volumes[target] = mount.source and f"named-{named(mount.source)}"
            elif mount.kind == "bind":
                copies.append(Copy(mount.source, target))
                if not self._files.is_file(mount.source):
                    volumes[target] = f"{COPIED_FOLDER}{sha256(mount.source.encode()).hexdigest()[:12]}"
            elif mount in self._contents:
                copies.append(Copy(self._contents[mount], target))
            else:
                raise AppFault(f"“{mount.source[:80]}” is not among the project's {mount.kind}")
        aliases = tuple(dict.fromkeys(keys.get("aliases", [])))
        return Service(self._image(keys), settings, aliases, keys.get("ports", {}), volumes, tuple(copies))

    def _image(self, keys: dict[str, Any]) -> str | Build:
        """The name beside a build is only a way for other services to share it. Nothing is tagged with it."""
        image = keys.get("image")
        for builder in [keys, *(other for other in self._services.values() if image and other.get("image") == image)]:
            if "build" in builder:
                return self._build(builder["build"])
        if not image:
            raise AppFault("it has neither an image nor a build")
        return full_name(image)

    def _build(self, build: dict[str, Any]) -> Build:
        context, path = build.get("context", build["folder"]), "dockerfile_inline"
        try:
            ignore_files = [self._files.locate(context, ".dockerignore")]
            if (text := build.get("dockerfile_inline")) is None:
                path = "dockerfile"
                path = self._files.locate(context, build.get("dockerfile", "Dockerfile"))
                if not self._files.is_file(path) and "dockerfile" not in build:
                    lower_case = self._files.locate(context, "dockerfile")
                    path = lower_case if self._files.is_file(lower_case) else path
                text = self._files.text(path)
                ignore_files.insert(0, self._files.locate("", f"{path}.dockerignore"))
            dockerfile = Dockerfile(text, context, build["args"], self._files)
            stages, images = dockerfile.needed_for(build.get("target", ""))
        except (Refused, AppFault) as error:
            raise type(error)(f"build, {path}: {error}") from error
        ignore = next((self._files.text(file) for file in ignore_files if self._files.is_file(file)), "")
        patterns = tuple(line.strip() for line in ignore.splitlines() if line.strip() and not line.startswith("#"))
        return Build(context, patterns, build["args"], tuple(dockerfile.preamble), stages, images)


def _merged(base: Any, own: Any) -> Any:
    """As Compose merges: mappings by key and lists end to end. Commands are tuples, and so are replaced."""
    if isinstance(base, dict) and isinstance(own, dict):
        return base | {key: _merged(base.get(key), value) for key, value in own.items()}
    return base + own if isinstance(base, list) and isinstance(own, list) else own
