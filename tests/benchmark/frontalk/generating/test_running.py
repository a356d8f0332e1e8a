import json
import os
import signal
import subprocess
import threading

import pytest

from benchmark.faults import BadInput, PlatformFault
from tests.support import scripted_dialogues
from tests.support.scripted_dialogues import role_of
from tests.support.scripted_model import Answer, refusal, scripted_model, text_of
from tests.support.servers import COMMAND, eventually


def summary(shop):
    return json.loads(shop.read("run.json"))


def sites(shop):
    return {str(file.relative_to(shop.out)): file.read_text() for file in shop.out.glob("t.*/*/*")}


def test_dialogues_run_side_by_side_up_to_the_limit(shop):
    together, coder = threading.Barrier(3, timeout=60), shop.everybody.coder
    shop.everybody.coder = lambda chat: (together.wait(), coder(chat))[1]
    shop.run("single-turn", "--parallel", 3, "--limit", 6, dialogues=7)
    assert shop.server.most_at_once == 3
    assert sorted(folder.name for folder in (shop.out / "t.1").iterdir()) == [f"shop{n}.html" for n in range(6)]


def test_a_larger_limit_adds_dialogues_and_a_smaller_one_loses_none(shop):
    for limit in (1, 3, 2):
        shop.run("textual", "--limit", limit, dialogues=3)
    assert len(shop.server.requests) == 3 * 3
    assert len(shop.read("messages.jsonl").splitlines()) == 3 * 5


def test_the_cap_holds_across_runs_and_a_larger_one_goes_on(shop):
    shop.server.script = lambda request: Answer(shop.everybody(request), output_tokens=request["max_tokens"])
    for _ in range(2):
        with pytest.raises(PlatformFault, match="larger --budget"):
            shop.run("textual", "--budget", "0.5", dialogues=4)
        assert 0.35 < summary(shop)["usage"]["cost_usd"] <= 0.5
    shop.run("textual", "--budget", "2", dialogues=4)
    assert len(shop.server.requests) == summary(shop)["usage"]["calls"] == 4 * 3


def test_one_failing_dialogue_stops_no_other_and_is_finished_later(shop):
    def refuse_the_second(request):
        return refusal(400, "Flagged.") if len(shop.server.requests) == 2 else shop.everybody(request)

    shop.server.script = refuse_the_second
    with pytest.raises(PlatformFault, match=r"Flagged.*the 1 unfinished"):
        shop.run("textual", "--parallel", 1, dialogues=2)
    assert [dialogue["turns"] for dialogue in summary(shop)["dialogues"].values()] == [1, 2]
    shop.run(dialogues=2)
    assert len(shop.asked("coder")) == 4


@pytest.mark.parametrize(("status", "calls"), [(401, 1), (400, 10)])
def test_an_endpoint_that_always_refuses_stops_the_run(shop, status, calls):
    shop.server.script = lambda request: refusal(status)
    with pytest.raises(PlatformFault, match="the 30 unfinished"):
        shop.run("textual", "--parallel", 1, dialogues=30)
    assert len(shop.server.requests) == calls


def test_what_a_kill_can_tear_is_written_again(shop):
    shop.run()
    whole, log = sites(shop), shop.read("messages.jsonl")
    (shop.out / "t.1/shop0.html/app.js").unlink()
    (shop.out / "t.1/shop0.html").rename(shop.out / "t.1/shop0.html.partial")
    (shop.out / "messages.jsonl").write_text(log[:-50])
    (shop.out / "usage.jsonl").write_text(shop.read("usage.jsonl") + '{"dialogue": "sh')
    shop.run()
    assert (sites(shop), shop.read("messages.jsonl"), len(shop.server.requests)) == (whole, log, 3)


