import json

import pytest

from replays.formats.steps import Tokens
from tests.replays import logs
from tests.replays.logs import Collected

UNKNOWN = Tokens()


@pytest.mark.parametrize(
    ("name", "model", "calls", "tokens", "cost", "seconds", "outcome"),
    [
        ("claude-code", "claude-haiku-4-5", 7, Tokens(31, 302, 18, 74), 0.5, 45, "success"),
        ("cursor", "Composer 2.5", 4, Tokens(7, 70, 0, 9), None, 12.5, "success"),
        ("codex", "", 2, Tokens(40, 60, None, 20), None, 30, "success"),
        ("copilot", "mai-1", 2, Tokens(output=15), None, 8, "success"),
        ("kimi", "", 4, UNKNOWN, None, None, "success"),
        ("dsh", "deepseek-v4-flash", 1, Tokens(50, 500, None, 8), None, 9, "success"),
        ("dsh-content-log", "", 2, UNKNOWN, None, 6, None),
        ("camel-single", "gpt-5.6-sol", 3, Tokens(60, 240, None, 30), None, 8, "success"),
        ("camel-workforce", "", None, UNKNOWN, None, 30.5, "success"),
        ("gemini", "gemini-2.5-pro", 1, Tokens(40, 50, None, 6), None, 4, "success"),
        ("frontalk", "", 1, UNKNOWN, None, None, "success"),
        ("atif", "m", 2, Tokens(20, 10, None, 5), 0.02, 60, None),
        ("transcript", "", None, UNKNOWN, None, None, None),
    ],
)
def test_totals(name, model, calls, tokens, cost, seconds, outcome):
    log = Collected(logs.ALL[name])
    totals = log.totals
    assert (totals.format, totals.model, totals.tool_calls, totals.tokens) == (name, model, calls, tokens)
    assert (totals.reported_cost_usd, totals.wall_seconds, totals.outcome) == (cost, seconds, outcome)
    assert [step.number for step in log.steps] == list(range(1, len(log.steps) + 1))
    assert "unknown" not in {step.kind for step in log.steps}


@pytest.mark.parametrize("name", ["cursor", "codex", "copilot", "kimi", "dsh", "camel-single", "gemini"])
def test_a_log_without_its_last_event_is_incomplete(name):
    assert Collected(logs.EVENT_LOGS[name]()[:-1]).totals.outcome == "incomplete"


@pytest.mark.parametrize(
    ("name", "ending", "outcome"),
    [
        ("claude-code", [{"type": "result", "is_error": True, "result": "Out of credit"}], "failed"),
        ("cursor", [{"type": "result", "is_error": True}], "failed"),
        ("codex", [{"type": "turn.failed", "error": {"message": "Disconnected"}}], "failed"),
        ("copilot", [logs.copilot_event("abort"), {"type": "result", "exitCode": 0}], "aborted"),
        ("dsh", [logs.dsh_event("turn/end", 9, reason={"kind": "error", "error": {"code": "QUOTA"}})], "failed"),
        ("camel-single", [{"event": "finish", "summary": {"summary": {"is_error": True}}}], "failed"),
        ("gemini", [{"type": "result", "status": "error"}], "failed"),
    ],
)
def test_bad_endings(name, ending, outcome):
    log = Collected(logs.EVENT_LOGS[name]()[:-1] + ending)
    assert log.totals.outcome == outcome
    assert log.steps[-1].work == "failure"


def test_claude_code_pairs_calls_with_results_and_nests_sub_agents():
    log = Collected(logs.claude())
    look, plan, write, edit, test, agent, css = log.calls
    assert (look.path, look.images, log.images) == ("../inputs/home.png", ["image-1.png"], [logs.png()])
    assert plan.title == "1 of 2 done · Build"
    assert (write.work, edit.changes[0].after) == ("write", logs.PAGE.replace("Shop", "Store"))
    assert (test.work, test.exit_code, test.duration) == ("failure", 1, 2.5)
    assert (agent.work, agent.output, css.parent) == ("delegate", "Styled", agent.number)


def test_claude_code_without_a_result_counts_each_message_once_and_no_output():
    totals = Collected(logs.claude()[:-2]).totals
    assert (totals.tokens, totals.tokens_partial, totals.outcome) == (Tokens(10, 100, 5, None), True, "incomplete")


def test_zeros_from_another_vendor_are_not_counts():
    reply = logs.claude_reply({"type": "text", "text": "Hi"}, "m", {"input_tokens": 0, "output_tokens": 0})
    assert Collected([logs.claude_init("glm-5.2"), reply]).totals.tokens == UNKNOWN


def test_server_tools_are_shown_and_not_counted():
    call = logs.claude_reply({"type": "server_tool_use", "id": "s", "name": "analyze_image", "input": {}})
    answer = logs.claude_reply({"type": "tool_result", "tool_use_id": "s", "content": "A hero"})
    log = Collected([logs.claude_init(), call, answer])
    assert (log.totals.tool_calls, log.calls[0].output) == (0, "A hero")


