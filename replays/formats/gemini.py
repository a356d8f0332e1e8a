"""Gemini CLI's stream-json output."""

import re
from collections.abc import Iterable
from typing import Any

from replays.formats.reader import Reader
from replays.formats.steps import Tokens
from replays.formats.streams import join_pieces
from replays.formats.tools import call_step, exit_code_in
from replays.formats.values import Event, count_of, first_text, from_milliseconds, object_of, text_of

MAY_BE_PIECE = re.compile(rb'"delta"')
OVERTAKES = re.compile(rb'"type":\s*"error"')
EXIT_CODE = re.compile(r"(?m)^Exit Code: (\d{1,4})$")


def _piece(event: Event) -> tuple[str, Event] | None:
    return (text_of(event.get("role")), event) if event.get("type") == "message" and event.get("delta") else None


def _tokens(stats: Event) -> Tokens:
    prompt, cached, output = (count_of(stats.get(key)) for key in ("input_tokens", "cached", "output_tokens"))
    if cached is None and prompt is not None and (fresh := count_of(stats.get("input"))) is not None:
        cached = max(prompt - fresh, 0)
    return Tokens.from_prompt(prompt, cached, output)


class GeminiReader(Reader):
    format = "gemini"
    harness = "Gemini CLI"

    @classmethod
    def recognises(cls, event: Any) -> bool:
        return (event.get("type") == "init" and "model" in event) or (
            event.get("type") == "tool_use" and "tool_id" in event
        )

    @classmethod
    def settle(cls, lines: Iterable[bytes]) -> Iterable[bytes]:
        return join_pieces(lines, MAY_BE_PIECE, _piece, "content", OVERTAKES)

    def read(self, event: Event) -> bool:
        match event["type"]:
            case "init":
                self.totals.model = self.totals.model or first_text(event, "model")
            case "message":
                self.say("prompt" if event["role"] == "user" else "message", event["content"])
            case "tool_use":
                self.start_call(event["tool_id"], call_step(text_of(event["tool_name"]), event.get("parameters")))
            case "tool_result":
                step = self.call_for(event["tool_id"])
                output = first_text(event, "output") or first_text(object_of(event.get("error")), "message")
                exit_code = exit_code_in(output, EXIT_CODE) if step.command else None
                self.answer(step, output, failed=event.get("status") == "error", exit_code=exit_code)
            case "error":
                self.notice(first_text(event, "message"), event.get("message"), failed=event.get("severity") == "error")
            case "result":
                stats = object_of(event.get("stats"))
                self.totals.tokens = _tokens(stats)
                by_model = object_of(stats.get("models"))
                self.totals.tokens_by_model = {model: _tokens(object_of(used)) for model, used in by_model.items()}
                self.totals.wall_seconds = from_milliseconds(stats.get("duration_ms"))
                self.end("success" if event["status"] == "success" else "failed", event.get("error"))
            case _:
                return False
        return True
