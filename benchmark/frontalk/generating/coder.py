"""The model under test. It sees the conversation, and never the files, the tests or the screen."""

from collections.abc import Sequence

from benchmark.frontalk.generating import prompts
from benchmark.frontalk.generating.records import Answer
from benchmark.llm.client import Model
from benchmark.llm.faults import ContextOverflow
from benchmark.llm.messages import Message


class Coder:
    def __init__(self, model: Model, max_tokens: int) -> None:
        self._model = model
        self._max_tokens = max_tokens

    async def answer(self, chat: Sequence[Message], omitted_replies: int) -> Answer:
        """If the chat is too long, its oldest replies go one by one. Every request stays."""
        replies = [index for index, message in enumerate(chat) if message["role"] == "assistant"]
        while True:
            stubs = dict.fromkeys(replies[:omitted_replies], from_coder(prompts.OMITTED_REPLY))
            messages = [stubs.get(index, message) for index, message in enumerate(chat)]
            try:
                reply = await self._model.complete(messages, self._max_tokens, may_be_empty=True)
                return Answer(reply.text, reply.is_cut_off, omitted_replies)
            except ContextOverflow:
                if (omitted_replies := omitted_replies + 1) > len(replies):
                    raise


def from_coder(text: str) -> Message:
    # Some providers refuse a chat that holds an empty message.
    return {"role": "assistant", "content": text if text.strip() else prompts.EMPTY_REPLY}
