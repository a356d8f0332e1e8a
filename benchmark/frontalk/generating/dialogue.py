"""Plays one dialogue, turn by turn, from wherever its records end."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmark.frontalk.generating import prompts
from benchmark.frontalk.generating.acecoder import Critic, feedback_of
from benchmark.frontalk.generating.coder import Coder, from_coder
from benchmark.frontalk.generating.folder import OutputFolder, write_site
from benchmark.frontalk.generating.records import Answer, TurnRecord
from benchmark.frontalk.generating.replies import Site, apply_reply
from benchmark.frontalk.generating.tasks import finish_all
from benchmark.frontalk.generating.users import Situation, User, transcript
from benchmark.frontalk.task import Dialogue
from benchmark.llm.messages import Message, image_part, text_part


@dataclass(frozen=True)
class Cast:
    user: User
    coder: Coder
    # AceCoder's.
    critic: Critic | None


class Player:
    def __init__(self, dialogue: Dialogue, cast: Cast, out: OutputFolder) -> None:
        self.dialogue = dialogue
        self.turns = cast.user.turns(dialogue)
        self.warnings: list[str] = []
        self._cast = cast
        self._out = out
        self._finished: dict[int, TurnRecord] = {}
        self._site: Site = {}
        self._folder: Path | None = None
        self._omitted_replies = 0

    @property
    def turns_finished(self) -> int:
        return len(self._finished)

    @property
    def is_finished(self) -> bool:
        return self.turns_finished == len(self.turns)

    def restore(self) -> None:
        for number in self.turns:
            record = self._out.read_record(self.dialogue.id, number)
            if record.reply is None:
                break
            self._finish(number, record, record.reply)

    async def play(self, on_turn: Callable[[], None]) -> None:
        left = self.turns[self.turns_finished :]
        for number in left:
            self._out.forget_sites(self.dialogue.id, number)
        for number in left:
            record = self._out.read_record(self.dialogue.id, number)
            reply = record.candidate or await self._discuss(number, record)
            if self._cast.critic and await self._criticise(self._cast.critic, number, record, reply):
                reply = await self._ask_coder(number, record, record.feedback)
            record.reply = reply
            self._save(number, record)
            self._finish(number, record, reply)
            on_turn()

    async def _discuss(self, number: int, record: TurnRecord) -> Answer:
        """Goes on until the coder builds something, or may ask no more."""
        user, said = self._cast.user, record.said
        situation = Situation(self.dialogue, number, self._site, self._folder)
        while record.candidate is None:
            is_last_word = len(said) >= 2 * user.exchanges
            if not said:
                said.append(await user.request(situation))
            elif len(said) % 2 == 0:
                said.append(await user.respond(situation, said) + f"\n\n{prompts.BUILD_NOW}" * is_last_word)
            else:
                answer = await self._ask_coder(number, record)
                if is_last_word or answer.is_cut_off or apply_reply({}, answer.text)[0]:
                    record.candidate = answer
                else:
                    said.append(answer.text)
            self._save(number, record)
        return record.candidate

    async def _ask_coder(self, number: int, record: TurnRecord, feedback: str = "") -> Answer:
        chat: list[Message] = [{"role": "system", "content": self._cast.user.coder_prompt}]
        for earlier_number, earlier in self._finished.items():
            assert earlier.reply
            chat += self._exchange(earlier_number, earlier, self._lasting_feedback(earlier))
            chat.append(from_coder(earlier.reply.text))
        answer = await self._cast.coder.answer(chat + self._exchange(number, record, feedback), self._omitted_replies)
        self._omitted_replies = answer.omitted_replies
        return answer

    def _exchange(self, number: int, record: TurnRecord, feedback: str) -> list[Message]:
        request, *rest = record.said
        later = (
            {"role": "user", "content": text} if index % 2 else from_coder(text) for index, text in enumerate(rest)
        )
        return [self._from_user(number, request, feedback), *later]

    def _from_user(self, number: int, request: str, feedback: str = "") -> Message:
        text = f"{request}\n\n{feedback}" if feedback else request
        if not self._cast.user.draws:
            return {"role": "user", "content": text}
        drawing = self._out.drawing(self.dialogue.id, number).read_bytes()
        return {"role": "user", "content": [text_part(text), image_part(drawing, "image/png")]}

    def _lasting_feedback(self, record: TurnRecord) -> str:
        """As in FronTalk, a critique stays in the conversation only beside a drawing."""
        return record.feedback if self._cast.user.draws else ""

    async def _criticise(self, critic: Critic, number: int, record: TurnRecord, candidate: Answer) -> bool:
        """Whether the candidate fails any request so far."""
        requests = {turn: earlier.said[0] for turn, earlier in (self._finished | {number: record}).items()}
        folder = self._out.candidate(self.dialogue.id, number)

        async def check(turn: int) -> None:
            trace = self._out.critic_trace(self.dialogue.id, number, turn)
            request = self._from_user(turn, requests[turn])
            record.critiques[turn] = await critic.check(self.dialogue.purpose, request, folder, trace)
            self._save(number, record)

        write_site(folder, apply_reply(self._site, candidate.text, candidate.is_cut_off)[0])
        try:
            await finish_all(check(turn) for turn in reversed(requests) if turn not in record.critiques)
        finally:
            shutil.rmtree(folder)
        record.feedback = feedback_of(record.critiques, requests, self._cast.user.draws)
        return bool(record.feedback)

    def _finish(self, number: int, record: TurnRecord, reply: Answer) -> None:
        """Writes whatever the folder lacks of a finished turn."""
        name, (site, warnings) = self.dialogue.id, apply_reply(self._site, reply.text, reply.is_cut_off)
        self._folder = self._out.site(name, number)
        if not self._folder.exists():
            verdicts = _reflection(number, record)
            if record.feedback and (candidate := record.candidate):
                discarded, _ = apply_reply(self._site, candidate.text, candidate.is_cut_off)
                write_site(self._out.site(name, number, is_discarded=True), site=discarded, verdicts=verdicts)
            write_site(self._folder, site, verdicts="" if record.feedback else verdicts)
        if not self._finished:
            self._out.log(name, {"role": "system", "content": self._cast.user.coder_prompt})
        request = transcript(record.said) if len(record.said) > 1 else record.said[0]
        self._out.log(name, self._from_user(number, request, self._lasting_feedback(record)))
        self._out.log(name, {"role": "assistant", "content": reply.text}, reply.omitted_replies > 0)
        self.warnings += (f"Turn {number}: {warning}" for warning in warnings)
        self._site, self._finished[number], self._omitted_replies = site, record, reply.omitted_replies

    def _save(self, number: int, record: TurnRecord) -> None:
        self._out.write_record(self.dialogue.id, number, record)


def _reflection(number: int, record: TurnRecord) -> str:
    """FronTalk's `reflect.json`, or nothing if no critic was asked."""
    verdicts = {
        "current" if turn == number else turn: [critique.is_met, critique.reason]
        for turn, critique in sorted(record.critiques.items(), reverse=True)
    }
    return json.dumps(verdicts, indent=2) if verdicts else ""
