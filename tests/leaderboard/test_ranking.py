import statistics

import pytest

from benchmark import submissions
from benchmark.models import PublishedResult
from leaderboard.models import Standing
from tests.leaderboard.cast import TASKS, announce, enter, evaluate, give_log, make_suite


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def test_a_score_is_the_mean_of_rounds_with_their_deviation(suite, rows):
    enter(suite, "A", [1, 1, 1, 0, 0], [0.5] * 5, [0.1] * 5)
    (row,) = rows()
    assert pick([row], "score", "strict", "localization", "rounds") == [(0.4, 0.2, 1, 3)]
    assert row["sd"] == pytest.approx(statistics.stdev([0.6, 0.5, 0.1]), abs=1e-6)
    assert row["interval_low"] < 0.4 < row["interval_high"]


def test_a_missing_task_counts_zero_and_is_marked(suite, rows, client):
    enter(suite, "A", [1, 1, None, None, None])
    assert pick(rows(), "rank", "score", "tasks_run", "sd") == [(1, 0.4, 2, None)]
    assert "2 of 5 tasks" in client.get("/boards/vista/").text


@pytest.mark.parametrize(
    ("status", "label"),
    [("error", "1 run in error"), ("queued", "1 run unfinished"), ("cancelled", "1 run unfinished")],
)
def test_an_unscored_run_holds_its_row_and_is_never_a_zero(suite, rows, client, status, label):
    enter(suite, "Held", [1] * 5, [1, 1, 1, 1, status])
    enter(suite, "Done", [0.2] * 5)
    assert pick(rows(), "model", "rank", "score", "held") == [("Done", 1, 0.2, False), ("Held", None, 1, True)]
    assert label in client.get("/boards/vista/").text


def test_a_row_appears_before_its_first_score_and_is_ranked_after_its_last(suite, rows):
    submission = enter(suite, "A", ["queued"])
    assert pick(rows(), "rank", "score") == [(None, None)]
    row_id = Standing.objects.get().pk
    submission.runs.update(status="scored")
    evaluate(submission.runs.get(), 1)
    announce(submission)
    assert pick(rows(), "rank", "score") == [(1, 0.2)]
    assert Standing.objects.get().pk == row_id


def test_only_like_is_ranked_with_like(suite, rows):
    enter(suite, "Whole", [0.2] * 5)
    enter(suite, "Front", [0.9] * 5, front_end_only=True)
    enter(suite, "Old", [0.8] * 5, rules="0")
    enter(suite, "Claimed", [1] * 5, origin="self")
    enter(suite, "Blind", [0.7] * 5, condition="c0")
    enter(make_suite("demo", is_demo=True), "Toy", [1] * 5)
    assert pick(rows(), "model", "group", "rank") == [
        ("Whole", "Scored here", 1),
        ("Front", "Scored here · front end only", 1),
        ("Claimed", "Self-reported", None),
        ("Old", "Scored here · older rules (version 0)", 1),
    ]
    assert pick(rows("condition=c0"), "model", "rank") == [("Blind", 1)]
    assert pick(rows(board="demo"), "model", "rank") == [("Toy", 1)]


def test_a_rescore_keeps_the_old_row_and_holds_the_new_until_it_is_whole(suite, rows, client):
    submission = enter(suite, "A", [0.8] * 5, rules="0")
    first, *others = submission.runs.all()
    evaluate(first, 0.4)
    announce(submission)
    assert pick(rows(), "rules_version", "rank", "score")[1] == ("0", 1, 0.8)
    assert rows()[0]["held"]
    for run in others:
        evaluate(run, 0.4)
    announce(submission)
    assert pick(rows(), "rank", "score") == [(1, 0.4), (1, 0.8)]
    assert client.get(f"/runs/{first.pk}/").context["evaluation"].metrics["score"] == 0.4
    assert "older rules (version 0)" in client.get(f"/runs/{first.pk}/?version=0").text


