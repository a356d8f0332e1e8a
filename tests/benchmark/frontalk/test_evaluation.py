"""A dialogue from its files to its metrics, through Chromium and LiteLLM."""

import json
import shutil
from dataclasses import replace

import pytest

from benchmark.browser.options import BrowserOptions
from benchmark.faults import OverBudget
from benchmark.frontalk.conversation import CONVERSATION_FILE, Conversation
from benchmark.frontalk.plugin import FRONTALK
from benchmark.frontalk.report import Breakage, Report
from benchmark.judging import Judge, JudgeOptions
from benchmark.llm.budget import LocalBudget
from benchmark.llm.faults import ModelFault
from benchmark.plugin import EvaluationRequest, Item
from tests.support.frontalk import GOOD, MemoryStore, make_dialogue, word_judge, write_reference, write_site
from tests.support.scripted_model import MODEL, Answer, images_of, refusal, scripted_model, text_of

pytestmark = pytest.mark.full

DIALOGUE = make_dialogue("shop.html", [["cart", "search", "map"], ["dark"], ["chat"], ["logo"]])
# "search" is lost in turn 2, "map" comes late, and "chat" never.
SITES = [["cart", "search"], ["cart", "search", "dark"], ["cart", "dark"], ["cart", "dark", "map", "logo", GOOD]]


@pytest.fixture
def server():
    with scripted_model(word_judge) as server:
        yield server


@pytest.fixture
def asked(server, tmp_path):
    for turn, words in enumerate(SITES):
        write_site(tmp_path / "run" / f"t.{turn}", words)
    (tmp_path / "run" / CONVERSATION_FILE).write_bytes(Conversation([], [0, 1, 2, 3]).encode())
    (tmp_path / "evidence").mkdir()
    judge = Judge(JudgeOptions(MODEL, server.url, episodes=3), "full", 2.5, 10, LocalBudget(), MemoryStore())
    folders = tmp_path / "run", tmp_path / "evidence"
    browser = BrowserOptions(internet=False)
    return EvaluationRequest(json.dumps(DIALOGUE).encode(), "textual", *folders, browser, lambda *_: None, judge=judge)


def changed(request, **judges):
    return replace(request, judge=replace(request.judge, **judges))


def with_reference(request, folder):
    write_reference(folder, "shop.html")
    return replace(request, materials={n: data for _, n, data in FRONTALK.find_materials(folder, ["shop.html"])})


def shown(scored):
    return {key: round(scored.metrics[key], 1) for key in ("pr", "fr", "lost", "ux") if key in scored.metrics}


def test_a_dialogue_is_judged_once_and_its_lost_test_is_traced(asked, server, tmp_path):
    asked = with_reference(asked, tmp_path)
    scored = FRONTALK.evaluator.evaluate(asked)
    # A gain hides the loss from FR.
    assert shown(scored) == {"pr": 66.7, "fr": 0, "lost": 33.3, "ux": 100}
    assert scored.item_scores == {"pr": [1, 0, 1, 1, 0, 1], "own": [1, 1, 0, 1, 0, 1]}
    assert len(server.requests) == 11 * 2 + 15 + 2
    assert FRONTALK.judging.workload(asked.definition, "textual", "full").episodes == 11 + 1
    assert server.most_at_once <= 3
    report = Report.decode(scored.report)
    assert sorted(file.name for file in asked.evidence_dir.iterdir()) == sorted(report.screenshots.values())
    assert len(report.screenshots) == 4
    comparisons = [request["messages"][1] for request in server.requests if "<visit" in text_of(request["messages"][1])]
    assert sorted(GOOD in text_of(each).split('site="B"')[0] for each in comparisons) == [False, True]
    assert [len(images_of(each)) for each in comparisons] == [2, 2]
    first_turns = [text_of(request["messages"][1]) for request in server.requests if "“cart”" in str(request)]
    assert all("Add cart" in text and "Add dark" not in text for text in first_turns if "“cart”" in text)

    server.requests.clear()
    assert FRONTALK.evaluator.evaluate(asked) == scored
    assert server.requests == []

    breakage = Breakage.decode(FRONTALK.judging.inquire(asked, Item("0", 1, "function")))
    assert (breakage.broken_by, [each.passed for each in breakage.verdicts.values()]) == (2, [True, True, False, False])
    assert len(server.requests) == 2 * 2
    assert Breakage.decode(FRONTALK.judging.inquire(asked, Item("0", 0, "function"))).broken_by is None

    server.requests.clear()
    write_site(asked.workspace / "t.2", ["chat"])
    assert shown(FRONTALK.evaluator.evaluate(asked))["fr"] == 25
    assert len(server.requests) == 2


def test_quick_modes_and_single_turn_seek_less_and_claim_less(asked, server):
    assert shown(FRONTALK.evaluator.evaluate(changed(asked, mode="final"))) == {"pr": 66.7}
    assert len(server.requests) == 6 * 2
    assert shown(FRONTALK.evaluator.evaluate(replace(asked, condition="single-turn"))) == {"pr": 66.7}
    assert len(server.requests) == 6 * 2
    other_judge = replace(asked.judge.options, model="openai/gpt-4.1")
    sample = FRONTALK.evaluator.evaluate(changed(asked, mode="sample", options=other_judge))
    assert (sample.metrics["tests"], sample.item_scores) == (2, {})
    assert len(server.requests) > 6 * 2


def test_a_site_never_written_fails_but_a_turn_left_out_of_the_zip_is_unknown(asked, server, tmp_path):
    for turn in (0, 1, 3):
        shutil.rmtree(asked.workspace / f"t.{turn}")
    scored = FRONTALK.evaluator.evaluate(with_reference(asked, tmp_path))
    assert (shown(scored), scored.metrics["own_passes"], len(server.requests)) == ({"pr": 0, "ux": 0}, 0, 2)
    assert "no index.html" in scored.failure
    (asked.workspace / CONVERSATION_FILE).write_bytes(Conversation([], [2, 3]).encode())
    assert "own_passes" not in FRONTALK.evaluator.evaluate(asked).metrics


def test_a_fault_keeps_the_other_verdicts_and_only_the_missing_one_is_sought_again(asked, server):
    asked = changed(asked, mode="final")
    server.script = lambda request: refusal(400) if "“dark”" in text_of(request["messages"][1]) else word_judge(request)
    with pytest.raises(ModelFault):
        FRONTALK.evaluator.evaluate(asked)
    assert len(asked.judge.episodes.outcomes) == 5
    server.script, server.requests = word_judge, []
    assert shown(FRONTALK.evaluator.evaluate(asked)) == {"pr": 66.7}
    assert len(server.requests) == 2


def test_the_cap_stops_the_judge_short_of_it_and_more_money_finishes_the_work(asked, server):
    server.script = lambda request: Answer(json.dumps(word_judge(request)), input_tokens=2000, output_tokens=2000)
    budget = LocalBudget(cap_usd=0.25)
    asked = changed(asked, mode="final", ledger=budget)
    with pytest.raises(OverBudget):
        FRONTALK.evaluator.evaluate(asked)
    assert 0.15 < len(server.requests) * 0.025 == pytest.approx(budget.spent_usd)
    assert budget.spent_usd <= 0.25
    assert 0 < len(asked.judge.episodes.outcomes) < 6
    budget.cap_usd = 5
    assert shown(FRONTALK.evaluator.evaluate(asked)) == {"pr": 66.7}
