"""What the readers of all formats share: numbering steps, pairing calls with results, time and files."""

import base64
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, ClassVar, Protocol

from replays.formats import shell
from replays.formats.steps import Kind, LogError, Outcome, Step, Tokens, Totals
from replays.formats.values import (
    Event,
    first_text,
    from_iso,
    from_milliseconds,
    headline,
    json_text,
    number_of,
    object_of,
    parse_json,
    text_of,
)
from replays.formats.workspace import MAX_PATH, Workspace, normal, relative_to, shorten

MAX_STEPS = 200_000
# Beyond this much, the oldest call stops waiting for its result, which then becomes a step of its own.
MOST_WAITING_BYTES = 16 * 1024 * 1024
MOST_LINES_OF_A_STEP = 50
WORKSPACE_PATH = re.compile(r"""(?<![\w./-])(?:/[^\s/"'\\:]{1,200}){0,30}?/workspace(?![\w.-])""")
ANSI_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[()][0-9A-Z]|[=>@-Z])?")
SideFiles = Callable[[str], bytes | None]


class Sink(Protocol):
    """Where a reader puts what it finds."""

    def add_lines(self, lines: list[bytes]) -> None:
        """The redacted log, in order."""

    def add_step(self, step: Step, root: str) -> None:
        """Called when a step is complete, which is not always in the order of their numbers."""

    def add_image(self, data: bytes) -> str | None:
        """Returns the image's name, or None for data that is not an image."""


