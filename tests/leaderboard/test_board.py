import csv
import gzip
import io
import json
import re

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from markdown_it import MarkdownIt

from leaderboard import paging
from leaderboard.models import Standing
from tests.leaderboard.cast import enter, give_log

CHARTS = ("cost", "tokens", "time", "strict", "tasks", "kinds", "versions", "token-mix", "work")
USAGE = {"cost_usd": 1.5, "input_tokens": 100, "output_tokens": 20, "wall_seconds": 60}


def models(rows):
    return [row["model"] for row in rows]


def first_click(client, board, key):
    return next(h["query"][1:] for h in client.get(f"/boards/{board}/").context["headers"] if h["key"] == key)


@pytest.mark.parametrize(
    ("board", "key", "best"),
    [
        ("vista", "score", "Grok 4.6"),
        ("vista", "cost", "Muse-Spark-1.2-contributor"),
        ("vista", "tokens", "GPT-5.6-sol"),
        ("vista", "effort", "GLM-5.2"),
        ("vista", "name", "Composer 2.5"),
        ("frontalk", "textual_fr", "Gemini-2.5-Pro"),
        ("frontalk", "visual_fr", "GLM-4.1V-Thinking-9B"),
        ("frontalk", "single-turn_pr", "Claude-4-Sonnet"),
    ],
)
def test_the_first_click_puts_the_best_first(published, client, rows, board, key, best):
    assert rows(first_click(client, board, key), board)[0]["model"] == best


@pytest.mark.parametrize("descending", [False, True])
def test_unknown_figures_come_last_both_ways_and_ranks_stay(published, rows, descending):
    found = rows(f"sort={'-' * descending}cost")
    costs = [row["cost_per_task_usd"] for row in found]
    known = sorted((cost for cost in costs if cost is not None), reverse=descending)
    assert costs == known + [None] * 11
    assert sorted(found, key=str) == sorted(rows(), key=str)


def test_search_and_filters_combine_and_keep_ranks(published, suite, rows):
    enter(suite, "Opus at home", [1] * 5, harness="Claude Code")
    assert [row["rank"] for row in rows("q=CLAUDE+opus&origin=published")] == [6, 7, 8]
    assert models(rows("harness=Claude+Code&origin=scored")) == ["Opus at home"]
    assert rows("q=nothing+like+it") == []


def test_latest_harness_compares_versions_as_numbers(suite, rows):
    for version in ("0.9", "0.10-rc.1", "0.10"):
        enter(suite, "A", [1], harness="cli", harness_version=version)
    enter(suite, "B", [0.5], harness="cli", harness_version="0.2")
    assert [row["harness_version"] for row in rows("latest=1")] == ["0.10", "0.2"]


def test_frontalk_stands_in_column_groups_and_can_be_ranked_by_each(published, client, rows):
    headings = client.get("/boards/frontalk/").context["headings"]
    assert headings == [("", 2), ("Textual", 3), ("Single-turn", 2), ("Visual", 3)]
    assert models(rows("condition=single-turn", "frontalk"))[:2] == ["Claude-4-Sonnet", "GPT-OSS-120B"]


def test_a_long_board_is_cut_but_never_before_an_owners_row(suite, client, submitter, monkeypatch):
    monkeypatch.setattr(paging, "ROWS", 2)
    for number in range(3):
        enter(suite, f"Model {number}", [1 - number / 10])
    enter(suite, "Mine", [0], owner=submitter, public=False)
    client.force_login(submitter)
    page = client.get("/boards/vista/").text
    assert ("Model 2" in page, "Mine" in page, "Rows 1–2 of 4" in page) == (False, True, True)
    for path in ("/boards/vista/?page=2", "/boards/vista/?page=99", f"/tasks/{suite.tasks.first().pk}/?rows=2"):
        page = client.get(path).text
        assert ("Model 1" in page, "Model 2" in page) == (False, True)


def test_a_kept_page_follows_every_change(suite, client):
    def ranks():
        return re.findall(r'"rank">(\d).*?">(\w+)</a>.*?>(0\.\d+)<', client.get("/boards/vista/").text)

    enter(suite, "First", [0.5] * 5)
    assert ranks() == [("1", "First", "0.500")]
    second = enter(suite, "Second", [0.9] * 5)
    assert ranks() == [("1", "Second", "0.900"), ("2", "First", "0.500")]
    enter(suite, "Second", [0] * 5)
    assert ranks() == [("1", "First", "0.500"), ("2", "Second", "0.450")]
    second.entrant.delete()
    assert ranks() == [("1", "First", "0.500")]
    suite.name = "Renamed"
    suite.save()
    assert "<h1>Renamed" in client.get("/boards/vista/").text


@pytest.mark.parametrize("view", ["", "charts/", "compare/", "tasks/", "export.csv", "export.md", "export.tex"])
@pytest.mark.parametrize("query", ["", "sort=-%00&condition=x&origin=y&harness=z&q=%ff&chart=w&task=1&group=2"])
def test_an_empty_site_and_a_strange_url_still_give_a_page(db, client, view, query):
    assert client.get(f"/boards/vista/{view}?{query}").status_code == 200


@pytest.mark.parametrize("path", ["/boards/none/", "/boards/vista/export.xls", "/boards/vista/compare/?row=x"])
def test_what_does_not_exist_is_not_found(published, client, path):
    assert client.get(path).status_code == 404


