from dataclasses import dataclass


@dataclass(frozen=True)
class RunningApp:
    """Where a submitted app answers. Its pages reach these addresses and no other local or private one."""

    url: str
    backend_urls: tuple[str, ...] = ()

    @property
    def urls(self) -> tuple[str, ...]:
        return (self.url, *self.backend_urls)