class Reader:
    format: ClassVar[str]
    harness: ClassVar[str]
    # Of several logs of one run, the lowest says most.
    rank: ClassVar[int] = 0
    # The log is one JSON value or plain text, where most have an event on each line.
    is_document: ClassVar[bool] = False
    # What the outcome is until an event says otherwise.
    default_outcome: ClassVar[Outcome | None] = "incomplete"
    # A `cd` in one command holds for the next.
    shell_keeps_folder: ClassVar[bool] = False

    @classmethod
    def recognises(cls, event: Any) -> bool:
        """Whether an event near the start (or the start of a document) shows this format."""
        raise NotImplementedError

    @classmethod
    def settle(cls, lines: Iterable[bytes]) -> Iterable[bytes]:
        """The lines without streamed pieces: see `streams`."""
        return lines

    def begin(self) -> None:
        """Called before the first event."""

    def read(self, event: Any) -> bool:
        """Returns False for an event that the format does not know, which is then shown raw."""
        raise NotImplementedError

    def conclude(self) -> None:
        """Called after the last event."""

    def __init__(self, sink: Sink, workspace: Workspace, side_files: SideFiles) -> None:
        self.sink, self.workspace, self.side_files = sink, workspace, side_files
        self.totals = Totals(self.format, self.harness, outcome=self.default_outcome)
        self.line_number = self.step_count = self.unreadable_lines = self.last_unreadable_line = 0
        self.now: float | None = None
        self.started_at: float | None = None
        self.has_elapsed_times = False
        self.parent: int | None = None
        self.unplaced_usage: Tokens | None = None
        self.waiting: dict[str, Step] = {}
        self.waiting_ids: dict[int, str] = {}
        self.waiting_size = 0
        self.closed: list[Step] = []
        self.call_numbers: dict[str, int] = {}
        self.counted_calls: set[str] = set()
        self.delegations: set[int] = set()
        self.parents: set[int | None] = set()
        self.shell_folder: str | None = "."
        self.side_images: dict[str, str | None] = {}
        self.recorded_ending: tuple[Outcome, str] | None = None
        self.begin()

    def feed(self, line: bytes) -> None:
        self.line_number += 1
        if not line.strip():
            return
        try:
            event = parse_json(line)
        except ValueError:
            self.unreadable_lines += 1
            self.last_unreadable_line = self.line_number
            self.add(Step("unknown", title="Unreadable line", output=line.decode(errors="replace")))
        else:
            if isinstance(event, dict):
                self._keep_time(event)
            if not self.read_recorders(event):
                self.attempt(self.read, event, line)
            # It can be tens of megabytes, and the sink is about to need as much.
            del event
        self._hand_over()

    def read_recorders(self, event: Any) -> bool:
        """A recorder's own events, in any format: output that was not JSON, and an ending that was not clean."""
        match event:
            case {"type": "_raw", "raw": str(text)}:
                self.notice(text.strip() or "Empty output", text)
            case {"type": "_end", "outcome": "aborted" | "failed"}:
                self.recorded_ending = event["outcome"], text_of(event.get("reason"))
            case _:
                return False
        return True

    def attempt(self, read: Callable[[Any], bool], event: Any, line: bytes = b"") -> None:
        """An event that `read` does not know, or whose shape it does not expect, is shown raw."""
        with suppress(AttributeError, LookupError, RecursionError, StopIteration, TypeError, ValueError):
            if read(event):
                return
        names = [first_text(object_of(event), key) for key in ("type", "subtype", "event", "role")]
        raw = line.decode(errors="replace") or json_text(event)
        step = Step("unknown", title=" · ".join(filter(None, names)) or "Unknown event", output=raw)
        self.add(step, None if line else event)

    def finish(self) -> Totals:
        self.parent = None
        self.conclude()
        for step in list(self.waiting.values()):
            self._close(step)
        # Last, so that nothing the agent wrote can outrank it.
        if self.recorded_ending:
            self.end(*self.recorded_ending)
        self._hand_over()
        totals = self.totals
        if totals.wall_seconds is None:
            totals.wall_seconds = self.now
        if self.delegations - self.parents and self.totals.tool_calls:
            totals.notes.append("The log does not show what its sub-agents did, nor the files that they wrote.")
        if self.workspace.is_overwhelmed:
            totals.notes.append("The log changes its files too often to follow to the end, so later ones are partial.")
        if self.unreadable_lines == 1 and self.last_unreadable_line == self.line_number:
            totals.notes.append("The log's last line is cut off. The replay goes as far as the log does.")
        elif self.unreadable_lines:
            count = "One line is" if self.unreadable_lines == 1 else f"{self.unreadable_lines:,} lines are"
            totals.notes.append(f"{count} not valid JSON, and shown as written.")
        return totals

    def _keep_time(self, event: Event) -> None:
        if (elapsed := number_of(event.get("_elapsed_s"))) is not None:
            self.now = max(elapsed, self.now or 0) if self.has_elapsed_times else elapsed
            self.has_elapsed_times = True
        elif not self.has_elapsed_times:
            self.clock(
                from_iso(event.get("timestamp") or event.get("ts")) or from_milliseconds(event.get("timestamp_ms"))
            )

    def clock(self, moment: float | None) -> None:
        """Move on to a time given in seconds since the epoch."""
        if moment is not None:
            self.started_at = moment if self.started_at is None else self.started_at
            self.now = max(round(moment - self.started_at, 3), self.now or 0)

    def use(self, usage: Tokens) -> None:
        """Count one model call. The next step carries it."""
        self.totals.tokens += usage
        self.unplaced_usage = (self.unplaced_usage or Tokens()) + usage

    def tally(self, name: str, amount: int = 1) -> None:
        self.totals.extra[name] = self.totals.extra.get(name, 0) + amount

    def set_root(self, folder: Any) -> None:
        if isinstance(folder, str) and 1 < len(folder) <= MAX_PATH and not self.totals.root:
            self.totals.root = normal(folder)

    def say(self, kind: Kind, content: Any, title: str = "", excerpt: Any = None) -> None:
        """`content` is text, or a list of texts and images."""
        step = Step(kind, title=title)
        step.text = self.content(content, step)
        if step.text.strip() or step.images:
            self.add(step, excerpt)

    def notice(self, title: str, detail: Any = None, *, failed: bool = False) -> None:
        self.add(Step("notice", title=title, output=text_of(detail) or None, failed=failed))

    def end(self, outcome: Outcome, detail: Any = None) -> None:
        self.totals.outcome = outcome
        titles = {"success": "Finished", "failed": "Ended in an error", "aborted": "Aborted", "incomplete": "Stopped"}
        self.notice(titles[outcome], detail, failed=outcome != "success")

    def add(self, step: Step, excerpt: Any = None) -> None:
        self._number(step, excerpt)
        self._close(step)

    def start_call(self, call_id: Any, step: Step, excerpt: Any = None, *, counts: bool = True) -> Step:
        """A call that the log announces twice is one step. One without an id is never taken for another."""
        call_id = text_of(call_id) or f"line {self.line_number} step {self.step_count}"
        if counts and call_id not in self.counted_calls:
            self.counted_calls.add(call_id)
            self.totals.tool_calls = (self.totals.tool_calls or 0) + 1
        if call_id in self.waiting:
            return self.waiting[call_id]
        self._number(step, excerpt)
        self.call_numbers[call_id] = step.number
        self.waiting[call_id] = step
        self.waiting_ids[step.number] = call_id
        self.waiting_size += len(step.arguments)
        while self.waiting_size > MOST_WAITING_BYTES and len(self.waiting) > 1:
            self._close(next(iter(self.waiting.values())))
        return step

    def call_for(self, call_id: Any) -> Step:
        """The step that a result belongs to. Fill it in, then pass it to `answer`."""
        return self.waiting.get(text_of(call_id)) or Step("call", tool="Result", title="Its call is not in the log")

    def answer(self, step: Step, output: Any, *, failed: bool = False, exit_code: int | None = None) -> None:
        if not step.number:
            self._number(step)
        step.output = self.content(output, step)
        step.exit_code, step.failed = exit_code, failed or bool(exit_code)
        if step.lines and step.lines[-1] != self.line_number:
            self.note_line(step)
            if step.seconds is not None and self.now is not None:
                step.duration = round(self.now - step.seconds, 3)
        self._close(step)

    def note_line(self, step: Step) -> None:
        step.lines = [*step.lines[: MOST_LINES_OF_A_STEP - 1], self.line_number]

    def content(self, content: Any, step: Step) -> str:
        """The text of a string or of a list of parts. Its images go to the step."""
        if not isinstance(content, list):
            return text_of(content)
        texts = []
        for part in content:
            fields = object_of(part)
            if isinstance(fields.get("text"), str):
                texts.append(fields["text"])
            elif fields.get("type") in ("image", "image_url"):
                source = object_of(fields.get("source") or fields.get("image_url") or fields.get("imageUrl")) or fields
                self.attach_image(step, first_text(source, "url", "path"), first_text(source, "data"))
            else:
                texts.append(first_text(fields, "tool_name") or text_of(part))
        return "\n".join(texts)

    def attach_image(self, step: Step, place: str, encoded: str = "") -> None:
        if name := self.keep_image(place, encoded):
            step.images.append(name)

    def keep_image(self, place: str, encoded: str = "") -> str | None:
        """From base64, a data URL or a file beside the log. Nothing is ever fetched."""
        if place.startswith("data:"):
            encoded = place.partition(",")[2]
        if not encoded and place in self.side_images:
            return self.side_images[place]
        try:
            data = base64.b64decode(encoded) if encoded else self.side_files(place)
        except ValueError:
            return None
        name = self.sink.add_image(data) if data else None
        if not encoded:
            self.side_images[place] = name
        return name

    def _number(self, step: Step, excerpt: Any = None) -> None:
        if self.step_count >= MAX_STEPS:
            raise LogError(f"The log has more than {MAX_STEPS:,} steps, which is the limit.")
        step.excerpt = "" if excerpt is None else json_text(excerpt)
        step.lines = [] if step.excerpt else [self.line_number]
        self.step_count += 1
        step.number, step.seconds, step.parent = self.step_count, self.now, self.parent
        step.usage, self.unplaced_usage = self.unplaced_usage, None

    def _close(self, step: Step) -> None:
        if step.number in self.waiting_ids:
            del self.waiting[self.waiting_ids.pop(step.number)]
            self.waiting_size -= len(step.arguments)
        self.closed.append(step)

    def _hand_over(self) -> None:
        """Kept apart from reading, so that a fault of the sink is never taken for a strange event."""
        for step in self.closed:
            self._complete(step)
        self.closed.clear()

    def _complete(self, step: Step) -> None:
        if not self.totals.root and step.kind == "call":
            self.set_root(_workspace_in(step))
        root = self.totals.root
        self.parents.add(step.parent)
        if step.action == "delegate" and not step.failed:
            self.delegations.add(step.number)
        if step.command:
            self._follow_shell(step)
        step.path = relative_to(root, step.path[:MAX_PATH]) if step.path else ""
        for change in step.changes:
            change.path = relative_to(root, change.path[:MAX_PATH])
        if took_effect(step):
            step.changes = [done for change in step.changes for done in self.workspace.apply(change)]
        step.work = "failure" if step.failed else step.work
        step.title = headline(ANSI_ESCAPE.sub("", shorten(root, _title(step)[:1500])))
        self.sink.add_step(step, root)

    def _follow_shell(self, step: Step) -> None:
        commands = shell.parse(step.command)
        step.work = shell.kind_of_work(step.command, commands)
        keeps_folder = self.shell_keeps_folder and step.parent is None
        start = step.path or (self.shell_folder if keeps_folder else ".")
        step.path = ""
        changes, end = shell.effects(commands, start)
        # A failed script stopped somewhere, and the log does not say where.
        if step.failed and (step.exit_code is None or "no such file" in (step.output or "")[:4000].lower()):
            return
        if keeps_folder:
            is_left = end is not None and relative_to(self.totals.root, end).startswith(("/", ".."))
            self.shell_folder = "." if is_left else start if step.failed else end
        for change in changes:
            change.uncertain = step.failed
        step.changes = changes if step.output is not None else []


