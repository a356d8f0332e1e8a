import pytest

from leaderboard.models import Standing
from tests.leaderboard.cast import enter, give_log


@pytest.fixture
def compare(client):
    def get(*models, query=""):
        rows = [Standing.objects.filter(entrant__model=model).order_by("pk").first().pk for model in models]
        return client.get(f"/boards/vista/compare/?{query}" + "".join(f"&row={row}" for row in rows))

    return get


def test_the_published_leaders_cannot_be_told_apart(published, compare):
    page = compare("Grok 4.6", "GPT-5.6-sol")
    comparison = page.context["comparison"]
    assert comparison.second.entrant.harness == "CAMEL single"
    assert comparison.wins == (5, 5)
    assert "+0.014" in page.text
    assert "Grok 4.6 and GPT-5.6-sol cannot be told apart: they win 5 tasks each" in page.text


def test_a_row_without_task_scores_gets_no_interval_and_no_verdict(published, compare):
    comparison = compare("fable-5", "Grok 4.6").context["comparison"]
    assert comparison.difference is None
    assert comparison.verdict.startswith("Grok 4.6 leads fable-5 by 0.019, but they share too few")


def test_a_row_that_waits_for_its_score_is_not_compared_unasked(published, suite, compare):
    enter(suite, "Waiting", ["queued"])
    comparison = compare().context["comparison"]
    assert (comparison.first.entrant.model, comparison.second.entrant.model) == ("Grok 4.6", "GPT-5.6-sol")


def test_a_clear_gap_names_the_leader_whichever_side_it_is_on(suite, compare):
    enter(suite, "Weak", [0.1, 0.2, 0.1, 0.2, 0.1])
    enter(suite, "Strong", [0.9, 0.8, 0.9, 0.8, 0.9])
    page = compare("Weak", "Strong")
    assert "Strong is better than Weak: ahead on 5 of 5 tasks, and by 0.720" in page.text
    assert "On Strict, A − B is −0.360" in page.text


def test_the_parts_of_a_gap_add_up_to_it_and_lead_to_the_evidence(suite, compare):
    whole = enter(suite, "Whole", [1] * 5)
    flawed = enter(suite, "Flawed", [(1, 0, 1, 1), (1, 1, 0, 0), 1, 1, 1], [1, (1, 1, 0, 0), 1, 1, None])
    logs = [give_log(submission.runs.get(task__name="2_forum", round=1)) for submission in (whole, flawed)]
    page = compare("Whole", "Flawed")
    comparison = page.context["comparison"]
    assert comparison.gap == pytest.approx(0.225)
    assert sum(gap.share for gap in comparison.by_group) == pytest.approx(0.225)
    assert {gap.part: round(gap.share, 3) for gap in comparison.by_kind} == {
        "link": 0.1,
        "toggle": 0.075,
        "field": 0.05,
    }
    assert (page.context["shown_task"].name, page.context["shown_group"]) == ("2_forum", "02_Archive")
    assert all(log.get_absolute_url() in page.text for log in logs)
    assert len(compare("Whole", "Flawed", query="task=1_shop").context["sheets"]) == 3


def test_unlike_and_unfinished_rows_say_so(suite, compare):
    enter(suite, "Whole", [1] * 5)
    enter(suite, "Front", [0.5] * 5, front_end_only=True)
    enter(suite, "Waiting", ["queued"])
    assert "not measured the same way" in compare("Whole", "Front").text
    assert "cannot be compared yet" in compare("Whole", "Waiting").text


def test_rows_of_one_model_are_named_by_what_differs(suite, compare):
    enter(suite, "A", [1] * 5, harness="cli", harness_version="1")
    enter(suite, "A", [0] * 5, harness="cli", harness_version="2")
    assert compare().context["comparison"].names == ("A (1)", "A (2)")
