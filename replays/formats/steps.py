"""What every log format is read into."""

from typing import Literal

from msgspec import Struct, field

from replays.formats.values import Event, count_of

WORK_KINDS = ("inspect", "write", "setup", "run", "verify", "plan", "delegate", "failure")

Kind = Literal["prompt", "message", "reasoning", "call", "notice", "unknown"]
Outcome = Literal["success", "failed", "aborted", "incomplete"]


class LogError(Exception):
    """A log that cannot be replayed. The message names the cause, for users."""


class EmptyLog(LogError):
    def __init__(self) -> None:
        super().__init__("The log is empty.")


def add_known(first: int | None, second: int | None) -> int | None:
    return second if first is None else first + (second or 0)


class Tokens(Struct, frozen=True, omit_defaults=True):
    """Four disjoint counts. None means that the log does not say."""

    input: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    output: int | None = None

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(
            add_known(self.input, other.input),
            add_known(self.cache_read, other.cache_read),
            add_known(self.cache_write, other.cache_write),
            add_known(self.output, other.output),
        )

    @classmethod
    def from_prompt(
        cls, prompt: int | None, cached: int | None, output: int | None, written: int | None = None
    ) -> "Tokens":
        """For logs whose prompt count includes the cache."""
        fresh = None if prompt is None else max(prompt - (cached or 0) - (written or 0), 0)
        return cls(fresh, cached, written, output)

    @classmethod
    def from_keys(cls, usage: Event, *keys: str) -> "Tokens":
        """For logs whose counts are disjoint already. The keys come in the order of the fields."""
        return cls(*(count_of(usage.get(key)) for key in keys))

    @property
    def prompt(self) -> int | None:
        return add_known(add_known(self.input, self.cache_read), self.cache_write)


class Todo(Struct):
    text: str
    status: Literal["pending", "active", "done", "dropped"]


class FileChange(Struct, omit_defaults=True):
    path: str
    # "touch": a shell command changed the file in a way that the log does not show.
    action: Literal["write", "append", "edit", "delete", "touch"]
    # The whole file, where it is known.
    before: str | None = None
    after: str | None = None
    # What an edit replaced, or an append added.
    old: str = ""
    new: str = ""
    replace_all: bool = False
    by_shell: bool = False
    # The file may differ from `after`, because of a shell command.
    uncertain: bool = False

    def sides(self) -> tuple[str, str]:
        """The two texts to compare: whole files if known, else the fragments."""
        if self.after is not None or self.action == "delete":
            return self.before or "", self.after or ""
        return self.old, self.new

    def changed_lines(self) -> tuple[str, str]:
        """The lines that went and the lines that came, in linear time."""
        before, after = self.sides()
        if not before or not after:
            return before, after
        old_lines, new_lines = before.split("\n"), after.split("\n")
        shared = set(old_lines).intersection(new_lines)
        return (
            "\n".join([line for line in old_lines if line not in shared]),
            "\n".join([line for line in new_lines if line not in shared]),
        )


class Mark(Struct):
    """The element that an action was aimed at, on the screenshot that the agent was looking at."""

    image: str
    # Left, top, width and height, in percent of the image.
    box: tuple[float, float, float, float]
    label: str = ""


class Step(Struct, omit_defaults=True):
    """One item of a trajectory. A call and its result are one step."""

    kind: Kind
    number: int = 0
    title: str = ""
    # Markdown: a prompt, a reply, reasoning, or the brief that a call hands to a sub-agent.
    text: str = ""
    work: str = ""
    failed: bool = False
    # The number of the step that started the sub-agent to which this one belongs.
    parent: int | None = None
    # Since the log's start.
    seconds: float | None = None
    duration: float | None = None
    # What the model call that began with this step used.
    usage: Tokens | None = None

    tool: str = ""
    # What the tool does, whatever the harness calls it: a key of `tools.ACTIONS`, or blank.
    action: str = ""
    # A JSON object.
    arguments: bytes = b""
    command: str = ""
    path: str = ""
    # None: the log holds no result.
    output: str | None = None
    exit_code: int | None = None
    changes: list[FileChange] = []
    todos: list[Todo] = []
    images: list[str] = []
    mark: Mark | None = None

    # The raw events: line numbers in the stored log or, where a line holds many steps, this step's part as JSON.
    lines: list[int] = []
    excerpt: str = ""


class Totals(Struct):
    format: str
    harness: str
    model: str = ""
    harness_version: str = ""
    tokens: Tokens = field(default_factory=Tokens)
    tokens_by_model: dict[str, Tokens] = {}
    # The counts cover only part of the run.
    tokens_partial: bool = False
    undivided_tokens: int | None = None
    reported_cost_usd: float | None = None
    # The harness priced another vendor's model at its own rates.
    cost_is_foreign: bool = False
    wall_seconds: float | None = None
    # None: the format cannot say.
    outcome: Outcome | None = None
    tool_calls: int | None = 0
    # Counts that only this format has.
    extra: dict[str, float] = {}
    notes: list[str] = []
    # The agent's folder.
    root: str = ""
