"""cursor-agent's stream-json output."""

import re
from collections.abc import Iterable
from typing import Any

from replays.formats.reader import Reader
from replays.formats.steps import FileChange, Step, Tokens
from replays.formats.streams import join_pieces
from replays.formats.tools import call_step, todos_of
from replays.formats.values import (
    Event,
    exit_code_of,
    first_text,
    from_milliseconds,
    object_of,
    objects_of,
    text_of,
    text_or_none,
)

MAY_BE_PIECE = re.compile(rb'"(?:delta|assistant)"')
# Results and notices arrive whenever they are ready, also in the middle of a thought.
OVERTAKES = re.compile(rb'"result":\s*\{|"type":\s*"(?:system|connection|retry|interaction_query)"')


def _piece(event: Event) -> tuple[str, Event] | None:
    if event.get("type") == "thinking" and event.get("subtype") == "delta":
        return "thinking", event
    parts = objects_of(object_of(event.get("message")).get("content"))
    return ("reply", parts[0]) if event.get("type") == "assistant" and len(parts) == 1 else None


class CursorReader(Reader):
    format = "cursor"
    harness = "Cursor"
    shell_keeps_folder = True

    def begin(self) -> None:
        self.has_reconnected = False
        self.started: set[str] = set()
        self.completed: set[str] = set()

    @classmethod
    def recognises(cls, event: Any) -> bool:
        kind = event.get("type"), event.get("subtype")
        return kind in (("system", "init"), ("thinking", "delta"), ("tool_call", "started"), ("tool_call", "completed"))

    @classmethod
    def settle(cls, lines: Iterable[bytes]) -> Iterable[bytes]:
        return join_pieces(lines, MAY_BE_PIECE, _piece, "text", OVERTAKES)

    def read(self, event: Event) -> bool:
        match event["type"], event.get("subtype"):
            case "system", "init":
                self.totals.model = self.totals.model or first_text(event, "model")
                self.set_root(event.get("cwd"))
            case "system", "task_notification":
                self.notice(f"Background task {first_text(event, 'status')}: {first_text(event, 'title')}")
            case "user", _:
                self.say("prompt", event["message"]["content"])
            case "assistant", _:
                self.say("message", event["message"]["content"])
            case "thinking", _:
                self.say("reasoning", first_text(event, "text"))
            case "tool_call", "started" | "completed":
                self._call(event)
            case "connection", "reconnecting":
                self.has_reconnected = True
                self.notice("Connection lost, reconnecting")
            case "result", _:
                self._result(event)
            case other, _:
                return other in ("connection", "retry", "interaction_query")
        return True

    def _call(self, event: Event) -> None:
        key, call = next(
            item for item in event["tool_call"].items() if item[0].endswith("ToolCall") or item[0] == "function"
        )
        call_id = text_of(event.get("call_id"))
        name = first_text(call, "name") or key.removesuffix("ToolCall")
        step = self.waiting.get(call_id)
        step = step or self.start_call(call_id, call_step(name, call.get("args") or call.get("arguments")))
        if event["subtype"] == "started":
            self.started.add(call_id)
            return
        self.completed.add(call_id)
        result = object_of(call.get("result"))
        status = next((key for key, value in result.items() if isinstance(value, dict)), "success")
        detail = object_of(result.get(status))
        if status == "success":
            self._note_effects(step, detail)
        output = _output(step, status, detail)
        self.answer(step, output, failed=status != "success", exit_code=exit_code_of(detail.get("exitCode")))

    def _note_effects(self, step: Step, detail: Event) -> None:
        path = first_text(detail, "path") or step.path
        step.path = step.path if step.action == "shell" else path
        if (after := text_or_none(detail.get("afterFullFileContent"))) is not None:
            step.changes = [FileChange(path, "write", text_or_none(detail.get("beforeFullFileContent")), after)]
        elif step.action == "delete":
            step.changes = [FileChange(path, "delete", first_text(detail, "prevContent") or None)]
        elif step.action == "plan":
            # The call may hold only the items that changed.
            step.todos = todos_of(detail.get("todos")) or step.todos

    def _result(self, event: Event) -> None:
        usage = object_of(event.get("usage"))
        self.totals.tokens = Tokens.from_keys(
            usage, "inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"
        )
        if usage and self.has_reconnected:
            self.totals.tokens_partial = True
        if not self.has_elapsed_times:
            self.totals.wall_seconds = from_milliseconds(event.get("duration_ms"))
        if event.get("is_error"):
            self.end("failed", event.get("result"))
        else:
            self.end("success")

    def conclude(self) -> None:
        self.totals.extra = {"calls_started": len(self.started), "calls_completed": len(self.completed)}
        if self.totals.tokens_partial:
            self.totals.notes.append(
                "Cursor reconnected during this run, and its token counts cover only the last leg."
            )
        if self.totals.outcome == "incomplete":
            self.totals.notes.append(
                "The log has no closing event, so no token counts. Cursor can hang after finishing its work."
            )


def _output(step: Step, status: str, detail: Event) -> str:
    if step.action == "shell" and ("stdout" in detail or "interleavedOutput" in detail):
        return first_text(detail, "interleavedOutput") or first_text(detail, "stdout") + first_text(detail, "stderr")
    if status != "success":
        return first_text(detail, "modelVisibleError", "error", "errorMessage", "reason") or status
    if step.changes or step.todos:
        return first_text(detail, "message")
    if "dataBlobId" in detail or "contentBlobId" in detail:
        return "(Cursor does not log the content of this file.)"
    if isinstance(detail.get("files"), list):
        return "\n".join(map(text_of, detail["files"]))
    if "workspaceResults" in detail:
        return "\n".join(_matches(found) for found in detail["workspaceResults"].values())
    if "conversationSteps" in detail:
        replies = [object_of(item.get("assistantMessage")) for item in objects_of(detail["conversationSteps"])]
        return "\n\n".join(filter(None, (first_text(reply, "text") for reply in replies)))
    if "references" in detail:
        return "\n\n".join(first_text(reference, "chunk") for reference in objects_of(detail["references"]))
    return text_of(detail.get("content", detail.get("markdown", detail or None)))


def _matches(found: Event) -> str:
    if "content" not in found:
        return text_of(found)
    return "\n".join(
        f"{file.get('file')}:{match.get('lineNumber')}: {first_text(match, 'content')}"
        for file in objects_of(found["content"].get("matches"))
        for match in objects_of(file.get("matches"))
    )
