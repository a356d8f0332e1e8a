"""Claude Code's stream-json output, also when it drives another vendor's model, and its saved sessions."""

import re
from collections.abc import Iterable
from html import unescape
from typing import Any

from replays.formats.reader import Reader
from replays.formats.steps import Tokens
from replays.formats.streams import drop_pieces
from replays.formats.tools import call_step
from replays.formats.values import (
    Event,
    first_text,
    from_milliseconds,
    number_of,
    object_of,
    text_of,
    text_or_none,
)

PIECE = re.compile(rb'"type":\s*"stream_event"')
ANTHROPIC_MODEL = re.compile(r"(?i)claude|opus|sonnet|haiku|fable")
PROMPT_KEYS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
MODEL_USAGE_KEYS = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens")
BOOKKEEPING = {"task_started", "task_progress", "task_updated", "status", "background_tasks_changed", "thinking_tokens"}


class ClaudeCodeReader(Reader):
    format = "claude-code"
    harness = "Claude Code"
    shell_keeps_folder = True

    def begin(self) -> None:
        self.counted_messages: set[str] = set()
        self.last_result: Event | None = None
        self.leg_seconds: list[float] = []
        self.totals.extra = {"subagent_tool_calls": 0, "server_tool_calls": 0, "result_events": 0}

    @classmethod
    def recognises(cls, event: Any) -> bool:
        if event.get("subtype") == "init":
            return "claude_code_version" in event or "tools" in event
        if event.get("type") == "result":
            return "total_cost_usd" in event
        return event.get("type") in ("assistant", "user") and ("parent_tool_use_id" in event or "parentUuid" in event)

    @classmethod
    def settle(cls, lines: Iterable[bytes]) -> Iterable[bytes]:
        return drop_pieces(lines, PIECE, ("_elapsed_s",))

    def read(self, event: Event) -> bool:
        self.parent = self.call_numbers.get(text_of(event.get("parent_tool_use_id")))
        self.set_root(event.get("cwd"))
        version = first_text(event, "claude_code_version", "version")
        self.totals.harness_version = self.totals.harness_version or version
        match event["type"]:
            case "assistant" | "user":
                return self._message(event, event["message"])
            case "system":
                return self._system(event)
            case "result":
                self._result(event)
            case "rate_limit_event":
                if event["rate_limit_info"].get("status") == "rejected":
                    self.notice("Rate limit reached", event["rate_limit_info"])
            case other:
                return other in ("stream_event", "tool_progress")
        return True

    def _system(self, event: Event) -> bool:
        match event["subtype"]:
            case "init":
                self.totals.model = self.totals.model or first_text(event, "model")
            case "api_retry":
                self.notice(f"Retrying the model call (attempt {event.get('attempt')})", event.get("error"))
            case "compact_boundary":
                self.notice("Context compacted", event.get("compact_metadata"))
            case "task_notification":
                # Every slow command gets one; it is news only if the command went on after its call returned.
                if text_of(event.get("tool_use_id")) not in self.waiting:
                    self.notice(unescape(first_text(event, "summary", "status")) or "A background task ended")
            case other:
                return other in BOOKKEEPING
        return True

    def _message(self, event: Event, message: Event) -> bool:
        is_reply = event["type"] == "assistant"
        if is_reply:
            self._count(message)
            self.totals.model = self.totals.model or first_text(message, "model")
        content = message["content"]
        is_known = True
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            match block["type"]:
                case "text" if is_reply:
                    self.say("message", block["text"])
                case "text" if event.get("isSynthetic") or event.get("isMeta") or event.get("isCompactSummary"):
                    self.say("notice", block["text"])
                case "text":
                    self.say("prompt", block["text"])
                case "image":
                    self.say("prompt", [block])
                case "thinking":
                    self.say("reasoning", block.get("thinking"))
                case "tool_use" | "server_tool_use":
                    self._call(block, is_subagents=bool(event.get("parent_tool_use_id")))
                case _ if "tool_use_id" in block:
                    self._answer(block, object_of(event.get("tool_use_result") or event.get("toolUseResult")))
                case other:
                    is_known &= other == "redacted_thinking"
        return is_known

    def _count(self, message: Event) -> None:
        """Each block of a reply repeats its usage, and the output count in it is an early snapshot."""
        message_id, usage = first_text(message, "id"), object_of(message.get("usage"))
        tokens = Tokens.from_keys(usage, *PROMPT_KEYS)
        # Other vendors' endpoints leave zeros here.
        if tokens.prompt and (not message_id or message_id not in self.counted_messages):
            self.counted_messages.add(message_id)
            self.use(tokens)

    def _call(self, block: Event, *, is_subagents: bool) -> None:
        is_servers = block["type"] == "server_tool_use"
        if text_of(block.get("id")) not in self.call_numbers:
            self.tally("server_tool_calls", is_servers)
            self.tally("subagent_tool_calls", is_subagents and not is_servers)
        self.start_call(block.get("id"), call_step(text_of(block["name"]), block.get("input")), counts=not is_servers)

    def _answer(self, block: Event, detail: Event) -> None:
        step = self.call_for(block["tool_use_id"])
        if step.changes and (original := text_or_none(detail.get("originalFile"))) is not None:
            step.changes[0].before = original
        content = block.get("content")
        exited = (
            re.match(r"Exit code (\d{1,4})\b", content) if block.get("is_error") and isinstance(content, str) else None
        )
        self.answer(step, content, failed=bool(block.get("is_error")), exit_code=int(exited[1]) if exited else None)

    def _result(self, event: Event) -> None:
        self.last_result = event
        self.tally("result_events")
        if (seconds := from_milliseconds(event.get("duration_ms"))) is not None:
            self.leg_seconds.append(seconds)
        if event.get("is_error") or text_of(event.get("subtype")).startswith("error"):
            self.end("failed", event.get("result") or event.get("errors") or event.get("subtype"))
        else:
            self.end("success")

    def conclude(self) -> None:
        totals, result = self.totals, self.last_result
        if not self.has_elapsed_times and self.leg_seconds:
            totals.wall_seconds = max(sum(self.leg_seconds), self.now or 0)
        if result is None:
            if totals.tokens.prompt:
                totals.tokens_partial = True
                totals.notes.append("With no closing event, input tokens are a lower bound and output is unknown.")
            return
        # The last result's modelUsage is the running total. Its `usage` leaves out sub-agents and earlier legs.
        totals.tokens_by_model = {
            model: Tokens.from_keys(object_of(usage), *MODEL_USAGE_KEYS)
            for model, usage in object_of(result.get("modelUsage")).items()
        }
        if totals.tokens_by_model:
            totals.tokens = sum(totals.tokens_by_model.values(), Tokens())
        elif usage := object_of(result.get("usage")):
            totals.tokens = Tokens.from_keys(usage, *PROMPT_KEYS, "output_tokens")
        totals.reported_cost_usd = number_of(result.get("total_cost_usd"))
        models = filter(None, [totals.model, *totals.tokens_by_model])
        totals.cost_is_foreign = not all(ANTHROPIC_MODEL.search(model) for model in models)
