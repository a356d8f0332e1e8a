"""Names of images."""

import re

from benchmark.faults import AppFault
from benchmark.sandbox.compose.project import Refused

DOCKER_HUB = "docker.io"
_REFERENCE = re.compile(
    r"(?:(?P<registry>localhost|[a-z0-9-]+[.:][a-z0-9.:-]+)/)?(?P<name>[a-z0-9][a-z0-9._/-]*)"
    r"(?P<tag>:\w[\w.-]*)?(?P<digest>@sha256:[0-9a-f]{64})?",
    re.ASCII,
)


def full_name(written: str) -> str:
    """With its registry and tag, so that the engine cannot take it for the start of another image's id."""
    if len(written) > 300 or not (found := _REFERENCE.fullmatch(written)):
        raise AppFault(f"“{written[:200]}” is not the name of an image")
    if found["name"] == "sha256":
        raise Refused("an image is named by its id, which could be another run's")
    registry = found["registry"] or DOCKER_HUB
    registry = DOCKER_HUB if registry in ("index.docker.io", "registry-1.docker.io") else registry
    library = "library/" if registry == DOCKER_HUB and "/" not in found["name"] else ""
    return f"{registry}/{library}{found['name']}{found['digest'] or found['tag'] or ':latest'}"


def registry_of(image: str) -> str:
    return image.partition("/")[0]
