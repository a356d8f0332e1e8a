import json
from dataclasses import dataclass, field

from playwright.async_api import StorageState


@dataclass(frozen=True, eq=False)
class Session:
    """What a browser remembers of an app. Every load starts from one; the default is a first-time visitor."""

    # Cookies and IndexedDB.
    state: StorageState = field(default_factory=lambda: StorageState(cookies=[], origins=[]))
    origin: str = ""
    local: dict[str, str] = field(default_factory=dict)
    session: dict[str, str] = field(default_factory=dict)

    @property
    def has_database(self) -> bool:
        return any(origin.get("indexedDB") for origin in self.state["origins"])

    def restoring_script(self) -> str:
        """Run before a page's own scripts, it puts web storage back as it was."""
        return f"""if (window === top && location.protocol.startsWith("http")) {{
          localStorage.clear();
          sessionStorage.clear();
          if (location.origin === {json.dumps(self.origin)}) {{
            for (const item of {json.dumps([*self.local.items()])}) localStorage.setItem(...item);
            for (const item of {json.dumps([*self.session.items()])}) sessionStorage.setItem(...item);
          }}
        }}"""
