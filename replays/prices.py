"""What a run cost: the log's own figure, or an estimate from the operator's prices or LiteLLM's."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from replays.formats.steps import Tokens, Totals
from replays.models import Trajectory

# LiteLLM lists many resellers of each model. Only the maker's own price is taken.
MAKERS = (
    "",
    "openai/",
    "anthropic/",
    "gemini/",
    "xai/",
    "deepseek/",
    "zai/",
    "moonshot/",
    "meta/",
    "mistral/",
    "minimax/",
)
EFFORT = re.compile(r"-(?:minimal|low|medium|high|xhigh|max|thinking)\Z")
Dollars = Annotated[float, msgspec.Meta(ge=0)]


class Price(msgspec.Struct, forbid_unknown_fields=True):
    """US dollars for a million tokens."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None


class Cost(NamedTuple):
    usd: float | None = None
    kind: str = ""


def cost_of(totals: Totals) -> Cost:
    if totals.reported_cost_usd is not None and not totals.cost_is_foreign:
        return Cost(totals.reported_cost_usd, Trajectory.CostKind.REPORTED)
    if totals.tokens_partial:
        return Cost()
    parts = [
        _estimate(model, used) for model, used in (totals.tokens_by_model or {totals.model: totals.tokens}).items()
    ]
    if any(part.usd is None for part in parts):
        return Cost()
    # "operator" sorts last, and names the list if it priced any part.
    return Cost(sum(part.usd or 0 for part in parts), max(part.kind for part in parts))


def _estimate(model: str, used: Tokens) -> Cost:
    if not model or used.input is None or used.output is None:
        return Cost()
    names = list(_spellings(model))
    own = operators_prices(settings.REPLAY_PRICES)
    price = next((own[name] for name in names if name in own), None)
    kind = Trajectory.CostKind.OPERATOR if price else Trajectory.CostKind.ESTIMATED
    price = price or next(filter(None, (_litellm_price(maker + name) for name in names for maker in MAKERS)), None)
    if price is None or (used.cache_read and price.cache_read is None):
        return Cost()
    cache_write = price.input if price.cache_write is None else price.cache_write
    usd = used.input * price.input + used.output * price.output
    usd += (used.cache_read or 0) * (price.cache_read or 0) + (used.cache_write or 0) * cache_write
    return Cost(usd / 1e6, kind)


def _key(model: str) -> str:
    return "-".join(model.lower().split())


def _spellings(model: str) -> Iterator[str]:
    """From the name as logged to the bare model: "Cursor Grok 4.5 Medium" is also "grok-4.5"."""
    yield (name := _key(model))
    yield (name := re.sub(r"\Acursor-|\[\w+\]\Z", "", name))
    yield (name := EFFORT.sub("", name))
    yield re.sub(r"-\d{8}\Z", "", name)


@cache
def operators_prices(path: str) -> dict[str, Price]:
    try:
        prices = msgspec.json.decode(Path(path).read_text("utf-8-sig"), type=dict[str, Price]) if path else {}
    except (OSError, ValueError) as error:
        raise ImproperlyConfigured(f"The price list {path} cannot be read: {error}") from error
    return {_key(model): price for model, price in prices.items()}


@cache
def _litellm_entries() -> dict[str, msgspec.Raw]:
    """Read from LiteLLM's package without importing it, which takes seconds."""
    spec = find_spec("litellm")
    if not spec or not spec.origin:
        return {}
    file = Path(spec.origin).with_name("model_prices_and_context_window_backup.json")
    return msgspec.json.decode(file.read_bytes(), type=dict[str, msgspec.Raw])


def _litellm_price(name: str) -> Price | None:
    entry = msgspec.json.decode(raw) if (raw := _litellm_entries().get(name)) else {}
    keys = (
        "input_cost_per_token",
        "output_cost_per_token",
        "cache_read_input_token_cost",
        "cache_creation_input_token_cost",
    )
    fresh, output, read, written = (entry[key] * 1e6 if entry.get(key) is not None else None for key in keys)
    return Price(fresh, output, read, written) if fresh and output else None
