"""The GitHub Copilot CLI's JSON output."""

import re
from collections.abc import Iterable
from typing import Any

from replays.formats.reader import Reader
from replays.formats.steps import Tokens
from replays.formats.streams import drop_pieces
from replays.formats.tools import call_step, exit_code_in
from replays.formats.values import Event, count_of, first_text, from_milliseconds, number_of, object_of, text_of

PIECE = re.compile(rb'"type":\s*"(?:assistant\.\w+_delta|tool\.execution_partial_result)"')
EXIT_CODE = re.compile(r"with exit code (\d{1,4})>\s*\Z")
BOOKKEEPING = {"assistant.turn_start", "assistant.turn_end", "assistant.message_start", "assistant.idle"}


class CopilotReader(Reader):
    format = "copilot"
    harness = "Copilot"

    @classmethod
    def recognises(cls, event: Any) -> bool:
        return "data" in event and first_text(event, "type").startswith(("session.", "assistant.", "user.", "tool."))

    @classmethod
    def settle(cls, lines: Iterable[bytes]) -> Iterable[bytes]:
        return drop_pieces(lines, PIECE, ("timestamp", "ephemeral", "_elapsed_s"))

    def read(self, event: Event) -> bool:
        data = object_of(event.get("data"))
        self.totals.model = self.totals.model or first_text(data, "model")
        self.parent = self.call_numbers.get(text_of(data.get("parentToolCallId")))
        match event["type"]:
            case "user.message":
                self.say("prompt", data["content"])
            case "assistant.message":
                self.use(Tokens(output=count_of(data.get("outputTokens"))))
                self.say("message", data.get("content"))
            case "assistant.reasoning":
                self.say("reasoning", data.get("content"))
            case "tool.execution_start":
                self.start_call(data["toolCallId"], call_step(text_of(data["toolName"]), data.get("arguments")))
            case "tool.execution_complete":
                self._answer(data)
            case "system.notification":
                self.say("notice", re.sub(r"</?system_notification>", "", data["content"]).strip())
            case "session.error":
                self.notice(first_text(data, "message") or "Error", data, failed=True)
            case "abort":
                self.end("aborted", data.get("reason"))
            case "result":
                self._result(event)
            case other:
                return bool(event.get("ephemeral")) or other in BOOKKEEPING or other.startswith("session.")
        return True

    def _answer(self, data: Event) -> None:
        step = self.call_for(data["toolCallId"])
        output = first_text(object_of(data.get("result")), "content") or first_text(
            object_of(data.get("error")), "message"
        )
        # `success` stays true when a command exits with an error.
        exit_code = exit_code_in(output, EXIT_CODE) if step.command else None
        self.answer(step, output, failed=data.get("success") is False, exit_code=exit_code)

    def _result(self, event: Event) -> None:
        usage = object_of(event.get("usage"))
        self.totals.wall_seconds = from_milliseconds(usage.get("sessionDurationMs"))
        if (requests := number_of(usage.get("premiumRequests"))) is not None:
            self.totals.extra["premium_requests"] = int(requests) if requests.is_integer() else requests
        # An aborted run still exits with 0.
        if self.totals.outcome != "aborted":
            self.end("failed" if event.get("exitCode") else "success")
