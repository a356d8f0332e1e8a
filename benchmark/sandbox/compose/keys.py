"""The allow-list: what becomes of each key of a service. A key that is not named here is refused."""

import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import msgspec

from benchmark.faults import AppFault
from benchmark.sandbox.compose.files import WorkspaceFiles
from benchmark.sandbox.compose.project import Refused

T = TypeVar("T")
Pairs = dict[str, str | None] | list[str]
Entries = list[str | dict[str, Any]]

# Ours take their place, or they make no difference to a visitor.
IGNORED = {
    *("annotations", "attach", "cap_drop", "cpu_count", "cpu_shares", "cpus", "develop", "dns", "dns_opt"),
    *("dns_search", "domainname", "expose", "extra_hosts", "labels", "logging", "mem_limit", "mem_reservation"),
    *("memswap_limit", "pids_limit", "platform", "profiles", "pull_policy", "read_only", "shm_size"),
    *("stop_grace_period", "stop_signal", "ulimits"),
}
IGNORED_IN_BUILD = {"cache_from", "labels", "no_cache", "platforms", "pull", "shm_size", "tags"}
# With the values that ask for nothing.
FORBIDDEN: dict[str, tuple[str, tuple[str, ...]]] = {
    "privileged": ("privileged containers are not allowed", ("false",)),
    "cap_add": ("added capabilities are not allowed", ()),
    "devices": ("devices are not allowed", ()),
    "device_cgroup_rules": ("devices are not allowed", ()),
    "gpus": ("devices are not allowed", ()),
    "network_mode": ("only the project's own network is allowed", ("bridge", "default")),
    "pid": ("sharing a process namespace is not allowed", ()),
    "ipc": ("sharing an IPC namespace is not allowed", ("private", "shareable")),
    "security_opt": ("security options are not allowed", ("no-new-privileges:true", "no-new-privileges=true")),
    "use_api_socket": ("the engine's socket is not allowed", ("false",)),
}
MOST_PORTS = 32
NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,62}", re.ASCII)
_PORTS = re.compile(r"(?:(?:.*:)?(\d{1,5})(?:-\d+)?:|.*::)?(\d{1,5})(?:-(\d{1,5}))?(?:/(\w+))?", re.ASCII)


class Mount(NamedTuple):
    # "volume", "bind", "tmpfs", "secrets" or "configs".
    kind: str
    source: str


