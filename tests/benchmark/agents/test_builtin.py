"""The built-in agent and its tools, on this machine."""

import io
import json

import pytest
from django.core.management import CommandError
from PIL import Image

from benchmark.agents import tools
from benchmark.agents.host import Host
from benchmark.agents.options import Options
from replays.bodies import Replay
from replays.models import Trajectory
from tests.benchmark.agents.runs import KEY, calls, meta_of, totals_in
from tests.support.scripted_model import (
    ANSWER_USD,
    MODEL,
    Answer,
    context_overflow,
    images_of,
    in_order,
    refusal,
    scripted_model,
)

MOCKUP = "../inputs/pages/01_Home.png"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    (top := tmp_path_factory.mktemp("run")).joinpath("workspace").mkdir()
    return top


@pytest.fixture(scope="module")
def use(folder):
    with Host(Options("model")).open(folder, None, {}) as place:
        yield lambda name, **arguments: tools.use(place, name, arguments)


def test_files_keep_their_text_whatever_it_is(use):
    name, text = "a dir/$(touch x) -é.txt", "one 'two' $three\r\none\n"
    assert not use("write", path=name, content=text).failed
    assert "occurs 2 times" in use("edit", path=name, old_string="one", new_string="1").text
    assert not use("edit", path=name, old_string="one", new_string="\\1", replace_all=True).failed
    assert use("read", path=name).text == "\\1 'two' $three\r\n\\1\n"


@pytest.mark.parametrize("path", ["../x", "a/../../x", "{folder}/x", "../workspace-2/x"])
def test_a_path_outside_the_workspace_is_not_written(use, folder, path):
    assert "outside the workspace" in use("write", path=path.format(folder=folder), content="text").text
    assert [file.name for file in folder.iterdir()] == ["workspace"]


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("delete", {}, "There is no tool"),
        ("write", {"path": "a"}, "content"),
        ("write", {"path": "a\0", "content": ""}, "null"),
        ("read", {"path": "missing"}, "There is no file missing"),
        ("view_image", {"path": __file__}, "cannot identify"),
    ],
)
def test_a_wrong_call_is_explained_to_the_model(use, name, arguments, message):
    result = use(name, **arguments)
    assert result.failed and message in result.text


def test_a_command_is_bounded_and_can_leave_a_server_running(use):
    result = use("shell", command="sleep 600 & seq 100000; exit 3")
    assert result.text.startswith("1\n") and result.text.endswith("100000\n\nExit code 3")
    assert len(result.text) < tools.LONGEST_OUTPUT + 100
    assert "past 1 s" in use("shell", command="sleep 600", timeout_seconds=1).text


def test_a_tall_mockup_comes_in_legible_parts(use, folder):
    Image.new("P", (2880, 7000)).save(folder / "workspace/tall.png")
    result = use("view_image", path="tall.png", part=3)
    assert result.text == "[Part 3 of 3]\ntall.png is 2880 × 7000 px. Shown: y 5760 to 7000."
    assert Image.open(io.BytesIO(result.jpeg)).size == (1440, 620)


@pytest.fixture
def run_builtin(run_vista):
    def run(script, *arguments):
        with scripted_model(script) as server:
            run.server = server
            return run_vista("--on-host", "--model", MODEL, "--api-base", server.url, *arguments)

    return run


@pytest.mark.full
def test_a_run_is_recorded_with_its_pictures_tokens_and_cost(run_builtin, monkeypatch):
    monkeypatch.setenv("ANCHORBOARD_MODEL_KEY", KEY)
    cut_off = Answer(None, [("write", '{"path": "index.html", "content": "<h1')], finish_reason="length")
    writing = calls(write={"path": "index.html", "content": "<h1>Home"}, shell={"command": "env"})
    run = run_builtin(in_order(calls(view_image={"path": MOCKUP}), cut_off, writing, "Done."))

    messages = run_builtin.server.requests[-1]["messages"]
    assert "The rules of c4." in messages[0]["content"] and len(images_of(*messages)) == 1
    assert run_builtin.server.keys == {KEY} and KEY not in json.dumps(messages)
    assert (run / "workspace/index.html").read_text() == "<h1>Home"
    meta = meta_of(run)
    assert (meta["status"], meta["tokens"]["input"], meta["tokens"]["output"]) == ("finished", 400, 80)
    assert meta["cost_usd"] == pytest.approx(4 * ANSWER_USD)
    steps = [step for step in Replay(Trajectory.objects.get()).steps() if step.kind == "call"]
    assert [(step.tool, step.failed, len(step.images)) for step in steps] == [
        ("view_image", False, 1),
        ("write", True, 0),
        ("write", False, 0),
        ("shell", False, 0),
    ]


@pytest.mark.full
def test_a_small_blind_model_still_finishes(run_builtin):
    looking = calls(view_image={"path": MOCKUP}, shell={"command": "seq 5000"})
    blind = refusal(400, "This model does not support image input.")
    run = run_builtin(in_order(looking, blind, context_overflow(), ""))
    messages = run_builtin.server.requests[-1]["messages"]
    assert images_of(*messages) == [] and len(json.dumps(messages[2:])) < 2000
    assert meta_of(run)["status"] == "finished"


@pytest.mark.full
def test_a_model_that_calls_no_tool_is_not_entered_unasked(run_builtin):
    with pytest.raises(CommandError, match="did nothing"):
        run_builtin(in_order("Here is the page: <h1>Home</h1>"))
    assert "called no tool" in meta_of(run_builtin(in_order("Unasked"), "--skip-existing", "--keep-failed"))["reason"]
    assert run_builtin.server.requests == []


@pytest.mark.full
def test_the_budget_holds_across_a_resume(run_builtin, out):
    busy = Answer(None, [("shell", {"command": "true"})], output_tokens=16_000)
    for asked in (2, 0):
        with pytest.raises(CommandError, match="budget"):
            run_builtin(in_order(busy), "--budget", 0.4, "--skip-existing")
        assert len(run_builtin.server.requests) == asked
    (run,) = out.glob("r*")
    assert (meta_of(run)["status"], totals_in(run).outcome) == ("interrupted", "aborted")


@pytest.mark.full
def test_a_missing_key_is_named_before_any_work(run_vista, out):
    with pytest.raises(CommandError, match="set OPENAI_API_KEY"):
        run_vista("--model", "gpt-4o")
    assert not out.exists()
