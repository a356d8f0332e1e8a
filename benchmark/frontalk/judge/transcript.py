"""One episode's exchanges: as the model is shown them, and as a log for the replay viewer."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import msgspec

from benchmark.frontalk.judge.actions import Action
from benchmark.frontalk.report import RULES_VERSION
from benchmark.llm.budget import Usage
from benchmark.llm.client import Model, Reply
from benchmark.llm.faults import ContextOverflow
from benchmark.llm.messages import Message, Part, image_part, text_part

LOG_FILE = "episode.json"
# How many of the newest images, and of the newest element lists and exchanges, are sent. Each overflow moves on one.
WINDOWS = ((6, 99, 99), (3, 3, 99), (1, 1, 99), (1, 1, 4), (1, 1, 1))


def _now() -> str:
    return datetime.now(UTC).isoformat()


@dataclass
class Shown:
    """What the model is given before one of its replies."""

    text: str
    elements: str = ""
    # A name in `Transcript.images`.
    image: str = ""
    is_refusal: bool = False

    @property
    def words(self) -> str:
        return f"{self.text}\n\n{self.elements}".strip()


@dataclass
class Exchange:
    reply: Reply
    action: Action | None = None
    # The element acted on: "image", "box" and "label".
    mark: dict[str, Any] | None = None
    result: Shown | None = None
    time: str = field(default_factory=_now)


class Transcript:
    def __init__(self, system: str, opening: list[Part], first: Shown) -> None:
        self.system = system
        # Always sent, images and all.
        self.opening = opening
        self.first = first
        self.exchanges: list[Exchange] = []
        self.images: dict[str, bytes] = {}
        self._started = _now()
        self._window = 0

    @property
    def latest(self) -> Shown:
        return next((each.result for each in reversed(self.exchanges) if each.result), self.first)

    @property
    def usage(self) -> Usage:
        return sum((each.reply.usage for each in self.exchanges), Usage())

    async def ask(self, model: Model, max_tokens: int, **parameters: Any) -> Exchange:
        while True:
            try:
                reply = await model.complete(self._messages(*WINDOWS[self._window]), max_tokens, **parameters)
            except ContextOverflow:
                if self._window + 1 == len(WINDOWS):
                    raise
                self._window += 1
            else:
                self.exchanges.append(Exchange(reply))
                return self.exchanges[-1]

    def files(self, model: str) -> dict[str, bytes]:
        """The log, in ATIF, and then its images."""
        steps: list[dict[str, Any]] = [
            {"source": "system", "message": self.system, "timestamp": self._started},
            {"source": "user", "message": [*map(_logged_part, self.opening), *_logged(self.first)]},
            *(step for number, each in enumerate(self.exchanges) for step in _logged_exchange(each, f"call_{number}")),
        ]
        log = {
            "schema_version": "ATIF-v1.6",
            "session_id": self._started,
            "agent": {"name": "Anchorboard judge", "version": RULES_VERSION, "model_name": model},
            "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
            "extra": {"anchorboard": {"outcome": "success", **self._totals()}},
        }
        return {LOG_FILE: msgspec.json.encode(log), **self.images}

    def _totals(self) -> dict[str, float]:
        seconds = (datetime.now(UTC) - datetime.fromisoformat(self._started)).total_seconds()
        return {"wall_seconds": seconds, "tool_calls": sum(bool(each.action) for each in self.exchanges)}

    def _messages(self, images: int, lists: int, exchanges: int) -> list[Message]:
        kept = [(each.reply.text, each.result) for each in self.exchanges[-exchanges:] if each.result]
        shown = [self.first, *(result for _, result in kept)]
        with_image = [id(each) for each in shown if each.image][-images:]
        with_list = [id(each) for each in shown if each.elements][-lists:]

        def parts(each: Shown) -> list[Part]:
            text = text_part(each.words if id(each) in with_list else each.text)
            return [text, image_part(self.images[each.image])] if id(each) in with_image else [text]

        messages: list[Message] = [
            {"role": "system", "content": self.system},
            {"role": "user", "content": [*self.opening, *parts(self.first)]},
        ]
        for reply, result in kept:
            messages += [{"role": "assistant", "content": reply}, {"role": "user", "content": parts(result)}]
        return messages


def _logged_image(path: str, media_type: str = "image/jpeg") -> Part:
    return {"type": "image", "source": {"media_type": media_type, "path": path}}


def _logged_part(part: Part) -> Part:
    if "text" in part:
        return part
    url = part["image_url"]["url"]
    return _logged_image(url, url[len("data:") : url.index(";")])


def _logged(shown: Shown) -> list[Part]:
    return [text_part(shown.words), *([_logged_image(shown.image)] if shown.image else [])]


def _logged_exchange(exchange: Exchange, call_id: str) -> list[dict[str, Any]]:
    action, result, usage = exchange.action, exchange.result, exchange.reply.usage
    metrics = {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "cached_tokens": usage.cache_read_tokens,
        "cost_usd": usage.cost_usd,
    }
    step = {"source": "agent", "timestamp": exchange.time, "message": exchange.reply.text, "metrics": metrics}
    if action is None:
        return [step, *([{"source": "user", "message": _logged(result)}] if result else [])]
    content = _logged(result) if result else f"{(action.verdict or '').title()}. {action.reason}".strip(". ")
    return [
        step
        | {
            "message": action.thought,
            "tool_calls": [{"tool_call_id": call_id, "function_name": action.action, "arguments": action.arguments()}],
            "observation": {"results": [{"source_call_id": call_id, "content": content}]},
            "extra": {"anchorboard": {"mark": exchange.mark, "failed": bool(result and result.is_refusal)}},
        }
    ]
