"""Which of a project's ports are its front end and its back end."""

import re
from collections.abc import Sequence

from benchmark.faults import AppFault
from benchmark.sandbox.compose.project import Project

USUAL_PORTS = (38000, 38001)
FRONT_END = re.compile(r"(?i)front|web|client|\bui\b|nginx|proxy")
BACK_END = re.compile(r"(?i)back|api|server")
STORE = re.compile(r"(?i)db|data|postgres|sql|mongo|redis|mail")


def app_ports(project: Project, stated: Sequence[int]) -> list[int]:
    """The front end's, then the back end's if it has one. A run that states none is read by its services' names."""
    publishers = project.publishers
    if not stated and USUAL_PORTS[0] not in publishers:

        def unlikeness(port: int) -> list[bool]:
            name = publishers[port]
            return [bool(STORE.search(name)), not FRONT_END.search(name), bool(BACK_END.search(name))]

        front = min(publishers, key=unlikeness)
        return [front, *[port for port, name in publishers.items() if port != front and BACK_END.search(name)][:1]]
    front, *backs = stated or USUAL_PORTS
    if front not in publishers:
        published = ", ".join(map(str, publishers))
        raise AppFault(f"No service publishes the front end's port, {front}. The project publishes {published}.")
    return [front, *(port for port in backs if port in publishers and port != front)]
