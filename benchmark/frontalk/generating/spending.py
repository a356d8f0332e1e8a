"""One cap for all of a folder's runs, kept in a ledger that outlives a kill."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from benchmark.frontalk.generating.records import Role
from benchmark.llm.budget import LocalBudget, Usage
from benchmark.llm.client import Model, Reply
from benchmark.llm.messages import Message
from benchmark.llm.options import ModelOptions

# Dialogues share their models, so this tells whose call it is.
current_dialogue: ContextVar[str] = ContextVar("current_dialogue")


class _Entry(msgspec.Struct, omit_defaults=True):
    dialogue: str
    role: Role
    # Positive before a call and negative after it. A call that a kill interrupted may well have been billed.
    held_usd: float = 0
    used: Usage | None = None


class Spending:
    def __init__(self, ledger: Path, cap_usd: float) -> None:
        self.by_dialogue: dict[str, dict[Role, Usage]] = defaultdict(dict)
        self.total = Usage()
        # Once set, no further call starts. Those in flight are paid for, so they finish.
        self.halt: Exception | None = None
        self._ledger = ledger
        self._lock = threading.Lock()
        spent = 0.0
        for line in ledger.read_bytes().splitlines() if ledger.exists() else []:
            with suppress(msgspec.DecodeError):
                entry = msgspec.json.decode(line, type=_Entry)
                spent += entry.held_usd + ((entry.used.cost_usd or 0) if entry.used else 0)
                self._count(entry)
        self.budget = LocalBudget(cap_usd, max(spent, 0))

    def check_halt(self) -> None:
        if self.halt:
            raise self.halt.with_traceback(None)

    def record(self, entry: _Entry) -> None:
        with self._lock, self._ledger.open("ab+") as file:
            # A full disk can leave half a line, which must not spoil the next.
            if file.tell():
                file.seek(-1, 2)
                file.write(b"" if file.read() == b"\n" else b"\n")
            file.write(msgspec.json.encode(entry) + b"\n")
            self._count(entry)

    def _count(self, entry: _Entry) -> None:
        if entry.used:
            self.total += entry.used
            roles = self.by_dialogue[entry.dialogue]
            roles[entry.role] = roles.get(entry.role, Usage()) + entry.used


class MeteredModel(Model):
    """A model in one role, whose every call is written in the ledger. One with no price is outside the cap."""

    def __init__(self, options: ModelOptions, spending: Spending, role: Role) -> None:
        super().__init__(options)
        self._account = _Account(spending, role)
        if self.price:
            self.budget = self._account

    async def complete(self, messages: Sequence[Message], max_tokens: int, **parameters: Any) -> Reply:
        self._account.spending.check_halt()
        reply = await super().complete(messages, max_tokens, **parameters)
        # Its cost is already there, with that of any try that failed.
        self._account.record(used=msgspec.structs.replace(reply.usage, cost_usd=0 if self.price else None))
        return reply


@dataclass(frozen=True)
class _Account:
    spending: Spending
    role: Role

    def reserve(self, usd: float) -> bool:
        self.spending.check_halt()
        if is_granted := self.spending.budget.reserve(usd):
            self.record(held_usd=usd)
        return is_granted

    def settle(self, reserved_usd: float, usd: float) -> None:
        self.spending.budget.settle(reserved_usd, usd)
        self.record(-reserved_usd, Usage(cost_usd=usd))

    def record(self, held_usd: float = 0, used: Usage | None = None) -> None:
        self.spending.record(_Entry(current_dialogue.get(), self.role, held_usd, used))
