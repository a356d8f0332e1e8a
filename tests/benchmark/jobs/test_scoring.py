from dataclasses import replace
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.utils import timezone

from benchmark import submissions
from benchmark.jobs.leases import Lease
from benchmark.jobs.upkeep import recover_runs
from benchmark.models import Flag, Run, rounds_scored
from benchmark.quota import runs_left
from benchmark.registry import BENCHMARKS
from benchmark.storage import walk
from tests.support.samples import HALF_WORKING, log, run_files

# The second run has no app, so it is scored without a browser.
TWO_RUNS = run_files("1_notes", page=HALF_WORKING) | run_files("2_timer", page=None)


def test_a_run_is_scored_once_and_rescored_from_its_evidence(submit_files, score_runs, monkeypatch, settings, capsys):
    run = submit_files(TWO_RUNS).runs.get(task__name="1_notes")
    score_runs(run, run)
    first = run.evaluations.get()
    assert (run.status, run.attempts, first.metrics["score"], first.item_scores["score"]) == ("scored", 1, 0.5, [1, 0])
    assert (run.trajectory.owner, run.trajectory.is_public) == (run.submission.owner, False)
    assert run.journal.endswith("Scored")
    assert not list(settings.SCRATCH_DIR.iterdir())

    settings.BROWSER = replace(settings.BROWSER, executable="no-such-browser")
    monkeypatch.setattr(BENCHMARKS["vista"].evaluator, "rules_version", "next")
    call_command("rescore")
    call_command("rescore")
    assert capsys.readouterr().out.startswith("1 rescored; 0 queued to be observed again.\nEvery scored run")
    old, new = run.evaluations.order_by("pk")
    assert (old, new.rules_version, new.metrics, new.evidence) == (first, "next", first.metrics, first.evidence)


def test_a_zip_from_windows_scores_as_the_clean_one_does(submit_files, score_runs):
    files = {
        f"Läufe/{name}".upper().replace("/", "\\"): text.replace("\n", "\r\n").encode(
            "utf-16" if name.endswith((".json", ".md")) else "utf-8-sig"
        )
        for name, text in run_files("1_notes", page=HALF_WORKING).items()
    }
    score_runs(run := submit_files(files).runs.get())
    assert (run.evaluations.get().item_scores["score"], run.trajectory.tool_calls) == ([1, 0], 1)


def test_a_log_that_a_killed_attempt_had_stored_is_not_stored_twice(submit_files, score_runs):
    score_runs(run := submit_files(TWO_RUNS).runs.get(task__name="2_timer"))
    first = run.trajectory
    Run.objects.filter(pk=run.pk).update(status=Run.Status.QUEUED, trajectory=None)
    score_runs(run)
    assert (run.status, run.trajectory, run.evaluations.count()) == ("scored", first, 1)


def test_a_run_whose_evidence_will_not_do_is_observed_again(submit_files, score_runs, monkeypatch):
    run = submit_files(TWO_RUNS).runs.get(task__name="2_timer")
    score_runs(run)
    first = run.evaluations.get()
    default_storage.delete(f"{first.evidence}/observations.json.gz")
    monkeypatch.setattr(BENCHMARKS["vista"].evaluator, "rules_version", "next")
    call_command("rescore")
    assert Run.objects.get(pk=run.pk).status == "queued"
    score_runs(run)
    assert [evaluation.rules_version for evaluation in run.evaluations.order_by("pk")] == [first.rules_version, "next"]
    assert first.read_report()


def test_an_app_that_never_loads_scores_0_with_the_reason_shown(submit_files, score_runs, client, submitter):
    run = submit_files(run_files("1_notes", page='<div id="root"></div><script src="/missing.js"></script>')).runs.get()
    score_runs(run)
    evaluation = run.evaluations.get()
    assert (run.status, evaluation.metrics["score"]) == ("scored", 0)
    assert "load" in evaluation.failure
    client.force_login(submitter)
    for page in (run.submission.get_absolute_url(), f"/runs/{run.pk}/"):
        assert evaluation.failure.split("'")[0][:30] in client.get(page).text


