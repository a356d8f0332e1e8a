import json
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from django.core.checks import run_checks
from django.core.exceptions import ImproperlyConfigured

from replays.formats.steps import Tokens, Totals
from replays.prices import Cost, cost_of
from tests.replays import logs

MILLION_EACH = Tokens(10**6, 10**6, None, 10**6)


@pytest.fixture
def own_prices(settings, tmp_path):
    def set_prices(prices):
        settings.REPLAY_PRICES = str(tmp_path / "prices.json")
        Path(settings.REPLAY_PRICES).write_text(json.dumps(prices))

    return set_prices


@pytest.mark.parametrize(("logged", "listed"), [("gpt-5.5", "gpt-5.5"), ("Cursor Grok 4.5 Medium", "xai/grok-4.5")])
def test_an_estimate_uses_the_maker_s_price_in_litellm_s_list(logged, listed):
    was_imported = "litellm" in sys.modules
    price_file = Path(find_spec("litellm").origin).with_name("model_prices_and_context_window_backup.json")
    entry = json.loads(price_file.read_bytes())[listed]
    usd = (entry["input_cost_per_token"] + entry["cache_read_input_token_cost"] + entry["output_cost_per_token"]) * 1e6
    assert cost_of(Totals("", "", logged, tokens=MILLION_EACH)) == (pytest.approx(usd), "estimated")
    assert ("litellm" in sys.modules) == was_imported


@pytest.mark.parametrize(
    "facts",
    [
        {"model": "no-such-model", "tokens": MILLION_EACH},
        {"model": "", "tokens": MILLION_EACH},
        {"model": "gpt-5.5", "tokens": Tokens(output=5)},
        {"model": "gpt-5.5", "tokens": MILLION_EACH, "tokens_partial": True},
        {"tokens_by_model": {"gpt-5.5": MILLION_EACH, "no-such-model": MILLION_EACH}},
    ],
)
def test_unknown_stays_unknown(facts):
    assert cost_of(Totals("", "", **facts)) == Cost(None, "")


def test_another_vendor_s_rates_are_not_passed_off_as_real(store, own_prices):
    log = [logs.claude_init("house-model"), logs.claude_result(9.0, house_model=(10**6, 10**6, 10**6, 10**6))]
    unpriced = store(log)
    assert unpriced.cost_usd is None
    assert "$9.00" in unpriced.notes[0]
    own_prices({"House Model": {"input": 1, "cache_read": 0.25, "output": 4}})
    priced = store(log)
    assert (priced.cost_usd, priced.cost_kind) == (6.25, "operator")


def test_a_faulty_price_list_is_named(own_prices):
    own_prices({"m": {"input": 1}})
    with pytest.raises(ImproperlyConfigured, match=r"prices\.json.*output"):
        cost_of(Totals("", "", "m", tokens=MILLION_EACH))
    assert "replays.E001" in [error.id for error in run_checks()]