def took_effect(step: Step) -> bool:
    """Whether the step's changes reached the files. Those of a failed or unanswered call are only what it tried."""
    return step.output is not None and (not step.failed or bool(step.command))


def _workspace_in(step: Step) -> str | None:
    """For a log that does not name its folder: benchmarks call it "workspace"."""
    for path in (step.path, *(change.path for change in step.changes)):
        if path.startswith("/") and "/workspace/" in path:
            return path.partition("/workspace/")[0] + "/workspace"
    text = f"{step.command[:1000]}\n{step.text[:1000]}\n{(step.output or '')[:1000]}"
    found = WORKSPACE_PATH.search(text) if "/workspace" in text else None
    return found[0] if found else None


def _title(step: Step) -> str:
    if step.todos:
        active = next((todo.text for todo in step.todos if todo.status == "active"), "")
        done = f"{sum(todo.status == 'done' for todo in step.todos)} of {len(step.todos)} done"
        return f"{done} · {active}" if active else done
    if step.changes and not step.command:
        return ", ".join(dict.fromkeys(change.path for change in step.changes))
    if step.kind != "call":
        return step.title or re.sub(r"(?m)^[#>\s]+|\*\*|`", "", step.text[:1500]) or "Image"
    return (
        step.title
        or step.command
        or step.path
        or step.text
        or step.arguments[:1500].decode(errors="ignore").removeprefix("{}")
    )
