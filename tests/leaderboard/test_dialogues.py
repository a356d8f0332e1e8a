"""FronTalk's board and pages."""

import html
import re

import pytest

from benchmark.frontalk.report import Breakage, Verdict
from benchmark.submissions import set_public
from leaderboard.models import Audit, Standing
from tests.leaderboard.cast import announce
from tests.leaderboard.dialogue_cast import MARKUP, enter_dialogues, judge_run, make_dialogues

MIXED = ["kkkk", "lgkk", "lkkn", "nnnn", "klkk"]


@pytest.fixture
def dialogues(db):
    return make_dialogues()


@pytest.fixture
def run(dialogues, submitter):
    return enter_dialogues(dialogues, "Forgetful", ["lgkn"], owner=submitter, ux=(1, 0.5)).runs.get()


def links(page, ending):
    return [html.unescape(url) for url in re.findall(rf'class="grade {ending}" href="([^"]+)"', page)]


def test_figures_pool_tests_and_a_gain_hides_no_loss(dialogues, rows):
    enter_dialogues(dialogues, "Mixed", MIXED, ux=(1, 0.5))
    (row,) = rows(board="frontalk")
    # The last dialogue has three tests a turn. Of 17 early passes five were lost, and one was gained.
    own_passes = 3 + 2 + 3 + 0 + 9
    assert row["textual_pr"] == pytest.approx(100 * (4 + 3 + 2 + 0 + 9) / 28)
    assert row["textual_fr"] == pytest.approx(100 * (5 - 1) / own_passes)
    assert row["textual_lost"] == pytest.approx(100 * 5 / own_passes)
    assert row["textual_ux"] == 75
    assert row["textual_pr_low"] < row["textual_pr"] < row["textual_pr_high"]
    standing = Standing.objects.get()
    assert standing.group_rates == pytest.approx({"0": 4 / 7, "1": 3 / 7, "2": 6 / 7, "3": 5 / 7})
    assert standing.pass_rates == pytest.approx({"function": 10 / 14, "design": 8 / 14})
    figures = {line.pop("label"): {key: each[0] for key, each in line.items()} for line in standing.breakdown}
    assert list(figures) == ["Function", "Design", "Turn 0", "Turn 1", "Turn 2", "Turn 3"]
    # Of turn 1's seven tests five passed at first, three of those were lost, and another was gained.
    assert figures["Turn 1"] == pytest.approx({"pr": 300 / 7, "own": 500 / 7, "fr": 40, "lost": 60})
    assert figures["Design"] == pytest.approx({"pr": 800 / 14, "own": 1000 / 14, "fr": 40, "lost": 60})
    assert figures["Turn 3"].keys() == {"pr", "own"}


def test_a_dialogue_that_is_left_out_fails_its_tests(dialogues, rows):
    enter_dialogues(dialogues, "Short", ["kkkk"] * 4)
    (row,) = rows(board="frontalk")
    assert (row["textual_pr"], row["textual_fr"]) == (pytest.approx(100 * 16 / 28), 0)
    standing = Standing.objects.get()
    assert (standing.breakdown[0]["pr"][0], 100 * standing.pass_rates["function"]) == pytest.approx(
        [row["textual_pr"]] * 2
    )


def test_rows_are_ranked_only_within_one_judge_and_mode(dialogues, published, rows, client):
    enter_dialogues(dialogues, "Good", ["kkkk"] * 5)
    enter_dialogues(dialogues, "Mixed", MIXED)
    enter_dialogues(dialogues, "Other judge", MIXED, judge="another")
    enter_dialogues(dialogues, "Quick", MIXED, judge="a judge, final turn only", mode="final")
    enter_dialogues(dialogues, "Own word", ["kkkk"] * 5, origin="self")
    ours = [row for row in rows(board="frontalk") if row["origin"] != "published"]
    assert [(row["model"], row["rank"]) for row in ours] == [
        ("Good", 1),
        ("Mixed", 2),
        ("Other judge", 1),
        ("Quick", 1),
        ("Own word", None),
    ]
    assert ours[3]["textual_fr"] is None
    page = client.get("/boards/frontalk/").text
    assert "prompts differ from the paper’s" in page
    assert "among the published" not in page


