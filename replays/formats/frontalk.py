"""FronTalk's web agent: `interact_messages.json`, with `screenshotN.png` beside it."""

import re
from typing import Any

from replays.formats.reader import Reader
from replays.formats.steps import Step
from replays.formats.values import Event, json_text, objects_of

ACTION = re.compile(
    r"Action:\s*((Click|Type|Select|Scroll|Hover|Upload|GoBack|ViewRaw|Compare|ViewAnimation)\b.*)", re.S
)
REFUSAL = re.compile(r"The action you have chosen cannot be executed|Format ERROR")
LOOKING = ("Scroll", "Hover", "ViewRaw", "Compare", "ViewAnimation")


class FronTalkReader(Reader):
    """An action's result is the next observation, so each step shows the page that its action led to."""

    format = "frontalk"
    harness = "FronTalk web agent"
    is_document = True

    @classmethod
    def recognises(cls, event: Any) -> bool:
        messages = objects_of(event)
        # Chat messages with tool calls are Kimi's.
        return bool(messages) and "role" in messages[0] and not any("tool_calls" in message for message in messages)

    def begin(self) -> None:
        self.observations = 0
        self.action: Step | None = None
        self.last_message: Any = None
        self.totals.extra = {"assistant_messages": 0, "screenshots": 0}
        self.last_observation = self.last_elements = ""

    def read(self, event: list[Any]) -> bool:
        self.last_message = event[-1]
        for message in event:
            self.attempt(self._message, message)
        return True

    def _message(self, message: Event) -> bool:
        match message["role"]:
            case "system":
                self.say("prompt", message["content"], "System prompt", message)
            case "user":
                self._observation(message)
            case "assistant":
                self._reply(message)
            case _:
                return False
        return True

    def _observation(self, message: Event) -> None:
        self.observations += 1
        is_first = self.observations == 1
        step, self.action = self.action or Step("prompt" if is_first else "notice"), None
        parts = [part for part in objects_of(message["content"]) if "{b64_img}" not in str(part.get("image_url"))[:100]]
        text = self.content(parts or message["content"], step).replace(";\t", "\n")
        if not step.images:
            self.attach_image(step, f"screenshot{self.observations}.png")
        self.tally("screenshots", len(step.images))
        intro, _, elements = text.partition("### Textual representation")
        self.last_observation, self.last_elements = text, elements or self.last_elements
        if step.kind == "call":
            step.excerpt = f"[{step.excerpt},{json_text(message)}]"
            self.answer(step, (intro + elements).strip(), failed=bool(REFUSAL.match(text)))
        else:
            step.text, step.output, step.failed = intro.strip(), elements.strip() or None, bool(REFUSAL.match(text))
            step.title = "" if step.text else "The page"
            self.add(step, message)

    def _reply(self, message: Event) -> None:
        self.tally("assistant_messages")
        step = Step("call")
        text = self.content(message["content"], step)
        action = ACTION.search(text)
        is_closing = message is self.last_message and (not action or "step limit" in self.last_observation)
        if not action or is_closing:
            self.say("message", text, excerpt=message)
            self.totals.outcome = "success" if is_closing else self.totals.outcome
            return
        step.tool, step.title = action[2], self._describe(action[1].removeprefix(action[2]).strip())
        step.work = "inspect" if step.tool in LOOKING else "run"
        step.text = text[: action.start()].strip().removeprefix("Thought:").strip()
        step.arguments = json_text({"action": action[1].strip()}).encode()
        self.action = self.start_call(None, step, message)

    def _describe(self, target: str) -> str:
        """`[4]` becomes the element's text, as the last observation listed it."""
        number = re.match(r"\[?(\d+)\]?", target)
        listed = number and re.search(rf"(?m)^\[{number[1]}\]: (.+?);?$", self.last_elements)
        return f"[{number[1]}] {listed[1]}{target[number.end() :]}" if number and listed else target or "in history"