@pytest.mark.full
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_command_goes_on_and_repeats_only_the_calls_in_flight(shop, tmp_path, how):
    stuck, released = [], threading.Event()

    def hang_in_the_last_turn(request):
        if role_of(request) == "coder" and "Hours" in text_of(*request["messages"]) and not released.is_set():
            stuck.append(request)
            released.wait(120)
        return shop.everybody(request)

    shop.server.script = hang_in_the_last_turn
    arguments = shop.arguments(dialogues=2, turns=3)
    environment = {"PATH": os.environ["PATH"], "ANCHORBOARD_HOME": str(tmp_path / "home")}
    command = [*COMMAND, "run", "frontalk", *arguments]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            eventually(lambda: len(stuck) == 2 or process.poll() is not None)
            with pytest.raises(BadInput, match="Another command is working"):
                scripted_dialogues.run(*arguments)
        finally:
            process.send_signal(how)
            errors = process.communicate(timeout=60)[1]
            released.set()
    assert "Traceback" not in errors and (how == signal.SIGKILL or "Run the same command to go on." in errors)
    # Each interrupted call may have cost ten cents.
    with pytest.raises(PlatformFault, match="budget"):
        scripted_dialogues.run(*arguments, "--budget", 0.25)
    scripted_dialogues.run(*arguments)
    assert (len(shop.asked("coder")), len(shop.asked("writer"))) == (6 + 2, 4)
    assert len(shop.read("messages.jsonl").splitlines()) == 2 * 7
    assert "Hours" in shop.read("t.2/shop1.html/index.html")


def test_a_folder_keeps_to_one_run(shop):
    shop.run()
    before = sites(shop)
    with pytest.raises(BadInput, match=r"holds a run with setting 'textual', max tokens 10000\."):
        shop.run("preference", "--max-tokens", 5)
    with pytest.raises(BadInput, match="dataset checksum"):
        shop.run(turns=3)
    (shop.out / "run.json").unlink()
    with pytest.raises(BadInput, match="neither an empty folder nor an earlier run"):
        shop.run()
    assert sites(shop) == before


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        (["--setting", "preference", "--acecoder"], "goes with --setting textual"),
        (["--api-base", ""], "needs a key: set OPENAI_API_KEY"),
        (["--user-model", ""], "set OPENAI_API_KEY. Or give the simulated user another --user-model"),
        (["--model", "mine"], "as in openai/mine"),
        (["--model", "openai/mine", "--budget", "5"], "--price 0,0 if it is free"),
        (["--user-model", "openai/mine", "--budget", "5"], "--user-price 0,0"),
        (["--api-base", "localhost:8000"], "must look like https://"),
        (["--data", "nowhere.jsonl"], "is not a file"),
    ],
)
def test_what_is_missing_is_named_before_any_work(shop, monkeypatch, words, remedy):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    # Should the check let it through, the call still stays on loopback.
    monkeypatch.setenv("OPENAI_BASE_URL", shop.server.url)
    with pytest.raises(BadInput, match=remedy):
        shop.run("textual", *words)
    assert not shop.out.exists() and not shop.server.requests


def test_a_model_that_cannot_see_is_not_sent_drawings(shop, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    monkeypatch.setenv("OPENAI_BASE_URL", shop.server.url)
    with pytest.raises(BadInput, match=r"shows images to gpt-3\.5-turbo"):
        shop.run("visual", "--model", "gpt-3.5-turbo", "--api-base", "", "--price", "1,1")
    # One that is too new to be listed may well see. This time the folder is what is wrong.
    shop.out.write_text("")
    with pytest.raises(BadInput, match="neither an empty folder"):
        shop.run("visual", "--model", "openai/too-new", "--api-base", "", "--price", "1,1")


def test_without_a_dataset_it_says_how_to_get_one(tmp_path):
    with pytest.raises(BadInput, match="anchorboard ingest"):
        scripted_dialogues.run("--setting", "textual", "--model", "m", "--out", tmp_path / "out")


def test_a_model_at_an_endpoint_of_ones_own_needs_no_price_and_its_key_stays_with_it(shop, monkeypatch):
    monkeypatch.setenv("ANCHORBOARD_MODEL_KEY", "the-coders-key")
    with scripted_model(shop.everybody) as users:
        shop.run("textual", "--model", "openai/mine", "--user-api-base", users.url)
    assert (shop.server.keys, users.keys) == ({"the-coders-key"}, {"none"})
    assert summary(shop)["usage"]["cost_usd"] is None
    assert not any(b"coders-key" in file.read_bytes() for file in shop.out.rglob("*.*") if file.is_file())
