from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class RunningApp:
    """Where a submitted app answers. Its pages reach these addresses and no other local or private one."""

    url: str
    backend_urls: tuple[str, ...] = ()
    # Where each port that the app expects on localhost really is, so that several apps can expect the same.
    forwarded_ports: Mapping[int, int] = field(default_factory=dict)

    @property
    def urls(self) -> tuple[str, ...]:
        return (self.url, *self.backend_urls)