def test_a_call_that_shares_its_id_with_a_server_tool_counts():
    servers = logs.claude_reply({"type": "server_tool_use", "id": "s", "name": "analyze_image", "input": {}})
    assert Collected([logs.claude_init(), servers, *logs.claude_call("s", "Agent", {})]).totals.tool_calls == 1


def test_counts_may_be_quoted():
    assert Collected([logs.claude_result("0.5", m=("1", "2", "3", "4"))]).totals.tokens == Tokens(1, 2, 3, 4)


def test_raw_output_without_a_recorder_takes_its_time_from_the_result():
    assert Collected([logs.claude_init(), {"type": "result", "duration_ms": 4200}]).totals.wall_seconds == 4.2


def test_cursor_joins_thinking_and_keeps_half_calls():
    log = Collected(logs.cursor())
    assert log.steps[1].text == "One page will do."
    assert [(call.failed, call.output) for call in log.calls[1:]] == [(True, "no"), (True, "Not found"), (False, None)]


def test_cursor_tokens_after_a_reconnect_are_marked_partial():
    *events, result = logs.cursor()
    assert Collected([*events, {"type": "connection", "subtype": "reconnecting"}, result]).totals.tokens_partial


def test_codex_unwraps_commands_and_shows_a_to_do_list_once():
    command, change, todos = Collected(logs.codex()).calls
    assert (command.command, command.work, command.output) == ("rg --files", "inspect", "a\u2028b")
    assert (change.title, change.changes[0].after, todos.work) == ("app.js", None, "plan")


def test_an_exit_code_in_the_output_is_a_failure():
    assert Collected(logs.copilot()).calls[0].exit_code == 3


def test_kimi_shows_images_and_notices_a_refused_write():
    look, _, refused, _ = Collected(logs.kimi()).calls
    assert look.images
    assert refused.failed


def test_a_sub_agent_whose_steps_are_not_logged_is_noted():
    assert "sub-agents" in Collected(logs.kimi_call("1", "Agent", {"prompt": "Build it"}, "Built")).totals.notes[0]
    assert not Collected(logs.claude()).totals.notes


def test_dsh_is_read_through_all_its_frames_and_as_far_as_a_cut_one_goes():
    packed = logs.zstd_frames(logs.dsh())
    assert Collected(packed).totals.outcome == "success"
    cut = Collected(packed[:-9]).totals
    assert (cut.outcome, cut.tool_calls) == ("incomplete", 1)
    assert "cut off" in cut.notes[-1]


def test_dsh_cut_in_mid_stream_ends_at_its_last_piece():
    assert Collected([*logs.dsh()[:-1], logs.dsh_event("assistant/chunk", 77, chunk={})]).totals.wall_seconds == 77


def test_camel_gives_each_call_the_time_of_the_model_call_that_made_it():
    assert [call.seconds for call in Collected(logs.camel()).calls] == [2, 2, 5]


def test_camel_without_its_calls_does_not_claim_zero():
    totals = Collected(logs.camel()[:4]).totals
    assert (totals.tool_calls, totals.tokens.output) == (None, 30)


def test_a_workforce_is_a_tree_with_one_total():
    log = Collected(logs.ALL["camel-workforce"])
    assert [(call.tool, call.parent) for call in log.calls] == [("Task 0", None), ("Task 0.1", 1), ("Task 0.2", 1)]
    assert (log.totals.undivided_tokens, log.totals.extra) == (900, {"subtasks": 2, "failed_attempts": 1})


def test_frontalk_numbers_screenshots_by_user_message():
    screenshots = {"screenshot1.png": b"first", "screenshot3.png": b"third"}
    log = Collected(logs.ALL["frontalk"], side_files=screenshots.get)
    assert [(step.number, step.images) for step in log.steps if step.images] == [
        (2, ["image-1.png"]),
        (5, ["image-2.png"]),
    ]
    assert (log.calls[0].title, log.calls[0].failed) == ('[1] "Buy"', True)


def test_atif_nests_embedded_sub_agents():
    log = Collected(logs.ALL["atif"])
    assert [step.kind for step in log.steps] == ["prompt", "reasoning", "message", "call", "call", "message"]
    assert log.steps[-1].parent == 5


def test_atif_final_metrics_come_before_those_of_steps():
    final = {"total_prompt_tokens": 900, "total_cached_tokens": 800, "total_completion_tokens": 7, "total_cost_usd": 1}
    totals = Collected(json.dumps(logs.atif() | {"final_metrics": final}).encode()).totals
    assert (totals.tokens, totals.reported_cost_usd) == (Tokens(100, 800, None, 7), 1)


def test_a_transcript_keeps_headings_and_fences_whole():
    texts = [step.text for step in Collected(logs.TRANSCRIPT).steps]
    assert texts == ["I will build the shop.", "## Result\n\n```js\nlet a;\n\nlet b;\n```", "Done."]
