"""What is left of a Compose project once the policy has read it. Paths are the workspace's, and checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from benchmark.faults import BadInput

# Begins the name of a volume that stands in for a mounted folder.
COPIED_FOLDER = "folder-"


class Refused(BadInput):
    """Something that no submission gets. A project that is merely broken is an `AppFault`."""


class ProjectRefused(BadInput):
    def __init__(self, reasons: str) -> None:
        super().__init__(f"The Compose project is refused: {reasons}.")
        self.reasons = reasons


@dataclass(frozen=True)
class Stage:
    # An image, "scratch", or an earlier stage's name.
    base: str
    name: str
    instructions: tuple[str, ...]


@dataclass(frozen=True)
class Build:
    context: str
    ignored: tuple[str, ...]
    arguments: Mapping[str, str]
    # The ARG lines that come before the first stage.
    preamble: tuple[str, ...]
    stages: tuple[Stage, ...]
    images: frozenset[str]


class Copy(NamedTuple):
    """Stands in for a bind mount, so that no container holds a path of the worker's."""

    source: str | bytes
    target: str


@dataclass(frozen=True)
class Service:
    image: str | Build
    # In Compose's own words, with every variable filled in. They name no file.
    settings: Mapping[str, Any]
    aliases: tuple[str, ...]
    # The container's port, by the host port that the app expects.
    ports: Mapping[int, int]
    # The volume's name by its target; "" for one of the container's own.
    volumes: Mapping[str, str]
    copies: tuple[Copy, ...]


@dataclass(frozen=True)
class Project:
    services: Mapping[str, Service]
    # The example that stands in for each missing .env.
    examples: Mapping[str, str]

    @property
    def images(self) -> set[str]:
        """All that it needs from registries."""
        sources = [service.image for service in self.services.values()]
        return {image for source in sources for image in ([source] if isinstance(source, str) else source.images)}

    @property
    def publishers(self) -> dict[int, str]:
        return {port: name for name, service in self.services.items() for port in service.ports}
