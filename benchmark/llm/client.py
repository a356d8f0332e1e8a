"""Asks a model, and either answers or raises one of `faults`. Importing this module imports LiteLLM."""

import asyncio
import json
import random
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from benchmark.judging import Ledger
from benchmark.llm.budget import LocalBudget, Usage
from benchmark.llm.faults import ContextOverflow, EmptyReplies, ModelFault, ModelNotReady, RequestRejected
from benchmark.llm.library import litellm
from benchmark.llm.messages import Message, parts_of
from benchmark.llm.options import ModelOptions, Price

# What a reservation allows for one image. Text is allowed a token a byte, which no tokeniser exceeds.
IMAGE_TOKENS = 4000
LONGEST_PAUSE_SECONDS = 300
BUDGET_POLL_SECONDS = 0.05
# An empty reply is paid for, unlike an error.
MAX_EMPTY_REPLIES = 3
NOT_READY_STATUSES = {401, 402, 403, 404}
PASSING_STATUSES = {408, 409, 429}


@dataclass(frozen=True)
class Reply:
    text: str
    # The model reached `max_tokens`.
    is_cut_off: bool
    # Of every try that this reply took.
    usage: Usage
    # The whole of it, with tool calls and reasoning, to send back in the next call.
    message: Message


class Model:
    def __init__(self, options: ModelOptions, budget: Ledger | None = None) -> None:
        self.options = options
        self.budget = budget or LocalBudget()
        self.price = options.price or _list_price(options.name)
        # Of every call so far, answered or not.
        self.usage = Usage()
        # A rate limit that one call meets holds back all of them.
        self._resume_at = 0.0
        # Grows if a provider bills more than was reserved, as some do for images.
        self._margin = 1.0

    def check(self) -> None:
        """Raises `ModelNotReady` for what can be told without a call."""
        name = self.options.name
        try:
            litellm.get_llm_provider(name, api_base=self.options.api_base or None)
        except litellm.BadRequestError as error:
            raise ModelNotReady(
                f"LiteLLM knows no provider for “{name}”. Name one, as in openai/{name} for a local endpoint."
            ) from error
        is_addressed = self.options.api_base or self.options.api_key
        if not is_addressed and (missing := litellm.validate_environment(name)["missing_keys"]):
            raise ModelNotReady(f"{name} needs a key: set {' or '.join(missing)}.")
        is_capped = not isinstance(self.budget, LocalBudget) or self.budget.cap_usd is not None
        if self.price is None and is_capped:
            raise ModelNotReady(f"The price of {name} is unknown, so no budget can hold. State it (0 if it is free).")

    async def complete(
        self, messages: Sequence[Message], max_tokens: int, *, may_be_empty: bool = False, **parameters: Any
    ) -> Reply:
        """`parameters` go to LiteLLM, which drops those that the provider does not take.

        With `may_be_empty`, a model that spends all its tokens on reasoning gets no second try.
        """
        self.check()
        usage, empty_replies, problem = Usage(), 0, ""
        for attempt in range(self.options.tries):
            while (pause := self._resume_at - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            outcome, used = await self._paid_call(messages, max_tokens, parameters)
            usage += used
            if isinstance(outcome, Exception):
                problem = self._retryable_problem(outcome)
                if attempt + 1 < self.options.tries:
                    await self._pause_after(outcome, attempt)
            elif reply := _reply_in(outcome, usage, may_be_empty):
                return reply
            elif (empty_replies := empty_replies + 1) == MAX_EMPTY_REPLIES:
                raise EmptyReplies(f"{self.options.name} gave {empty_replies} empty replies.")
            else:
                problem = "an empty reply"
        raise ModelFault(f"{self.options.name} gave no answer in {self.options.tries} tries: {problem}")

    async def _paid_call(
        self, messages: Sequence[Message], max_tokens: int, parameters: dict[str, Any]
    ) -> tuple[Any, Usage]:
        """The response or the error, and what it cost."""
        estimate = self.price.of(_most_tokens(messages, parameters), max_tokens) if self.price else 0
        reserved = estimate * self._margin
        await self._reserve(reserved)
        # A call that is given up on may still be billed in full.
        used = Usage(1, cost_usd=reserved if self.price else None)
        try:
            async with asyncio.timeout(self.options.timeout_seconds):
                outcome = await self._call(messages, max_tokens, parameters)
            used = self._usage_of(outcome, reserved)
            if estimate:
                self._margin = max(self._margin, (used.cost_usd or 0) / estimate)
        # LiteLLM lets errors of any class through when an endpoint answers with nonsense.
        except Exception as error:
            outcome = error
            used = used if isinstance(error, TimeoutError | litellm.Timeout) else Usage()
        finally:
            self.usage += used
            await asyncio.shield(asyncio.to_thread(self.budget.settle, reserved, used.cost_usd or 0))
        return outcome, used

    async def _reserve(self, usd: float) -> None:
        give_up = time.monotonic() + self.options.timeout_seconds + LONGEST_PAUSE_SECONDS
        while time.monotonic() < give_up:
            asking = asyncio.ensure_future(asyncio.to_thread(self.budget.reserve, usd))
            try:
                if await asyncio.shield(asking):
                    return
            except asyncio.CancelledError:
                # The thread goes on, and what it is granted must be given back.
                with suppress(Exception):
                    if await asking:
                        await asyncio.to_thread(self.budget.settle, usd, 0)
                raise
            await asyncio.sleep(BUDGET_POLL_SECONDS)
        raise ModelFault("Other calls have held the rest of the budget for too long.")

    async def _call(self, messages: Sequence[Message], max_tokens: int, parameters: dict[str, Any]) -> Any:
        options = self.options
        return await litellm.acompletion(
            model=options.name,
            messages=[dict(message) for message in messages],
            max_tokens=max_tokens,
            api_base=options.api_base or None,
            # A provider's key from the environment must not go to some other endpoint.
            api_key=options.api_key or ("none" if options.api_base else None),
            timeout=options.timeout_seconds,
            max_retries=0,
            drop_params=True,
            **({"reasoning_effort": options.effort} if options.effort else {}),
            **parameters,
        )

    def _usage_of(self, response: Any, reserved: float) -> Usage:
        counts = getattr(response, "usage", None)
        tokens = (counts.prompt_tokens or 0, counts.completion_tokens or 0) if counts else (0, 0)
        details = getattr(counts, "prompt_tokens_details", None)
        read, written = (getattr(details, kind, None) or 0 for kind in ("cached_tokens", "cache_creation_tokens"))
        if self.price is None:
            return Usage(1, *tokens, None, read, written)
        if not any(tokens):
            return Usage(1, cost_usd=reserved)
        # LiteLLM's own figure knows of discounts for cached input.
        billed = None if self.options.price else response._hidden_params.get("response_cost")
        return Usage(1, *tokens, billed or self.price.of(*tokens), read, written)

    def _retryable_problem(self, error: Exception) -> str:
        """What went wrong, in a line. Raises instead if another try would go the same way."""
        name, status = self.options.name, getattr(error, "status_code", None) or 500
        if isinstance(error, TimeoutError | litellm.Timeout):
            return f"no reply within {self.options.timeout_seconds:g} s"
        problem = str(error).strip().partition("\n")[0]
        problem = (problem.replace(self.options.api_key, "…") if self.options.api_key else problem)[:300]
        if isinstance(error, litellm.ContextWindowExceededError) or status == 413:
            raise ContextOverflow(f"The messages are too long for {name}: {problem}") from None
        if status in NOT_READY_STATUSES:
            raise ModelNotReady(f"{name} refused the call. Check its name, key and credit: {problem}") from None
        if 400 <= status < 500 and status not in PASSING_STATUSES:
            raise RequestRejected(f"{name} rejected the request: {problem}") from None
        return problem

    async def _pause_after(self, error: Exception, attempt: int) -> None:
        asked = _retry_after(error)
        if asked > LONGEST_PAUSE_SECONDS:
            raise ModelFault(f"{self.options.name} is rate-limited for another {asked / 60:.0f} minutes.")
        pause = min(asked or self.options.pause_seconds * 2**attempt, LONGEST_PAUSE_SECONDS)
        if asked or isinstance(error, litellm.RateLimitError):
            self._resume_at = max(self._resume_at, time.monotonic() + pause)
        # Calls that failed together do not come back together.
        await asyncio.sleep(pause * random.uniform(1, 1.25))


def _reply_in(response: Any, usage: Usage, may_be_empty: bool) -> Reply | None:
    """None if it is empty."""
    if not response.choices:
        return None
    choice = response.choices[0]
    # Half an emoji is a lone surrogate, which nothing downstream can encode.
    text = (choice.message.content or "").encode(errors="replace").decode()
    is_cut_off = choice.finish_reason == "length"
    if not (text.strip() or choice.message.tool_calls or (may_be_empty and is_cut_off)):
        return None
    message = choice.message.model_dump(exclude_none=True) | {"content": text or None}
    return Reply(text, is_cut_off, usage, message)


def _list_price(name: str) -> Price | None:
    try:
        entry = litellm.get_model_info(name)
    # It raises a bare Exception for a model that it does not list.
    except Exception:
        return None
    price = Price(*((entry.get(f"{side}_cost_per_token") or 0) * 1e6 for side in ("input", "output")))
    # It makes up a price of zero for some models that it does not list.
    return price if any(price) or entry["key"] in litellm.model_cost else None


def _most_tokens(messages: Sequence[Message], parameters: dict[str, Any]) -> int:
    parts = [part for message in messages for part in parts_of(message)]
    texts = [part["text"] for part in parts if "text" in part]
    rest = json.dumps([parameters, *({**message, "content": 0} for message in messages)], default=str)
    return len("".join([*texts, rest]).encode(errors="replace")) + IMAGE_TOKENS * (len(parts) - len(texts))


def _retry_after(error: Exception) -> float:
    """The seconds that the provider asked for, or 0."""
    headers = {key.lower(): value for key, value in (getattr(error, "litellm_response_headers", None) or {}).items()}
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return 0
