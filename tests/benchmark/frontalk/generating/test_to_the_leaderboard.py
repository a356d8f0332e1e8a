import pytest
import requests
from django.core.management import call_command

from benchmark.frontalk.generating.command import SETTINGS
from tests.support import scripted_dialogues
from tests.support.scripted_model import MODEL, scripted_model
from tests.support.servers import Site

pytestmark = [pytest.mark.full, pytest.mark.django_db]


def test_each_setting_and_acecoder_goes_from_one_command_to_a_row(tmp_path, monkeypatch, settings):
    settings.BROWSER = scripted_dialogues.OFFLINE
    data = scripted_dialogues.write_dataset(tmp_path / "dataset")
    call_command("ingest", data)
    ways = [[setting] for setting in SETTINGS] + [["textual", "--acecoder"]]
    with scripted_model(scripted_dialogues.Everybody(forgets=True)) as server:
        judge = {"ANCHORBOARD_JUDGE_MODEL": MODEL, "ANCHORBOARD_JUDGE_API_BASE": server.url}
        site = Site(tmp_path / "home", ANCHORBOARD_DEMO="false", **judge)
        site.command("ingest", data)
        with site.serving():
            site.token_for_admin()
            monkeypatch.setenv("ANCHORBOARD_TOKEN", site.token)
            for way in ways:
                models = ["--model", MODEL, "--user-model", MODEL, "--api-base", server.url]
                submit = ["--submit", site.url, "--publish", "--judge-budget", "5"]
                call_command("run", "frontalk", "--setting", *way, *models, "--out", tmp_path / "".join(way), *submit)
            export = f"{site.url}/boards/frontalk/export.json?origin=scored&condition="
            ours = [row for name in SETTINGS for row in requests.get(export + name, timeout=60).json()["rows"]]

    assert {row["model"] for row in ours} == {MODEL}
    # The coder breaks its first button when it adds the second. Only AceCoder notices.
    figures = [(row[f"{row['condition']}_pr"], row.get(f"{row['condition']}_fr")) for row in ours]
    assert dict(zip(((row["condition"], row["harness"]) for row in ours), figures, strict=True)) == {
        ("single-turn", ""): (50, None),
        ("textual", ""): (50, 100),
        ("visual", ""): (50, 100),
        ("clarification", ""): (50, 100),
        ("preference", ""): (50, 100),
        ("textual", "AceCoder"): (100, 0),
    }
