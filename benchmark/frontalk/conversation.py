"""What the user said in each turn of one dialogue: the part of `messages.jsonl` that is unpacked with its sites."""

import msgspec
from msgspec import Struct

CONVERSATION_FILE = "conversation.json"


class Conversation(Struct, frozen=True):
    # As sent to the coder, by turn. Empty if the output folder has no `messages.jsonl`.
    instructions: list[str] = []
    # The turns that the output folder holds for any dialogue. One of these without files is a site that was never
    # written; any other turn is merely unknown.
    turns: list[int] = []

    def encode(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def decode(cls, data: bytes) -> "Conversation":
        return msgspec.json.decode(data, type=cls)


def site_folder(turn: int) -> str:
    return f"t.{turn}"


def drawing_file(turn: int) -> str:
    return f"draw/{turn}.png"
