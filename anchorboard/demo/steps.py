"""A scripted piece of work, in no log format yet."""

import difflib
import uuid
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from anchorboard.demo.sources import Edit

RUN_FOLDER = "/demo"
WORKSPACE = f"{RUN_FOLDER}/workspace"

Event = dict[str, Any]
Status = Literal["pending", "in_progress", "completed"]


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class Think:
    text: str


@dataclass(frozen=True)
class Plan:
    todos: tuple[tuple[str, Status], ...]


@dataclass(frozen=True)
class Read:
    # From the run's folder. Writes and changes give their paths from the workspace.
    path: str
    content: str


@dataclass(frozen=True)
class Write:
    path: str
    content: str


@dataclass(frozen=True)
class Change:
    edit: Edit
    before: str
    after: str


@dataclass(frozen=True)
class Shell:
    description: str
    command: str
    output: str
    exit_code: int


Call = Plan | Read | Write | Change | Shell
Step = Say | Think | Call


def diff_lines(before: str, after: str) -> list[str]:
    """A unified diff without its two lines of file names."""
    return list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:]


@dataclass
class Recorder:
    """Stamps events as VISTA's recorder does, on a made-up clock and token count that follow the steps' sizes."""

    run_id: str
    model: str
    version: str
    started: datetime
    effort: float
    elapsed: float = 0.0
    output_tokens: int = 0
    # The prompt's size so far, and how much of it the next reply finds in the cache.
    context_tokens: int = 2400
    cached_tokens: int = 0
    serial: int = 0

    @property
    def session(self) -> str:
        return str(uuid.uuid5(uuid.NAMESPACE_URL, self.run_id))

    @property
    def now(self) -> datetime:
        return self.started + timedelta(seconds=self.elapsed)

    def new_id(self) -> uuid.UUID:
        self.serial += 1
        return uuid.uuid5(uuid.NAMESPACE_URL, f"{self.run_id}/{self.serial}")

    def begin_reply(self) -> tuple[int, int]:
        """The reply's fresh and cached input tokens."""
        cached, self.cached_tokens = self.cached_tokens, self.context_tokens
        return self.context_tokens - cached, cached

    def generate(self, step: Step) -> None:
        tokens = round(self.effort * (40 + len(_generated_text(step)) / 4))
        self.output_tokens += tokens
        self.context_tokens += tokens
        self.elapsed += 1.2 + tokens / 70

    def execute(self, call: Call) -> None:
        self.context_tokens += 30 + (len(call.content) // 4 if isinstance(call, Read) else 0)
        self.elapsed += 0.4 if isinstance(call, Shell) else 0.05

    def stamp(self, event: Event) -> Event:
        time = {"_ts": self.now.isoformat(timespec="milliseconds"), "_elapsed_s": round(self.elapsed, 3)}
        return event | {"session_id": self.session} | time


def _generated_text(step: Step) -> str:
    match step:
        case Say(text) | Think(text) | Write(content=text) | Shell(command=text) | Read(path=text):
            return text
        case Change(edit):
            return edit.old + edit.new
        case Plan(todos):
            return "".join(todo for todo, _ in todos)