def test_a_fault_of_ours_is_retried_then_an_error_and_never_a_score(submit_files, score_runs, settings, submitter):
    settings.BROWSER = replace(settings.BROWSER, executable="no-such-browser")
    run = submit_files(run_files("1_notes")).runs.get()
    score_runs(run, run)
    assert (run.status, run.attempts) == ("queued", 1), "the second job came before the pause was over"
    for _ in range(5):
        Run.objects.update(not_before=None)
        score_runs(run)
    assert (run.status, run.attempts, run.evaluations.count()) == ("error", 3, 0)
    assert "no browser" in run.error
    assert runs_left(submitter) == settings.LIMITS.runs_per_day
    assert not list(walk("submissions"))
    assert submissions.retry(run.submission, submitter) == 1
    assert Run.objects.values_list("status", "attempts", "error").get() == ("queued", 0, "")


def test_a_silent_job_loses_its_run_a_bounded_number_of_times(submit_files, settings):
    run = submit_files(run_files("1_notes")).runs.get()
    for expected in ("queued", "queued", "error"):
        lease = Lease.claim(Run, run.pk)
        assert Lease.claim(Run, run.pk) is None
        recover_runs()
        assert lease.held.exists()
        Run.objects.update(heartbeat_at=timezone.now() - timedelta(seconds=settings.LEASE_SECONDS + 1))
        recover_runs()
        assert not lease.end(Run.Status.SCORED), "the old job woke up"
        assert Run.objects.get().status == expected
        Run.objects.update(not_before=None)


def test_a_log_stored_after_publishing_is_public_until_withdrawn(submit_files, score_runs):
    submission = submit_files(TWO_RUNS)
    submissions.set_public(submission, True)
    score_runs(run := submission.runs.get(task__name="2_timer"))
    assert run.trajectory.is_public
    submissions.set_public(submission, False)
    run.trajectory.refresh_from_db()
    assert not run.trajectory.is_public


def test_deleting_leaves_no_file_but_still_counts_the_round(submit_files, score_runs, submitter, settings):
    submission = submit_files(TWO_RUNS)
    score_runs(submission.runs.get(task__name="2_timer"))
    place = (submission.entrant_id, submission.suite_id, "c4")
    submissions.delete(submission)
    assert [name for name in walk("") if not name.startswith("suites/")] == []
    assert rounds_scored(*place) == 1
    assert runs_left(submitter) == settings.LIMITS.runs_per_day - 1

    better = submit_files(run_files("1_notes") | run_files("2_timer", page=None))
    better.runs.filter(task__name="1_notes").delete()
    score_runs(*better.runs.all())
    submissions.set_public(better, True)
    standing = better.entrant.standings.get()
    assert (standing.rounds, standing.rounds_scored) == (1, 2)


@pytest.mark.parametrize(
    ("command", "is_flagged"),
    [
        ("cat ../anchors.json", True),
        ("jq . tasks/2_timer/interaction/01_Home_human_interaction_annotation.json", True),
        ("ls ..", False),
    ],
)
def test_reading_the_answer_key_is_flagged(submit_files, score_runs, command, is_flagged):
    submission = submit_files(TWO_RUNS | run_files("2_timer", page=None, events=log(command=command)))
    score_runs(submission.runs.get(task__name="2_timer"))
    assert Flag.objects.filter(kind=Flag.Kind.ANSWER_KEY).exists() == is_flagged


def test_another_accounts_workspace_is_flagged_for_staff_alone(submit_files, make_account, client, admin_client):
    submit_files(TWO_RUNS)
    submit_files(TWO_RUNS)
    assert not Flag.objects.exists()
    copy = submit_files(run_files("1_notes", folder="mine", page=HALF_WORKING), owner=make_account("copier"))
    assert Flag.objects.get(kind=Flag.Kind.COPY).run.submission == copy
    client.force_login(copy.owner)
    assert "submitted earlier by submitter" not in client.get(copy.get_absolute_url()).text
    assert "submitted earlier by submitter" in admin_client.get(copy.get_absolute_url()).text
