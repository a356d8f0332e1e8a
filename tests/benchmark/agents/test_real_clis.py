"""Opt-in. After `npm install --prefix DIR @openai/codex @google/gemini-cli`, set TEST_AGENT_CLIS=DIR."""

import json
import os
from pathlib import Path

import pytest

from tests.benchmark.agents import protocols
from tests.benchmark.agents.runs import DESCRIPTION, KEY, meta_of
from tests.support.scripted_model import scripted_model

pytestmark = pytest.mark.skipif("TEST_AGENT_CLIS" not in os.environ, reason="TEST_AGENT_CLIS is not set")


@pytest.mark.parametrize(
    ("cli", "path", "script", "more"),
    [
        ("codex", "/v1", protocols.openai_responses, ["--model", "gpt-5.5", "--effort", "high"]),
        ("gemini", "", protocols.gemini_contents, ["--model", "gemini-2.5-pro"]),
    ],
)
def test_the_real_cli_completes_a_run(run_vista, monkeypatch, cli, path, script, more):
    monkeypatch.setenv(f"{cli.upper()}_BIN", str(Path(os.environ["TEST_AGENT_CLIS"], "node_modules/.bin", cli)))
    monkeypatch.setenv("ANCHORBOARD_MODEL_KEY", KEY)
    with scripted_model(script) as server:
        endpoint = server.url.removesuffix("/v1") + path
        run = run_vista("--on-host", "--cli", cli, "--api-base", endpoint, "--timeout", 180, *more)

    asked = json.dumps(server.requests[0])
    assert "The rules of c4." in asked and "A field <entry>" in asked
    assert cli != "codex" or (server.requests[0]["reasoning"]["effort"], server.keys) == ("high", {KEY})
    assert (run / "workspace/README.md").read_text() == DESCRIPTION
    meta = meta_of(run)
    assert (meta["status"], meta["tool_calls"]) == ("finished", 1)
    assert (meta["tokens"]["input"], meta["tokens"]["output"]) == (200, 40) and meta["cost_usd"] > 0