class Health(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    test: str | tuple[str, ...] | None = None
    interval: str | None = None
    timeout: str | None = None
    start_period: str | None = None
    start_interval: str | None = None
    retries: int | None = None
    disable: bool | None = None


def shaped(value: Any, shape: type[T] | Any) -> T:
    try:
        converted: T = msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise AppFault(f"it has the wrong form ({error})") from error
    return converted


def named(name: str) -> str:
    if not NAME.fullmatch(name):
        raise AppFault(f"“{name[:80]}” is not a valid name")
    return name


def allow_only(entry: Mapping[str, Any], *keys: str) -> None:
    if others := [key for key in entry if key not in keys and not key.startswith("x-")]:
        raise Refused(f"{others[0][:80]} is not allowed")


@dataclass
class KeyReader:
    """Puts each key in one form, with its paths located, so that services from several files can be merged."""

    files: WorkspaceFiles
    folder: str
    variables: Mapping[str, str]

    def read(self, key: str, value: Any) -> dict[str, Any]:
        if key in IGNORED or key.startswith("x-") or value is None:
            return {}
        if key in FORBIDDEN:
            reason, harmless = FORBIDDEN[key]
            if any(str(item).lower() not in harmless for item in (value if isinstance(value, list) else [value])):
                raise Refused(reason)
            return {}
        if key in ("command", "entrypoint"):
            return {key: shaped(value, str | tuple[str, ...])}
        if key in ("image", "hostname", "user", "working_dir"):
            return {key: shaped(value, str)}
        if key in ("init", "stdin_open", "tty"):
            return {key: shaped(value, bool)}
        readers: dict[str, Callable[[Any], dict[str, Any]]] = {
            "build": self._build,
            "configs": lambda entries: _granted("configs", "/", entries),
            "container_name": lambda name: {"aliases": [named(shaped(name, str))]},
            "depends_on": _depends_on,
            "deploy": _deploy,
            "env_file": self._env_file,
            "environment": lambda pairs: {"environment": self._pairs(pairs)},
            "healthcheck": _healthcheck,
            "links": _links,
            "networks": _networks,
            "ports": _ports,
            "restart": lambda policy: {"restarts": policy not in ("no", "false")},
            "secrets": lambda entries: _granted("secrets", "/run/secrets", entries),
            "tmpfs": _tmpfs,
            "volumes": lambda entries: {"mounts": dict(map(self._mount, shaped(entries, Entries)))},
        }
        if key not in readers:
            raise Refused("this key is not allowed")
        return readers[key](value)

    def _pairs(self, value: Any) -> dict[str, str]:
        """A name without a value takes the one in .env, where Compose would look in the worker's environment too."""
        pairs: Pairs = shaped(value or {}, Pairs)
        if isinstance(pairs, list):
            pairs = {name: text if equals else None for name, equals, text in (pair.partition("=") for pair in pairs)}
        filled = {name: self.variables.get(name) if text is None else text for name, text in pairs.items()}
        self.files.spend(sum(len(text or "") for text in filled.values()))
        return {name: text for name, text in filled.items() if text is not None}

    def _build(self, value: Any) -> dict[str, Any]:
        entry: dict[str, Any] = {"context": value} if isinstance(value, str) else shaped(value, dict[str, Any])
        texts = ("context", "dockerfile", "dockerfile_inline", "target")
        allow_only(entry, *texts, "args", *IGNORED_IN_BUILD)
        build: dict[str, Any] = {key: shaped(entry[key], str) for key in texts if entry.get(key)}
        if "context" in build:
            build["context"] = self.files.locate(self.folder, build["context"])
        return {"build": build | {"args": self._pairs(entry.get("args")), "folder": self.folder}}

    def _env_file(self, value: Any) -> dict[str, Any]:
        paths = []
        for entry in as_entries(value, "path"):
            path = self.files.locate_file(self.folder, shaped(entry.get("path"), str))
            if self.files.is_file(path) or shaped(entry.get("required", True), bool):
                paths.append(path)
        return {"env_file": paths}

    def _mount(self, entry: str | dict[str, Any]) -> tuple[str, Mount]:
        if isinstance(entry, str):
            source, target = entry.split(":")[:2] if ":" in entry else ("", entry)
            kind = "volume" if not source or NAME.fullmatch(source) else "bind"
        else:
            kind, source, target = (shaped(entry.get(key) or "", str) for key in ("type", "source", "target"))
        if source.endswith("docker.sock"):
            raise Refused("the engine's socket is not allowed")
        if kind not in ("volume", "bind", "tmpfs"):
            raise Refused(f"a mount of the type “{kind[:40]}” is not allowed")
        source = self.files.locate_file(self.folder, source) if kind == "bind" else source
        return _target(target), Mount(kind, source)


def as_entries(value: Any, main_key: str) -> list[dict[str, Any]]:
    """A text, or a list of texts and mappings, as a list of mappings."""
    entries: Entries = shaped([value] if isinstance(value, str) else value, Entries)
    return [{main_key: entry} if isinstance(entry, str) else entry for entry in entries]


def _by_name(value: Any) -> dict[str, dict[str, Any]]:
    entries: dict[str, dict[str, Any] | None] | list[str] = shaped(value, dict[str, dict[str, Any] | None] | list[str])
    return {name: (entries[name] if isinstance(entries, dict) else None) or {} for name in entries}


def _target(path: str) -> str:
    if not path.startswith("/") or (target := posixpath.normpath("/" + path.lstrip("/"))) == "/":
        raise AppFault(f"nothing can be mounted at “{path[:80]}”")
    return target


def _granted(kind: str, folder: str, value: Any) -> dict[str, Any]:
    mounts = {}
    for entry in as_entries(value, "source"):
        source: str = shaped(entry.get("source"), str)
        mounts[_target(posixpath.join(folder, shaped(entry.get("target") or source, str)))] = Mount(kind, source)
    return {"mounts": mounts}


def _tmpfs(value: Any) -> dict[str, Any]:
    paths: list[str] = [shaped(entry.get("path"), str) for entry in as_entries(value, "path")]
    return {"mounts": {_target(path.partition(":")[0]): Mount("tmpfs", "") for path in paths}}


def _healthcheck(value: Any) -> dict[str, Any]:
    health = msgspec.structs.asdict(shaped(value, Health))
    # Older engines reject start_interval.
    return {"healthcheck": {key: item for key, item in health.items() if item is not None and key != "start_interval"}}


def _depends_on(value: Any) -> dict[str, Any]:
    return {
        "depends_on": {
            name: {
                "condition": shaped(entry.get("condition", "service_started"), str),
                "required": shaped(entry.get("required", True), bool),
            }
            for name, entry in _by_name(value).items()
        }
    }


def _links(value: Any) -> dict[str, Any]:
    links: list[str] = shaped(value, list[str])
    return {"links": [":".join(map(named, link.split(":", 1))) for link in links]}


def _networks(value: Any) -> dict[str, Any]:
    """Every service joins the project's one network, under all of its names."""
    aliases: list[str] = []
    for entry in _by_name(value).values():
        allow_only(entry, "aliases", "priority")
        aliases += map(named, shaped(entry.get("aliases") or [], list[str]))
    return {"aliases": aliases}


def _deploy(value: Any) -> dict[str, Any]:
    resources: dict[str, dict[str, Any] | None] = shaped(
        _by_name({"deploy": value})["deploy"].get("resources") or {}, dict[str, dict[str, Any] | None]
    )
    if any((amounts or {}).get("devices") for amounts in resources.values()):
        raise Refused("devices are not allowed")
    return {}


def _ports(value: Any) -> dict[str, Any]:
    ports: dict[int, int] = {}
    entries: Entries = shaped(value, Entries)
    for entry in entries:
        if isinstance(entry, dict):
            published = f"{entry['published']}:" if entry.get("published") else ""
            entry = f"{published}{entry.get('target')}/{entry.get('protocol') or 'tcp'}"
        if len(entry) > 100 or not (found := _PORTS.fullmatch(entry)):
            raise AppFault(f"“{entry[:80]}” is not a port")
        host, first, last = int(found[1] or 0), int(found[2]), int(found[3] or found[2])
        if host and (found[4] or "tcp").lower() == "tcp":
            ports |= {host + step: first + step for step in range(min(last - first, MOST_PORTS) + 1)}
        if len(ports) > MOST_PORTS:
            raise Refused(f"more than {MOST_PORTS} ports are not allowed")
    if not all(0 < port < 1 << 16 for port in [*ports, *ports.values()]):
        raise AppFault("a port is out of range")
    return {"ports": ports}
