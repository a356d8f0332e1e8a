from dataclasses import dataclass, field
from typing import NamedTuple


class Price(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


@dataclass(frozen=True)
class ModelOptions:
    # As LiteLLM spells it: "gpt-4o", "anthropic/claude-sonnet-4-5", or "openai/NAME" with an `api_base`.
    name: str
    api_base: str = ""
    # Empty: the provider's usual environment variable.
    api_key: str = field(default="", repr=False)
    effort: str = ""
    # None: LiteLLM's list price, if it has one.
    price: Price | None = None
    timeout_seconds: float = 120
    tries: int = 6
    # The pause after a first failure that names none. It doubles with each further one.
    pause_seconds: float = 2