def test_a_rows_links_open_its_own_judges_verdicts(run, client):
    judge_run(run, "kkkk", "a judge, final turn only", "final", None)
    standing = Standing.objects.get()
    assert client.get(f"/runs/{run.pk}/{standing.run_query}").context["evaluation"].judge == "a judge"


def test_a_comparisons_parts_add_up_to_the_pooled_gap(dialogues, client):
    enter_dialogues(dialogues, "Good", ["kkkk"] * 5)
    enter_dialogues(dialogues, "Mixed", MIXED)
    response = client.get("/boards/frontalk/compare/")
    comparison = response.context["comparison"]
    assert comparison.gap == pytest.approx(100 * 10 / 28)
    for parts in (comparison.by_group, comparison.by_kind):
        assert sum(gap.share for gap in parts) == pytest.approx(comparison.gap)
    assert "Condition 1.2" in response.text


def test_the_grid_says_what_became_of_each_test(run, client):
    response = client.get(f"/runs/{run.pk}/")
    lines = [line for turn in response.context["turns"] for line in turn["lines"]]
    assert [(line.fate, [cell.grade for cell in line.cells]) for line in lines] == [
        ("forgotten", ["pass", "", "", "fail"]),
        ("fixed later", ["", "fail", "", "pass"]),
        ("kept", ["", "", "pass", "pass"]),
        ("failed", ["", "", "", "fail"]),
    ]
    assert MARKUP not in response.text
    assert f"/runs/{run.pk}/open/3/" in response.text
    assert "Condition 1.0" not in client.get(f"/runs/{run.pk}/?lost=1").text


def test_a_turn_shows_its_instruction_drawing_diff_and_site(run, client):
    page = client.get(f"/runs/{run.pk}/?turn=1").text
    assert MARKUP not in page
    assert re.search(r'<del data-n="3">.*Version 0.*</del><ins data-n="3">.*Version 1', page)
    assert all(words in page for words in ("Sent 1", "Intent 1", f"/runs/{run.pk}/open/1/"))
    drawing, screenshot = re.findall(r'<a class="picture" href="([^"]+)"', page)
    assert [client.get(url)["Content-Type"] for url in (drawing, screenshot)] == ["image/png"] * 2
    assert "This turn changed no file" in client.get(f"/runs/{run.pk}/?turn=2").text
    assert "not text, or too large" in client.get(f"/runs/{run.pk}/?turn=3").text
    assert [client.get(f"/runs/{run.pk}/?turn={turn}").status_code for turn in ("4", "-1", "x")] == [200] * 3

    set_public(run.submission, False)
    assert [client.get(url).status_code for url in (drawing, screenshot)] == [404, 404]


def test_a_verdict_opens_its_episode_with_the_click_marked_and_leads_back(run, client):
    replay = client.get(links(client.get(f"/runs/{run.pk}/").text, "fail")[0])["Location"]
    step = client.get(f"{replay}2/")
    assert "--left:10.00%;--top:10.00%;--width:20.00%;--height:5.00%;" in step.text
    assert (step.context["step"].title, step.context["step"].text) == ("Buy", "I will try the button.")
    (back,) = step.context["page_links"]
    assert back.label == "Fail on turn 3: Condition 0.0"
    assert client.get(back.url).context["chosen"].key == "0-0"
    assert not client.get("/replays/").context["page"]


def test_the_owner_asks_which_turn_broke_a_test_and_everyone_sees_the_answer(run, client, submitter):
    assert "Find the turn that broke it" not in client.get(f"/runs/{run.pk}/").text
    client.force_login(submitter)
    action = re.search(r'<form method="post" action="([^"]+/inquire/[^"]+)"', client.get(f"/runs/{run.pk}/").text)[1]
    client.post(action)
    assert "Judging the turns between" in client.get(f"/runs/{run.pk}/").text

    between = {1: Verdict(True, "answered"), 2: Verdict(False, "answered")}
    run.inquiries.update(status="scored", answer=Breakage(2, between).encode())
    client.logout()
    response = client.get(f"/runs/{run.pk}/")
    assert "Turn 2 broke it" in response.text
    assert [cell.grade for cell in response.context["turns"][0]["lines"][0].cells] == ["pass", "pass", "fail", "fail"]


