"""What the site gives a benchmark whose runs are judged by a paid model, and what it asks of one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

FULL = "full"


@dataclass(frozen=True)
class JudgeOptions:
    # As LiteLLM names it. Empty: there is no judge, and runs wait.
    model: str = ""
    api_base: str = ""
    # Empty: the provider's own variable, such as OPENAI_API_KEY.
    api_key: str = field(default="", repr=False)
    # How many episodes one job has going at a time.
    episodes: int = 16
    timeout_seconds: float = 120.0


class Workload(NamedTuple):
    """What judging is expected to take."""

    episodes: int = 0
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Ledger(Protocol):
    """One cap, shared by every worker. Both methods are quick, and can be called from any thread or event loop."""

    def reserve(self, usd: float) -> bool:
        """Sets aside the most that a call can cost. False: ask again shortly, when calls in flight have settled.

        Raises `OverBudget` if there can be no room.
        """

    def settle(self, reserved_usd: float, usd: float) -> None:
        """Once for each reservation, with what the call did cost."""


class EpisodeStore(Protocol):
    """One account's finished episodes. Its methods block, and can be called from any thread."""

    def get(self, key: str) -> bytes | None:
        """The outcome that was put under this key, by this run or an earlier one."""

    def file(self, key: str, name: str) -> bytes:
        """One of the files of an episode that `get` has found."""

    def put(self, key: str, outcome: bytes, files: Mapping[str, bytes]) -> None:
        """`key` is a SHA-256 in hex. The first of `files` is the episode's log, and the rest lie beside it."""


@dataclass(frozen=True)
class Judge:
    options: JudgeOptions
    # A key of the benchmark's `modes`.
    mode: str
    # US dollars for a million tokens.
    input_price: float
    output_price: float
    ledger: Ledger
    episodes: EpisodeStore
