import asyncio
import time

import pytest

from benchmark.faults import OverBudget
from benchmark.llm.budget import LocalBudget, Usage
from benchmark.llm.client import Model
from benchmark.llm.faults import ContextOverflow, ModelFault, ModelNotReady
from benchmark.llm.options import ModelOptions, Price
from tests.support.scripted_model import (
    ANSWER_USD,
    Answer,
    context_overflow,
    in_order,
    rate_limit,
    refusal,
    scripted_model,
)

HELLO = [{"role": "user", "content": "Hello"}]


def ask(model):
    return asyncio.run(model.complete(HELLO, 50))


def ask_at_once(model, count, messages=HELLO):
    async def all_of_them():
        return await asyncio.gather(*(model.complete(messages, 50) for _ in range(count)), return_exceptions=True)

    return asyncio.run(all_of_them())


def test_a_reply_has_its_tokens_and_cost():
    with scripted_model(in_order("Hi", Answer("Hi, and", finish_reason="length"))) as server:
        model = Model(server.options())
        whole, cut = ask(model), ask(model)
    assert (whole.text, whole.is_cut_off, cut.is_cut_off) == ("Hi", False, True)
    assert (whole.usage.calls, whole.usage.input_tokens, whole.usage.output_tokens) == (1, 100, 20)
    assert whole.usage.cost_usd == pytest.approx(ANSWER_USD)
    assert model.usage.cost_usd == pytest.approx(2 * ANSWER_USD)
    assert "temperature" not in server.requests[0]


def test_tool_calls_come_back_whole():
    with scripted_model(in_order(Answer(None, tool_calls=[("read", {"path": "a"})]))) as server:
        reply = ask(Model(server.options()))
    assert reply.message["tool_calls"][0]["function"] == {"name": "read", "arguments": '{"path": "a"}'}


def test_an_unlisted_model_costs_unknown_unless_priced_and_cannot_be_capped():
    with scripted_model(in_order("Hi")) as server:
        assert ask(Model(server.options("openai/homemade"))).usage == Usage(1, 100, 20, None)
        assert ask(Model(server.options("openai/homemade", price=Price(1000, 0)))).usage.cost_usd == 0.1
        with pytest.raises(ModelNotReady, match="price"):
            ask(Model(server.options("openai/homemade"), LocalBudget(5)))
        assert ask(Model(server.options("openai/homemade", price=Price(0, 0)), LocalBudget(5))).text == "Hi"


def test_a_missing_key_or_provider_is_named_before_any_call(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(ModelNotReady, match="OPENAI_API_KEY"):
        Model(ModelOptions("gpt-4o")).check()
    with pytest.raises(ModelNotReady, match="openai/homemade"):
        Model(ModelOptions("homemade")).check()


def test_a_providers_key_goes_to_no_other_endpoint_and_into_no_message(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-provider-key")
    with scripted_model(in_order("Hi", refusal(401, "Wrong key: made-up-local-key"))) as server:
        ask(Model(server.options()))
        with pytest.raises(ModelNotReady) as caught:
            ask(Model(server.options(api_key="made-up-local-key")))
    assert server.keys == {"none", "made-up-local-key"}
    assert "made-up" not in str(caught.value)


def test_a_rate_limit_is_waited_out():
    times = []
    script = in_order(rate_limit(0.3), "Hi")
    with scripted_model(lambda request: times.append(time.monotonic()) or script(request)) as server:
        reply = ask(Model(server.options()))
    assert (reply.text, reply.usage.calls) == ("Hi", 1)
    assert times[1] - times[0] >= 0.3


@pytest.mark.parametrize(
    "trouble", [refusal(500), refusal(503), Answer(""), Answer(None), Answer(body=b"<html>"), Answer(body=b"{}")]
)
def test_passing_trouble_is_retried(trouble):
    with scripted_model(in_order(trouble, trouble, "Hi")) as server:
        assert ask(Model(server.options())).text == "Hi"


@pytest.mark.parametrize(
    ("trouble", "fault", "calls"),
    [
        (rate_limit(0.01), "in 4 tries", 4),
        (rate_limit(3600), "60 minutes", 1),
        (Answer(" "), "3 empty replies", 3),
        (refusal(400, "No images, please."), "No images", 1),
    ],
)
def test_lasting_trouble_ends(trouble, fault, calls):
    with scripted_model(in_order(trouble)) as server, pytest.raises(ModelFault, match=fault):
        ask(Model(server.options(tries=4)))
    assert len(server.requests) == calls


def test_a_time_out_is_retried_and_counted_as_billed():
    with scripted_model(in_order(Answer("Late", seconds=5))) as server:
        model = Model(server.options(timeout_seconds=0.1, tries=2))
        with pytest.raises(ModelFault, match=r"2 tries: no reply within 0\.1 s"):
            ask(model)
    assert model.usage.calls == 2
    assert model.budget.spent_usd > 0


def test_an_overflow_is_told_apart():
    with scripted_model(in_order(context_overflow())) as server, pytest.raises(ContextOverflow):
        ask(Model(server.options()))
    assert len(server.requests) == 1


def test_the_cap_holds_when_calls_overlap_and_is_nearly_all_used():
    budget = LocalBudget(cap_usd=12 * ANSWER_USD, spent_usd=2 * ANSWER_USD)
    with scripted_model(in_order(Answer("Hi", seconds=0.1))) as server:
        outcomes = ask_at_once(Model(server.options(), budget), 30, [{"role": "user", "content": "word " * 30}])
    answered = [outcome for outcome in outcomes if not isinstance(outcome, OverBudget)]
    # A call reserves a little over twice what it then costs.
    assert [reply.text for reply in answered] == ["Hi"] * 8
    assert len(server.requests) == 8
    assert budget.spent_usd == pytest.approx(10 * ANSWER_USD)
