"""Records an agent's events as they arrive, with the time stamps that VISTA's recorder adds."""

import json
import threading
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from replays.formats.steps import Outcome


class LogClosed(Exception):
    """The run is over, and its agent has yet to notice."""


class EventLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.events = self.size = 0
        self._closed_at: float | None = None
        self._lock = threading.Lock()
        path.touch()
        self.start()

    def start(self) -> None:
        """Sets the clocks to zero."""
        self._started = self._last_heard = time.monotonic()

    @property
    def seconds(self) -> float:
        return (self._closed_at or time.monotonic()) - self._started

    @property
    def silent_seconds(self) -> float:
        return time.monotonic() - self._last_heard

    def write(self, event: dict[str, Any]) -> None:
        self._append(self._stamped(event))

    def write_output(self, line: bytes) -> None:
        """One line of a CLI's output."""
        if self.path.suffix != ".jsonl":
            self._append(line.removesuffix(b"\n"))
        elif text := line.decode(errors="replace").strip():
            try:
                event = json.loads(text)
            except (ValueError, RecursionError):
                event = None
            self.write(event if isinstance(event, dict) else {"type": "_raw", "raw": text})

    def close(self) -> None:
        with self._lock:
            self._closed_at = self._closed_at or time.monotonic()

    def overrule(self, outcome: Outcome, reason: str) -> None:
        """A last line, which a reader believes whatever the agent said before."""
        with self.path.open("ab") as file:
            file.write(self._stamped({"type": "_end", "outcome": outcome, "reason": reason}) + b"\n")

    def _stamped(self, event: dict[str, Any]) -> bytes:
        stamps = {"_ts": datetime.now(UTC).isoformat(timespec="milliseconds"), "_elapsed_s": round(self.seconds, 3)}
        return json.dumps(event | stamps, separators=(",", ":")).encode()

    def _append(self, line: bytes) -> None:
        with self._lock:
            if self._closed_at:
                raise LogClosed
            with self.path.open("ab") as file:
                self.size += file.write(line + b"\n")
            self.events += 1
            self._last_heard = time.monotonic()