def test_names_stay_text_in_every_export(suite, client):
    names = ["=1+1", "<script>", r"a|b \input{x} 5% [l](u) *é*"]
    for place, name in enumerate(names):
        enter(suite, name, [1 - place / 10], harness="@cli")

    def export(extension):
        return client.get(f"/boards/vista/export.{extension}").content.decode("utf-8-sig")

    table = list(csv.DictReader(io.StringIO(export("csv"))))
    assert (models(table), table[0]["harness"]) == (["'=1+1", *names[1:]], "'@cli")
    assert models(json.loads(export("json"))["rows"]) == names
    markup = MarkdownIt("commonmark").enable("table").render(export("md"))
    assert all(f"<td>{name.replace('<', '&lt;').replace('>', '&gt;')} (1 of 5 tasks)</td>" in markup for name in names)
    assert r"a\textbar{}b \textbackslash{}input\{x\} 5\% {[}l{]}(u)" in export("tex")
    assert r"\textless{}script\textgreater{}" in export("tex")


def test_printed_exports_follow_the_view_and_keep_its_caveats(published, client):
    lines = client.get("/boards/vista/export.md?q=grok&sort=cost").text.splitlines()
    assert "Figures by Guo, Yao, Zhou and Chen, as of 2026-08-19" in lines[0]
    assert lines[4].startswith("| 4 | Grok 4.5 | 0.517 | – |")
    assert lines[5].startswith("| 1 (1–2) | Grok 4.6 | 0.552 ± 0.022 | – |")


def test_the_cost_chart_draws_the_front_of_the_filtered_rows(published, client):
    def front(query):
        line, _points = client.get(f"/boards/vista/charts/?chart=cost&{query}").context["figure"]["data"]
        return list(zip(line["x"], line["y"], strict=True))

    assert front("") == [(0.03, 0.409), (1.77, 0.538), (2.38, 0.552)]
    assert front("harness=Codex") == [(1.68, 0.358), (4.49, 0.507)]


def test_the_other_charts_hold_the_rows_figures(suite, client):
    for version, marks in (("10", (1, 0, 0.5, 0)), ("9", 1)):
        give_log(enter(suite, "A", [marks], harness="cli", harness_version=version).runs.get(), **USAGE)

    def traces(chart):
        return client.get(f"/boards/vista/charts/?chart={chart}").context["figure"]["data"]

    assert traces("tasks")[0]["z"] == [[1, 0, 0, 0, 0], [0.375, 0, 0, 0, 0]]
    assert traces("kinds")[0]["text"] == [["100%"] * 3, ["0%", "50%", "0%"]]
    assert traces("versions")[0]["y"] == [0.2, 0.075, None]
    assert [(trace["name"], trace["x"]) for trace in traces("token-mix")] == [
        ("Input", [100] * 2),
        ("Output", [20] * 2),
    ]
    assert [(trace["name"], trace["x"]) for trace in traces("work")] == [("Write", [1, 1])]


def test_no_page_makes_more_queries_as_the_board_grows(suite, client, make_account):
    owner = make_account("owner")
    mine = enter(suite, "Mine", [1] * 5, owner=owner)
    enter(suite, "Mine", [1] * 5, owner=owner, public=False)
    run = mine.runs.first()
    give_log(run, **USAGE)
    paths = ["/", f"/entrants/{mine.entrant_id}/", f"/runs/{run.pk}/", f"/tasks/{run.task_id}/"]
    paths += [f"/boards/vista/{view}" for view in ("", "tasks/", "compare/", "export.csv")]
    paths += [f"/boards/vista/charts/?chart={chart}" for chart in CHARTS]
    client.force_login(owner)

    def count(path):
        # As after a new score, when the board is loaded afresh.
        Standing.objects.filter(is_public=True).update(revision=F("revision") - 1)
        with CaptureQueriesContext(connection) as queries:
            assert client.get(path).status_code == 200
        return len(queries)

    client.get("/")
    few = {path: count(path) for path in paths}
    enter(suite, "Mine", [1] * 5, [1] * 5, owner=owner)
    for number in range(4):
        give_log(enter(suite, f"M{number}", [0.5] * 5, owner=make_account(f"u{number}")).runs.first(), **USAGE)
    assert {path: count(path) for path in paths} == few


def test_plotly_is_named_only_on_chart_pages(published, client):
    assert not re.search("plotly|charts.js", client.get("/boards/vista/").text + client.get("/").text)
    script = client.get(re.search(r'data-plotly="(.+?)"', client.get("/boards/vista/charts/").text)[1])
    assert b"plotly.js v" in script.content[:100]
    assert "immutable" in script["Cache-Control"]


def test_a_kept_page_is_the_same_for_any_client_and_never_a_signed_in_one(published, client, submitter):
    client.force_login(submitter)
    assert "Sign in" not in client.get("/boards/vista/").text
    client.logout()
    plain, packed = client.get("/boards/vista/"), client.get("/boards/vista/", headers={"Accept-Encoding": "gzip"})
    assert gzip.decompress(packed.content) == plain.content
    assert "Sign in" in plain.text
    assert {"Accept-Encoding", "Cookie"} <= set(packed["Vary"].split(", "))
