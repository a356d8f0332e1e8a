"""Opt-in. Set TEST_JUDGE_MODEL to a vision model as LiteLLM names it, and TEST_JUDGE_API_BASE if it is a local one.

A small model proves the wiring. It cannot be expected to judge.
"""

import os

import pytest

from benchmark.frontalk.judge import prompts
from benchmark.frontalk.judge.episode import Brief, run_episode
from benchmark.llm.client import Model
from benchmark.llm.faults import ModelFault
from benchmark.llm.messages import image_part, text_part
from benchmark.llm.options import ModelOptions

pytestmark = pytest.mark.skipif("TEST_JUDGE_MODEL" not in os.environ, reason="TEST_JUDGE_MODEL is not set")

PAGE = "<button style='margin:400px;font-size:300px' onclick='this.textContent = `Thanks`'>Order</button>"


@pytest.fixture
def model():
    api_base = os.environ.get("TEST_JUDGE_API_BASE", "")
    return Model(ModelOptions(os.environ["TEST_JUDGE_MODEL"], api_base, timeout_seconds=600))


def test_the_model_can_read_the_judges_screenshots(model, play, judges_browser):
    run, _ = judges_browser
    files = play(PAGE, {"action": "click", "element": 0}).episode.files
    for step, word in ((1, "order"), (2, "thanks")):
        question = [image_part(files[f"screenshot_{step}.jpg"]), text_part("What word is on the button?")]
        assert word in run(model.complete([{"role": "user", "content": question}], 40)).text.lower()


def test_an_episode_ends_in_the_models_verdict_or_in_a_fault_that_blames_its_replies(model, judges_browser, tmp_path):
    run, browser = judges_browser
    (tmp_path / "index.html").write_text(PAGE)
    brief = Brief(prompts.TESTER, [text_part("The test: pressing the button thanks the visitor.")], max_tokens=120)
    try:
        ending = run(run_episode(model, browser, tmp_path, brief)).verdict.ending
    except ModelFault as fault:
        ending = str(fault)
    print(ending, model.usage)
    assert ending in ("answered", "step limit") or "readable" in ending
    assert 1 <= model.usage.calls <= model.usage.output_tokens < model.usage.input_tokens