def test_hidden_tests_stay_hidden(run, dialogues, client):
    enter_dialogues(dialogues, "Good", ["kkkk"])
    dialogues.hide_items = True
    dialogues.save()
    for path in (f"/runs/{run.pk}/?turn=0", f"/tasks/{run.task_id}/", "/boards/frontalk/compare/"):
        page = client.get(path).text
        assert "Intent" in page
        assert not re.search(r"Condition \d|Because|/episodes/", page), path
    assert client.get(f"/evaluations/{run.evaluations.get().pk}/report.json").status_code == 404


def test_a_task_shows_which_tests_nobody_passes(run, dialogues, client):
    enter_dialogues(dialogues, "Other", ["kkkn"])
    enter_dialogues(dialogues, "Own word", ["kkkk"], origin="self")
    page = client.get(f"/tasks/{run.task_id}/").text
    assert re.findall(r'<span class="number">(?:<span class="badge error">)?(\w+%?)', page) == [
        "50%",
        "100%",
        "100%",
        "nobody",
    ]


def test_staff_audit_every_verdict_once_and_everyone_sees_accuracy_and_kappa(run, client, admin_client):
    judge_run(run, "lgkn", "a judge, final turn only", "final", None)
    path = "/boards/frontalk/judge/"
    while case := admin_client.get(path).context["case"]:
        marked = {"evaluation": case["evaluation"].pk, "episode": case["verdict"].episode}
        assert client.post(path, marked | {"mark": "right"}).status_code == 404
        # The one mistake: the last test should have passed.
        admin_client.post(path, marked | {"mark": "wrong" if case["result"].turn == 3 else "right"})

    run.submission.delete()
    response = client.get(path)
    tally = response.context["judges"]["a judge"][0]
    assert (len(tally.audits), tally.wrong_passes, tally.wrong_fails) == (7, 0, 1)
    chance = 4 / 7 * 5 / 7 + 3 / 7 * 2 / 7
    assert (tally.accuracy, tally.kappa) == pytest.approx((600 / 7, 100 * (6 / 7 - chance) / (1 - chance)))
    assert "Is this verdict right?" not in response.text

    admin_client.post(path, {"undo": Audit.objects.first().pk})
    assert Audit.objects.count() == 6


def test_only_a_judged_board_has_an_audit(suite, client):
    assert client.get("/boards/vista/judge/").status_code == 404


def test_a_row_shows_what_its_dialogues_cost_and_their_labels(run, rows, client):
    run.tokens, run.cost_usd, run.labels = 12_000, 0.25, ["user played by another model"]
    run.save()
    announce(run.submission)
    (row,) = rows(board="frontalk")
    assert (row["tokens_per_task"], row["cost_per_task_usd"], row["cost_is_estimate"]) == (12_000, 0.25, True)
    assert all(run.labels[0] in client.get(path).text for path in ("/boards/frontalk/", f"/runs/{run.pk}/"))


def test_a_run_that_waits_for_its_judge_is_held_and_can_be_opened(dialogues, rows, client):
    submission = enter_dialogues(dialogues, "Waiting", ["kkkk"], judge="")
    submission.runs.update(status="held")
    submission.runs.get().evaluations.all().delete()
    announce(submission)
    (row,) = rows(board="frontalk")
    assert (row["group"], row["rank"], row["textual_pr"]) == ("Scored here · waiting for a judge", None, None)
    for path in ("/", f"/entrants/{submission.entrant_id}/", "/boards/frontalk/charts/", "/boards/frontalk/export.csv"):
        assert client.get(path).status_code == 200
    assert "Open this app" in client.get(f"/runs/{submission.runs.get().pk}/").text
