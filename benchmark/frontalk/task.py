"""One dialogue of the dataset. The field names on disk are those of `data.jsonl`."""

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct, field

Kind = Literal["function", "design"]


class TurnTest(Struct, frozen=True):
    condition: str
    passes_if: str = field(name="pass")
    fails_if: str = field(name="fail")


class Turn(Struct, frozen=True):
    # What the user wants of this turn. A simulator rewords or draws it for the coder.
    intent: str = field(name="instructions")
    kind: Kind = field(name="type")
    tests: Annotated[list[TurnTest], Meta(min_length=1)] = field(name="test_conditions")


class Summary(Struct, frozen=True):
    purpose: str


class Place(NamedTuple):
    """Where a test is in its dialogue. Both count from 0."""

    turn: int
    number: int


class Dialogue(Struct, frozen=True):
    # It names the dialogue's folders, and the task.
    id: Annotated[str, Meta(pattern=r"\A\w[\w.-]{0,99}\Z")]
    summary: Summary
    turns: Annotated[list[Turn], Meta(min_length=1, max_length=100)] = field(name="cases")

    @property
    def purpose(self) -> str:
        return self.summary.purpose

    @property
    def last_turn(self) -> int:
        return len(self.turns) - 1

    def places(self) -> Iterator[Place]:
        for turn_number, turn in enumerate(self.turns):
            yield from (Place(turn_number, number) for number in range(len(turn.tests)))

    def test(self, place: Place) -> TurnTest:
        return self.turns[place.turn].tests[place.number]

    def encode(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def decode(cls, definition: bytes) -> "Dialogue":
        return msgspec.json.decode(definition, type=cls)
