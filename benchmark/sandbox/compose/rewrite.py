"""The only Compose file that Compose is given. It names no path and no variable."""

import json
from collections.abc import Mapping
from typing import Any

from benchmark.sandbox.blame import NPM_SETTINGS
from benchmark.sandbox.compose.project import COPIED_FOLDER, Project, Service
from benchmark.sandbox.options import CPU_PERIOD, DockerOptions


def compose_file(
    project: Project,
    name: str,
    images: Mapping[str, str],
    ports: Mapping[int, int],
    labels: Mapping[str, str],
    options: DockerOptions,
) -> str:
    """`ports` gives the loopback port that stands for each one that the app expects."""

    def rewritten(service_name: str, service: Service) -> dict[str, Any]:
        mounts = [
            {"type": "volume", "target": target, "volume": {"nocopy": source.startswith(COPIED_FOLDER)}}
            | ({"source": source} if source else {})
            for target, source in service.volumes.items()
        ]
        return {
            **service.settings,
            "environment": NPM_SETTINGS | service.settings["environment"],
            "image": images[service_name],
            "pull_policy": "never",
            "container_name": container_name(name, service_name),
            "labels": dict(labels),
            "networks": {"default": {"aliases": service.aliases}},
            "ports": [f"127.0.0.1:{ports[expected]}:{inner}" for expected, inner in service.ports.items()],
            "volumes": mounts,
            **_limits(options),
        }

    volumes = {source for service in project.services.values() for source in service.volumes.values() if source}
    document = {
        "services": {key: rewritten(key, service) for key, service in project.services.items()},
        "volumes": {volume: {"labels": dict(labels)} for volume in sorted(volumes)},
        "networks": {"default": {"name": name, "external": True}},
    }
    # Compose reads JSON as YAML, which has no surrogate pairs.
    return json.dumps(_escaped(document), ensure_ascii=False)


def container_name(project: str, service: str) -> str:
    return f"{project}-{service}"


def _limits(options: DockerOptions) -> dict[str, Any]:
    return {
        "mem_limit": f"{options.memory_mb}m",
        "memswap_limit": f"{options.memory_mb}m",
        "cpu_period": CPU_PERIOD,
        "cpu_quota": options.cpu_quota,
        "pids_limit": options.processes,
        "logging": {"driver": "json-file", "options": {"max-size": f"{options.log_mb * 512}k", "max-file": "2"}},
        "security_opt": ["no-new-privileges:true"],
        # Raw sockets could forge a neighbour's address.
        "cap_drop": ["NET_RAW", "MKNOD"],
        **({"runtime": options.runtime} if options.runtime else {}),
    }


def _escaped(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _escaped(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_escaped(item) for item in value]
    return value.replace("$", "$$") if isinstance(value, str) else value
