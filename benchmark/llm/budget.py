"""A cap on spending. Each call first reserves the most that it can cost, so calls that overlap cannot pass the cap."""

import threading

from msgspec import Struct

from benchmark.faults import OverBudget


class Usage(Struct, frozen=True):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    # None: the model's price is unknown.
    cost_usd: float | None = 0.0
    # Both are part of `input_tokens`.
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if self.cost_usd is None or other.cost_usd is None else self.cost_usd + other.cost_usd,
            self.cache_read_tokens + other.cache_read_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
        )


class LocalBudget:
    """A `judging.Ledger` for one process. Several models can share it."""

    def __init__(self, cap_usd: float | None = None, spent_usd: float = 0) -> None:
        self.cap_usd = cap_usd
        self.spent_usd = spent_usd
        self._held: list[float] = []
        self._lock = threading.Lock()

    def reserve(self, usd: float) -> bool:
        with self._lock:
            if self.cap_usd is not None and self.spent_usd + usd > self.cap_usd:
                raise OverBudget(f"The budget of ${self.cap_usd:,.2f} is used up: ${self.spent_usd:,.2f} is spent.")
            fits = self.cap_usd is None or self.spent_usd + sum(self._held) + usd <= self.cap_usd
            if fits:
                self._held.append(usd)
            return fits

    def settle(self, reserved_usd: float, usd: float) -> None:
        with self._lock:
            self._held.remove(reserved_usd)
            self.spent_usd += usd
