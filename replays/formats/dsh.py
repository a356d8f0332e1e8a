"""DeepSeek's dsh: its session file, and the digest of calls that VISTA keeps beside it."""

import re
from collections.abc import Iterable
from typing import Any

from replays.formats.reader import Reader
from replays.formats.steps import Outcome, Tokens
from replays.formats.streams import drop_pieces
from replays.formats.tools import call_step, exit_code_in
from replays.formats.values import Event, count_of, first_text, from_milliseconds, object_of, objects_of, text_of

PIECE = re.compile(rb'"type":\s*"(?:assistant/chunk|[a-z-]+-chunks)"')
EXIT_CODE = re.compile(r"\[exit code: (\d{1,4})\]\s*\Z")
BOOKKEEPING = re.compile(
    r"(?:turn|step|request|approval|permission|sandbox|session|agent|goal|todo|llm|web)/|assistant/chunk|[a-z-]+-chunks"
)
ENDINGS: dict[str, Outcome] = {"completed": "success", "aborted": "aborted", "interrupted": "aborted"}


class DshReader(Reader):
    format = "dsh"
    harness = "dsh"

    @classmethod
    def recognises(cls, event: Any) -> bool:
        return event.get("type") == "session" and "createdAt" in event

    @classmethod
    def settle(cls, lines: Iterable[bytes]) -> Iterable[bytes]:
        return drop_pieces(lines, PIECE, ("time", "time0"))

    def read(self, event: Event) -> bool:
        self.clock(from_milliseconds(event.get("time") or event.get("time0") or event.get("createdAt")))
        data = object_of(event.get("data"))
        match event["type"]:
            case "session":
                self.set_root(event.get("cwd"))
            case "request/context":
                self.totals.model = self.totals.model or first_text(data, "model")
            case "user/message":
                self.say("prompt" if data["source"]["kind"] == "user" else "notice", data["content"])
            case "assistant/message":
                self._reply(data)
            case "tool/call":
                self.start_call(data["callId"], call_step(text_of(data["name"]), data.get("arguments")))
            case "tool/result":
                self._answer(data["message"])
            case "llm/retry":
                self.notice(f"Retrying the model call: {first_text(object_of(data.get('failure')), 'message')}")
            case "approval/asked":
                self.notice("Asked for approval", data.get("reason"))
            case "turn/start":
                self.totals.outcome = "incomplete"
            case "turn/end":
                self.end(ENDINGS.get(data["reason"]["kind"], "failed"), data["reason"].get("error"))
            case other:
                return bool(BOOKKEEPING.match(other))
        return True

    def _reply(self, data: Event) -> None:
        usage = object_of(data.get("usage"))
        self.use(Tokens.from_keys(usage, "inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"))
        for block in objects_of(data["message"]["content"]):
            if block.get("type") in ("text", "reasoning"):
                self.say("message" if block["type"] == "text" else "reasoning", block.get("text"))

    def _answer(self, message: Event) -> None:
        step, block = self.call_for(message["source"]["callId"]), message["content"][0]
        output = self.content(block.get("content"), step)
        # `isError` stays false when a command exits with an error.
        exit_code = exit_code_in(output, EXIT_CODE) if step.command else None
        self.answer(step, output, failed=bool(block.get("isError")), exit_code=exit_code)


class DshDigestReader(Reader):
    format = "dsh-content-log"
    harness = "dsh"
    rank = 1
    default_outcome = None

    @classmethod
    def recognises(cls, event: Any) -> bool:
        return "seq" in event and "op" in event and "tool" in event and "type" not in event

    def read(self, event: Event) -> bool:
        keys = ["command", "query", "old_string", "new_string", *(["content"] if event["op"] == "write" else [])]
        arguments = {key: event[key] for key in keys if key in event}
        if event.get("file"):
            arguments["file_path"] = event["file"]
        step = self.start_call(
            count_of(event.get("seq")), call_step(text_of(event["tool"]), event.get("input") or arguments)
        )
        output = first_text(event, "output", *(["content"] if event["op"] == "read" else []))
        self.answer(step, output, exit_code=exit_code_in(output, EXIT_CODE) if step.command else None)
        return True

    def conclude(self) -> None:
        self.totals.notes.append(
            "This is a digest of the calls. It has no replies, tokens or ending, and marks no failed edit."
        )
