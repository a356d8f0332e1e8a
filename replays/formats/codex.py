"""The output of `codex exec --json`."""

import re
from collections.abc import Iterable
from typing import Any

from replays.formats.reader import Reader
from replays.formats.steps import FileChange, Step, Tokens
from replays.formats.streams import drop_pieces
from replays.formats.tools import call_step, todos_of
from replays.formats.values import Event, count_of, exit_code_of, first_text, object_of, objects_of, text_of

# An update restates the output so far, which can stop in the middle of a key. Only a to-do list's is news.
PIECE = re.compile(rb'"type":\s*"item\.updated"(?!.{0,300}"todo_list")')
COUNTED = ("command_execution", "file_change", "mcp_tool_call", "web_search")


class CodexReader(Reader):
    format = "codex"
    harness = "Codex"

    def begin(self) -> None:
        self.thread = 0
        self.last_todos: Any = None

    @classmethod
    def recognises(cls, event: Any) -> bool:
        return event.get("type") in ("thread.started", "turn.started", "item.started", "item.completed")

    @classmethod
    def settle(cls, lines: Iterable[bytes]) -> Iterable[bytes]:
        return drop_pieces(lines, PIECE, ("_elapsed_s",))

    def read(self, event: Event) -> bool:
        match event["type"]:
            case "item.started" | "item.updated" | "item.completed" if "item" in event:
                return self._item(event["item"], is_done=event["type"] == "item.completed")
            case "thread.started":
                # A resumed run numbers its items from the start again.
                self.thread += 1
            case "turn.started":
                self.totals.outcome = "incomplete"
            case "turn.completed":
                usage = object_of(event.get("usage"))
                keys = "input_tokens", "cached_input_tokens", "output_tokens"
                self.totals.tokens += Tokens.from_prompt(*(count_of(usage.get(key)) for key in keys))
                self.end("success")
            case "turn.failed":
                self.end("failed", object_of(event.get("error")).get("message"))
            case "error":
                self.notice(first_text(event, "message"), event.get("message"))
            case other:
                return bool(other == "item.updated")
        return True

    def _item(self, item: Event, *, is_done: bool) -> bool:
        match item["type"]:
            case "agent_message" | "reasoning":
                if is_done:
                    self.say("reasoning" if item["type"] == "reasoning" else "message", item["text"])
            case "error":
                self.notice(first_text(item, "message"), item.get("message"))
            case "todo_list":
                if item["items"] != self.last_todos:
                    self.last_todos = item["items"]
                    step = call_step("todo_list", {"items": item["items"]})
                    step.todos, step.output = todos_of(item["items"]), ""
                    self.add(step)
            case kind if kind in COUNTED or kind == "collab_tool_call":
                call_id = f"{self.thread} {text_of(item['id'])}"
                step = self.waiting.get(call_id) or self.start_call(call_id, _call(item), counts=kind in COUNTED)
                if is_done:
                    self._answer(step, item)
            case _:
                return False
        return True

    def _answer(self, step: Step, item: Event) -> None:
        step.title = step.title or first_text(item, "query")
        output = item.get("aggregated_output") or object_of(item.get("result")).get("content") or item.get("error")
        failed = item.get("status") in ("failed", "declined")
        self.answer(step, output, failed=failed, exit_code=exit_code_of(item.get("exit_code")))


def _call(item: Event) -> Step:
    if item["type"] == "mcp_tool_call":
        return call_step(f"{item.get('server')}.{item.get('tool')}", item.get("arguments"))
    step = call_step(item["type"], {key: item[key] for key in ("command", "query", "changes", "prompt") if key in item})
    # The log names each file and never shows what was written to it.
    step.changes = [
        FileChange(first_text(change, "path"), "delete" if change.get("kind") == "delete" else "write")
        for change in objects_of(item.get("changes"))
    ]
    return step