def test_rank_ranges_show_ties(suite, rows):
    enter(suite, "A", [0.9, 0.7, 0.9, 0.7, 0.9])
    enter(suite, "B", [0.7, 0.9, 0.7, 0.9, 0.7])
    enter(suite, "C", [0.3, 0.2, 0.3, 0.2, 0.3])
    enter(suite, "D", [0.3, 0.2, 0.3, 0.2, 0.3])
    enter(suite, "E", [0] * 5)
    assert pick(rows(), "rank", "rank_best", "rank_worst") == [(1, 1, 2), (2, 1, 2), (3, 3, 4), (3, 3, 4), (5, 5, 5)]


def test_rounds_that_are_kept_back_or_deleted_are_counted(suite, submitter, client, rows):
    enter(suite, "A", [0.9] * 5, owner=submitter)
    enter(suite, "A", [0.1, "cancelled"], owner=submitter, public=False)
    submissions.delete(enter(suite, "A", [0.2] * 5, owner=submitter, public=False))
    assert pick(rows(), "rank", "score", "rounds", "rounds_scored") == [(1, 0.9, 1, 3)]
    assert "1 of 3 rounds published" in client.get("/boards/vista/").text


def test_usage_is_the_median_of_the_runs_that_have_it(suite, rows):
    runs = enter(suite, "A", [1] * 5).runs.all()
    for run, cost in zip(runs, [1, 2, 90, None], strict=False):
        give_log(run, cost_usd=cost, cost_kind="estimated", input_tokens=100, output_tokens=20, wall_seconds=None)
    figures = pick(rows(), "cost_per_task_usd", "cost_is_estimate", "tokens_per_task", "seconds_per_task")
    assert figures == [(2, True, 120, None)]


def test_published_rows_need_no_suite_and_get_no_invented_interval(published, rows, client):
    grok, camel, fable, *others = rows()
    assert pick([grok, camel], "score", "sd", "rank_best", "rank_worst") == [(0.552, 0.022, 1, 2), (0.538, 0.016, 1, 2)]
    assert pick([fable], "rank", "strict", "sd", "interval_low", "rounds") == [(3, None, None, None, None)]
    assert len(others) == 18
    assert client.get("/boards/vista/").text.count("8 of 10 tasks") == 2


@pytest.mark.parametrize(("model", "mean", "deviation"), [("Grok 4.6", 0.5525, 0.022), ("GPT-5.6-sol", 0.538, 0.016)])
def test_the_published_rounds_give_the_published_figures(published, model, mean, deviation):
    rounds = Standing.objects.get(entrant__model=model, rounds=3).round_scores
    assert statistics.mean(rounds) == pytest.approx(mean, abs=0.0003)
    assert round(statistics.stdev(rounds), 3) == deviation


def test_a_whole_app_on_the_authors_tasks_is_placed_among_the_published(published, client):
    names = list(Standing.objects.get(entrant__model="Grok 4.6").task_means)
    theirs, other = make_suite("vista", names), make_suite("other")
    enter(theirs, "Whole", [0.52] * 10)
    enter(theirs, "Front", [0.9] * 10, front_end_only=True)
    enter(other, "Elsewhere", [0.9] * 5)
    page = client.get("/boards/vista/").text
    assert page.count("among the published") == page.count("would be 4th among the published") == 1
    assert "among the published" not in client.get("/boards/other/").text


def test_the_authors_runs_are_evidence_for_their_row_and_never_change_it(suite, rows, client):
    submission = enter(suite, "Theirs", [0.9], origin="published", rules="published")
    result = PublishedResult.objects.create(
        entrant=submission.entrant, benchmark="vista", condition="c4", metrics={"score": 0.5}
    )
    announce(submission)
    assert pick(rows(), "score", "localization", "interval_low") == [(0.5, None, None)]
    assert "missing" not in client.get(f"/entrants/{submission.entrant_id}/").text

    result.task_scores = [{"task": task, "round": 1, "metrics": {"score": 0.5}} for task in TASKS]
    result.save()
    announce(submission)
    assert Standing.objects.get().round_scores == [0.5]
    assert f"/runs/{submission.runs.get().pk}/" in client.get(f"/entrants/{submission.entrant_id}/").text


def test_a_deleted_entrant_leaves_the_board(suite, rows):
    submission = enter(suite, "A", [1] * 5)
    assert rows()
    submission.entrant.delete()
    announce(submission)
    assert rows() == []
