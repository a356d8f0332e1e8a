"""The events of Anchorboard's own coding agent."""

from typing import Any

from replays.formats.reader import Reader
from replays.formats.steps import Tokens
from replays.formats.tools import call_step
from replays.formats.values import Event, count_of, exit_code_of, first_text, number_of, object_of, text_of


class BuiltinReader(Reader):
    format = "builtin"
    harness = "Anchorboard agent"

    def begin(self) -> None:
        self.costs: list[float | None] = []

    @classmethod
    def recognises(cls, event: Any) -> bool:
        return event.get("type") in ("agent.start", "agent.reply", "agent.call")

    def read(self, event: Event) -> bool:
        match event["type"]:
            case "agent.start":
                self.totals.model = first_text(event, "model")
                self.totals.harness_version = first_text(event, "version")
                self.set_root(event.get("cwd"))
                self.say("prompt", event.get("system_prompt"), "System prompt")
                self.say("prompt", event.get("prompt"))
            case "agent.reply":
                tokens = object_of(event.get("tokens"))
                counts = [count_of(tokens.get(key)) for key in ("prompt", "cache_read", "output", "cache_write")]
                # An endpoint that reports no usage leaves zeros.
                if any(counts):
                    self.use(Tokens.from_prompt(*counts))
                self.costs.append(number_of(event.get("cost_usd")) if any(counts) else None)
                self.say("reasoning", event.get("reasoning"))
                self.say("message", event.get("text"))
            case "agent.call":
                self.start_call(event["id"], call_step(text_of(event["tool"]), event.get("arguments")))
            case "agent.result":
                step = self.call_for(event["id"])
                if picture := first_text(event, "jpeg"):
                    self.attach_image(step, "", picture)
                failed, exit_code = bool(event.get("failed")), exit_code_of(event.get("exit_code"))
                self.answer(step, event.get("output"), failed=failed, exit_code=exit_code)
            case "agent.notice":
                self.notice(first_text(event, "text"), event.get("detail"))
            case "agent.finish":
                self.end("success")
            case _:
                return False
        return True

    def conclude(self) -> None:
        if self.costs and None not in self.costs:
            self.totals.reported_cost_usd = sum(filter(None, self.costs))
