"""The simulated users who write. The one who draws is in `drawer`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmark.frontalk.generating import prompts
from benchmark.frontalk.generating.blocks import suffix_of
from benchmark.frontalk.generating.replies import Site
from benchmark.frontalk.task import Dialogue, Turn
from benchmark.llm.client import Model
from benchmark.llm.faults import ContextOverflow, ModelFault
from benchmark.llm.messages import Message

MAX_TOKENS = 4000
TRIES = 5
EXCHANGES = 3
OPENING_WORDS = {"clarification": 25, "preference": 12}
SHORTEST_LISTING = 2000


@dataclass(frozen=True)
class Situation:
    """What a user has to go by when a turn begins."""

    dialogue: Dialogue
    number: int
    site: Site
    # Where `site` lies. None before the first turn.
    folder: Path | None

    @property
    def turn(self) -> Turn:
        return self.dialogue.turns[self.number]

    @property
    def brief(self) -> str:
        return f"<brief>\n{self.turn.intent}\n</brief>"


class User:
    # How often the coder may answer one request with questions.
    exchanges = 0
    draws = False
    coder_prompt = prompts.CODER

    def turns(self, dialogue: Dialogue) -> Sequence[int]:
        return range(len(dialogue.turns))

    async def request(self, situation: Situation) -> str:
        raise NotImplementedError

    async def respond(self, situation: Situation, said: list[str]) -> str:
        """Only for a user with `exchanges`. The last of `said` is the coder's."""
        raise NotImplementedError


class SingleTurnUser(User):
    def turns(self, dialogue: Dialogue) -> Sequence[int]:
        return [dialogue.last_turn]

    async def request(self, situation: Situation) -> str:
        return "\n\n".join([prompts.ALL_AT_ONCE, *(turn.intent for turn in situation.dialogue.turns)])


class TextualUser(User):
    def __init__(self, model: Model) -> None:
        self._model = model

    async def request(self, situation: Situation) -> str:
        if situation.number == 0:
            return situation.turn.intent
        role = prompts.TEXTUAL_USER.format(rule=prompts.TEXTUAL_RULES[situation.turn.kind])
        code = {name: text for name, text in situation.site.items() if suffix_of(name) in ("html", "htm", "css", "js")}
        longest = max(map(len, code.values()), default=0)
        while True:
            files = "\n".join(f'<file name="{name}">\n{text[:longest]}</file>' for name, text in code.items())
            try:
                return await _say(self._model, role, f"{files or 'There are no files yet.'}\n\n{situation.brief}")
            except ContextOverflow:
                if (longest := longest // 2) < SHORTEST_LISTING:
                    raise


class _ReticentUser(User):
    exchanges = EXCHANGES
    setting: str

    def __init__(self, model: Model) -> None:
        self._model = model

    async def request(self, situation: Situation) -> str:
        words = OPENING_WORDS[self.setting]
        role = prompts.OPENING.format(words=words, gist=prompts.OPENING_GISTS[self.setting])
        return await _say(self._model, role, situation.brief, lambda message: len(message.split()) <= words)


class ClarifyingUser(_ReticentUser):
    setting = "clarification"
    coder_prompt = prompts.CODER + prompts.MAY_ASK.format(exchanges=EXCHANGES)

    async def respond(self, situation: Situation, said: list[str]) -> str:
        return await _say(self._model, prompts.CLARIFYING_USER, f"{situation.brief}\n\n{transcript(said)}")


class PickingUser(_ReticentUser):
    """Its model gives line numbers alone, so it cannot let slip a detail that the coder did not offer."""

    setting = "preference"
    coder_prompt = prompts.CODER + prompts.MAY_OFFER.format(exchanges=EXCHANGES)

    async def respond(self, situation: Situation, said: list[str]) -> str:
        offer = said[-1].rpartition("</think>")[2]
        lines = {str(number): line for number, line in enumerate(filter(None, map(str.strip, offer.split("\n"))), 1)}
        listing = "\n".join(f"[{number}] {line}" for number, line in lines.items())

        def picks(message: str) -> list[str]:
            return [line for number, line in lines.items() if number in re.findall(r"\d+", message)]

        def is_pick(message: str) -> bool:
            return bool(picks(message)) or message.lower().startswith("none")

        picked = picks(await _say(self._model, prompts.PICKING_USER, f"{situation.brief}\n\n{listing}", is_pick))
        return "\n".join([prompts.PICKED, *picked]) if picked else prompts.PICKED_NOTHING


def transcript(said: list[str]) -> str:
    return "\n\n".join(f"{('Client', 'Developer')[index % 2]}: {text}" for index, text in enumerate(said))


async def _say(model: Model, role: str, material: str, is_usable: Callable[[str], bool] = bool) -> str:
    chat: list[Message] = [{"role": "system", "content": role}, {"role": "user", "content": material}]
    for _ in range(TRIES):
        text = (await model.complete(chat, MAX_TOKENS)).text
        _, opened, rest = text.rpartition("<message>")
        message, closed, _ = rest.partition("</message>")
        if opened and closed and (message := message.strip()) and is_usable(message):
            return message
        chat = [*chat[:2], {"role": "assistant", "content": text}, {"role": "user", "content": prompts.SAY_IT_AGAIN}]
    raise ModelFault(f"The simulated user ({model.options.name}) gave no usable message in {TRIES} tries.")
