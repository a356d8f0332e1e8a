"""Kimi CLI's stream-json output: chat messages, one on each line."""

import re
from typing import Any

from replays.formats.reader import Reader
from replays.formats.tools import call_step, exit_code_in
from replays.formats.values import Event, first_text, objects_of, parse_json, text_of

EXIT_CODE = re.compile(r"Command failed with exit code: (\d{1,4})\.\s*\Z")
# Results have no error flag, so a refusal shows only in its words.
REFUSAL = re.compile(
    r'old_string |Failed to |Error\b|ERROR\b|"[^"\n]+" (?:matches a sensitive|does not exist|is not |is an? )'
)


class KimiReader(Reader):
    format = "kimi"
    harness = "Kimi"

    @classmethod
    def recognises(cls, event: Any) -> bool:
        role = event.get("role")
        return role == "meta" or (role in ("assistant", "tool", "user", "system") and "type" not in event)

    def read(self, event: Event) -> bool:
        match event["role"], event.get("type"):
            case "assistant", _:
                self.say("reasoning", event.get("reasoning_content"))
                self.say("message", event.get("content"))
                for call in objects_of(event.get("tool_calls")):
                    function = call["function"]
                    self.start_call(call.get("id"), call_step(text_of(function["name"]), function.get("arguments")))
            case "tool", _:
                self._answer(event["tool_call_id"], event.get("content"))
            case "user" | "system", _:
                self.say("prompt", event["content"])
            case "meta", "turn.step.retrying":
                self.notice(f"Retrying the model call: {first_text(event, 'error_message')}")
            case "meta", "session.resume_hint":
                self.end("success")
            case _:
                return False
        return True

    def _answer(self, call_id: Any, content: Any) -> None:
        step = self.call_for(call_id)
        text = content if isinstance(content, str) else ""
        if step.tool == "ReadMediaFile" and text.startswith("[{"):
            content = parse_json(text)
        if step.command:
            self.answer(step, content, exit_code=exit_code_in(text, EXIT_CODE))
        else:
            self.answer(step, content, failed=bool(REFUSAL.match(text)))
