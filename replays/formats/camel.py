"""CAMEL as VISTA runs it: one agent's trace, and a workforce's summary."""

import re
from typing import Any, NamedTuple

from replays.formats.reader import Reader
from replays.formats.steps import Step, Tokens
from replays.formats.tools import call_step
from replays.formats.values import Event, count_of, first_text, number_of, object_of, objects_of, text_of

REFUSAL = re.compile(r"Error\b|No replacement performed|Tool execution failed")
WORKFORCE_HEADING = "=== Task Hierarchy ==="
TASK_START = re.compile(r"^[ |]{0,200}[|`]-- \[([\w.-]+)\] ", re.M)
TASK_END = re.compile(
    r" \[(?P<status>[a-z]+)\](?: \(completed in (?P<seconds>\d{1,9}(?:\.\d+)?) seconds(?: total)?\))?"
    r"(?: \[(?:total )?tokens: (?P<tokens>\d{1,12})\])?(?: \(dependencies: (?P<needs>[^()]*)\))?\s*\Z"
)


class ModelCall(NamedTuple):
    ended: float | None
    message_count: int | None
    usage: Tokens
    line_number: int


class CamelReader(Reader):
    """Tool calls come all at once at the end. The growth of the conversation says which model call made which."""

    format = "camel-single"
    harness = "CAMEL"

    def begin(self) -> None:
        self.model_calls: list[ModelCall] = []
        self.totals.tool_calls = None
        self.totals.extra = {"model_calls": 0}

    @classmethod
    def recognises(cls, event: Any) -> bool:
        return event.get("event") in ("start", "model_call", "agent_step")

    def read(self, event: Event) -> bool:
        self.clock(number_of(event.get("time") or event.get("ended_at") or event.get("started_at")))
        match event["event"]:
            case "start":
                self.totals.model = first_text(event, "model")
                self.say("prompt", event.get("system_message"), "System prompt")
                self.say("prompt", event.get("prompt"))
            case "model_call":
                usage = object_of(event.get("usage"))
                keys = "prompt_tokens", "cached_tokens", "completion_tokens"
                tokens = Tokens.from_prompt(*(count_of(usage.get(key)) for key in keys))
                self.model_calls.append(
                    ModelCall(self.now, count_of(event.get("message_count")), tokens, self.line_number)
                )
                self.tally("model_calls")
            case "agent_step":
                self._calls(objects_of(event["response"]["info"]["tool_calls"]))
                for message in objects_of(event["response"].get("msgs")):
                    self.say("message", message.get("content"), excerpt=message)
            case "error":
                self._model_calls_alone()
                self.totals.outcome = "failed"
                self.notice(first_text(event, "error") or "Error", event.get("traceback"), failed=True)
            case "finish":
                self._model_calls_alone()
                summary = event["summary"]["summary"]
                self.end("failed" if summary.get("is_error") else "success", summary.get("error"))
            case _:
                return False
        return True

    def _calls(self, calls: list[Event]) -> None:
        self.totals.tool_calls = self.totals.tool_calls or 0
        now, position = self.now, 0
        for this, following in zip(self.model_calls, [*self.model_calls[1:], None], strict=False):
            self.now = this.ended
            self.use(this.usage)
            made = len(calls) if following is None else (following.message_count or 0) - (this.message_count or 0) - 1
            for call in calls[position : position + max(made, 0)]:
                self.attempt(self._call, call)
                position += 1
        self.model_calls, self.now = [], now
        for call in calls[position:]:
            self.attempt(self._call, call)

    def _call(self, call: Event) -> bool:
        step = self.start_call(call.get("tool_call_id"), call_step(text_of(call["tool_name"]), call.get("args")), call)
        self.answer(step, call.get("result"), failed=bool(REFUSAL.match(first_text(call, "result"))))
        return True

    def _model_calls_alone(self) -> None:
        """The run ended before it logged its tool calls."""
        now = self.now
        for number, call in enumerate(self.model_calls, 1):
            self.now = call.ended
            self.use(call.usage)
            step = Step("notice", title=f"Model call {number}")
            self.add(step)
            step.lines = [call.line_number]
        self.model_calls, self.now = [], now

    def conclude(self) -> None:
        self._model_calls_alone()
        if self.totals.tool_calls is None:
            self.totals.notes.append("CAMEL logs its tool calls only at the end of a run, and this log lacks them.")


class WorkforceReader(Reader):
    format = "camel-workforce"
    harness = "CAMEL"
    is_document = True

    @classmethod
    def recognises(cls, event: Any) -> bool:
        return isinstance(event, str) and event.lstrip().startswith(WORKFORCE_HEADING)

    def read(self, event: str) -> bool:
        self.totals.tool_calls = None
        tree, _, workers = event.partition("=== Worker Information ===")
        _, *parts = TASK_START.split(tree)
        numbers: dict[str, int] = {}
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            self.parent = numbers.get(name.rpartition(".")[0])
            numbers[name] = self._task(name, text, is_root=not numbers).number
        self.parent = None
        failures = sum(map(int, re.findall(r"Tasks Failed: (\d{1,9})", workers)))
        self.totals.extra = {"subtasks": max(len(numbers) - 1, 0), "failed_attempts": failures}
        if workers.strip():
            title = f"Workers: {failures} failed attempt{'' if failures == 1 else 's'}"
            self.add(Step("notice", title=title, output=workers.strip()), workers)
        self.totals.notes.append(
            "A workforce logs only its task tree. The time is the sum of its subtasks, not measured wall time."
        )
        return bool(numbers)

    def _task(self, name: str, text: str, *, is_root: bool) -> Step:
        ending = TASK_END.search(text, max(len(text) - 2000, 0))
        facts = ending.groupdict() if ending else {}
        status, seconds, tokens = facts.get("status"), facts.get("seconds"), facts.get("tokens")
        brief = text[: ending.start()] if ending else text
        step = Step(
            "call", tool=f"Task {name}", action="delegate", work="delegate", text=brief.strip(), title=brief[:500]
        )
        step.failed, step.duration = status == "failed", float(seconds) if seconds else None
        if status:
            details = [
                status.capitalize(),
                tokens and f"{int(tokens):,} tokens",
                facts["needs"] and f"after {facts['needs']}",
            ]
            step.output = " · ".join(filter(None, details))
        if is_root:
            self.totals.wall_seconds = step.duration
            self.totals.undivided_tokens = int(tokens) if tokens else None
            self.totals.outcome = "success" if status == "completed" else "failed" if step.failed else "incomplete"
        self.add(step, f"[{name}] {text}")
        return step
