from datetime import date

import pytest
from django.core.management import CommandError, call_command
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmark.faults import BadInput
from benchmark.ingest.figures import load_shipped_figures
from benchmark.ingest.tables import Row
from benchmark.models import PublishedResult

CLEAN = 'model,harness,score,sd,tokens_per_task,cost_per_task_usd,note\nCafé 1,cli,0.552,0.02,438000,2.38,"one, two"\n'
VARIANTS = {
    "clean": CLEAN.encode(),
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "NUL padding": CLEAN.replace("two", "two\0").encode(),
    "units row": CLEAN.replace("note\n", "note\n,,,,(tokens),(USD),\n").encode(),
    "UTF-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "title and empty rows": f"Results, August\n\n,,,\n{CLEAN}\n,,,,,,\nSource: the paper\n".encode(),
    "German": "Model;Harness;Score;SD;Tokens per task;Cost per task (USD);Note\n"
    "Café 1;cli;0,552;0,02;438.000;2,38;one, two".encode(),
    "formatted": "model\tharness\tscore\tsd\ttokens_per_task\tcost_per_task_usd\tnote\n"
    " Café 1 \tcli\t55.2%\t2%\t438,000\t$2.38\tone, two".encode(),
}


@pytest.fixture
def ingest(db, tmp_path):
    def run(content, *options):
        (path := tmp_path / "figures.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
        call_command("ingest", str(path), *options)

    return run


def test_the_shipped_figures(db):
    load_shipped_figures()
    vista = PublishedResult.objects.filter(benchmark="vista")
    assert vista.count() == 21
    top = vista.get(entrant__model="Grok 4.6")
    assert (top.metrics, top.standard_deviation, top.as_of) == ({"score": 0.552}, 0.022, date(2026, 8, 19))
    assert len(top.task_scores) == 30
    assert vista.get(entrant__model="Kimi K3").cost_per_task_usd is None
    frontalk = {r.condition: r.metrics for r in PublishedResult.objects.filter(entrant__model="Qwen3-8B")}
    assert frontalk == {"single-turn": {"pr": 54.3, "ux": 45.8}, "textual": {"pr": 59.9, "fr": 13.9, "ux": 57.8}}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_table_is_read_however_it_was_saved(ingest, variant):
    ingest(VARIANTS[variant])
    row = PublishedResult.objects.get(entrant__model="Café 1", entrant__harness="cli")
    assert (row.metrics, row.standard_deviation) == ({"score": 0.552}, 0.02)
    assert (row.tokens_per_task, row.cost_per_task_usd, row.note) == (438000, 2.38, "one, two")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("model,score\nA,0.5\nB,55.2", "line 3: score is “55.2”; it should be a number from 0 to 1"),
        ("model,score\nA,0.5\nB,high", "line 3: score is “high”"),
        ("model,score\nA,0.5\nA,0.6", "line 3: .*an earlier row"),
        ("model,score\nA,0.5\nB,0,6", "line 3: more cells than headings"),
        ("model;score;cost_per_task_usd\nA;0.5;1,234", "decimals or thousands"),
        ("model,task,score\nA,6_chat,0.5", "Ingest its leaderboard first"),
        ("name,height\nA,2", "holds nothing to ingest"),
    ],
)
def test_a_bad_table_names_its_cell_and_changes_nothing(ingest, table, cause):
    with pytest.raises(CommandError, match=cause):
        ingest(table)
    assert not PublishedResult.objects.filter(entrant__model="A").exists()


def test_newer_figures_replace_the_shipped_ones_and_stay(ingest, capsys):
    table = "model,harness,harness_version,effort,score\nGrok 4.6,cursor-agent,2026.08.11,HIGH,0.6"
    ingest(table, "--as-of=2026-12-01")
    ingest(table)
    load_shipped_figures()
    row = PublishedResult.objects.get(entrant__model="Grok 4.6")
    assert (row.metrics, row.as_of) == ({"score": 0.6}, date(2026, 12, 1))
    assert capsys.readouterr().out.endswith("0 published results added or changed.\n")


@settings(derandomize=True, deadline=None)
@given(st.text("0123456789.,%$e- ∞naif", max_size=12))
def test_any_cell_is_a_number_in_range_unknown_or_a_message(text):
    try:
        value = Row("here", {"x": text}).whole_number("x", 1000)
    except BadInput as error:
        assert "here: x" in str(error)
    else:
        assert value is None or 0 <= value <= 1000
