"""A judged submission short of the judge itself: waiting, budgets, stored episodes and self-reported rows."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from benchmark import submissions
from benchmark.budgets import request_judging
from benchmark.faults import BadInput, OverBudget, PlatformFault
from benchmark.ingest.datasets import ingest_datasets
from benchmark.intake import uploads
from benchmark.jobs.judge import hold_for_budget, judge_for
from benchmark.jobs.leases import Lease
from benchmark.jobs.status import status_of
from benchmark.jobs.upkeep import keep_up
from benchmark.judging import JudgeOptions
from benchmark.models import ApiToken, Budget, Run, Submission, Suite, Task
from benchmark.plugin import EntrantName
from benchmark.quota import runs_left
from benchmark.storage import walk
from replays.models import Trajectory
from tests.support.dialogue_samples import METRICS, output_zip, write_dialogues
from tests.support.samples import log

pytestmark = pytest.mark.django_db(transaction=True)
KEY = "a" * 64


@pytest.fixture(autouse=True)
def dialogues(tmp_path, settings):
    settings.JUDGE = JudgeOptions("openai/gpt-4o")
    ingest_datasets(write_dialogues(tmp_path / "dataset"))


@pytest.fixture
def submit(tmp_path_factory, submitter):
    def submit(owner=submitter, cap_usd=None, **parts):
        data = output_zip(tmp_path_factory.mktemp("output"), **parts)
        upload = uploads.receive(owner, SimpleUploadedFile("run.zip", data))
        return uploads.confirm(upload, EntrantName("Coder"), cap_usd=cap_usd)

    return submit


@pytest.fixture
def started(submit, admin_user):
    def start(cap_usd=1, **options):
        request_judging(submission := submit(**options), "full", cap_usd, admin_user)
        return submission

    return start


@contextmanager
def at_work(run):
    lease = Lease.claim(Run, run.pk)
    with judge_for(lease.job, lease) as judge:
        yield lease, judge


def test_references_can_come_after_a_lone_data_file(tmp_path, capsys):
    call_command("ingest", str(tmp_path / "dataset/data.jsonl"))
    call_command("ingest", str(tmp_path / "dataset/outputs_comparison_ref"))
    assert "references for 2 of its 2 tasks" in capsys.readouterr().out
    assert Suite.objects.count() == 1 and all(task.read_materials() for task in Task.objects.all())


@pytest.mark.parametrize(
    ("model", "advice"), [("", "ANCHORBOARD_JUDGE_MODEL"), ("openai/mine", "ANCHORBOARD_JUDGE_PRICE")]
)
def test_without_a_judge_or_a_price_it_says_what_to_set(submit, settings, admin_user, admin_client, model, advice):
    settings.JUDGE = JudgeOptions(model)
    page = (submission := submit(admin_user, cap_usd=5)).get_absolute_url()
    assert advice in admin_client.get(page).text
    admin_client.post(f"{page}judge/", {"mode": "full", "cap_usd": 5})
    assert status_of(submission).state == "held" and not Budget.objects.exists()


def test_nothing_is_queued_until_staff_give_a_budget(submit, make_account, client, admin_client, rq_queue):
    submission = submit(owner=(owner := make_account("newcomer", approved=False)))
    page = submission.get_absolute_url()
    client.force_login(owner)
    submissions.approve(owner)
    submissions.cancel(submission)
    submissions.retry(submission, owner)
    assert "Only staff" in client.post(f"{page}judge/", {"mode": "final", "cap_usd": 5}, follow=True).text
    client.post(f"{page}judge/", {"mode": "final"})
    assert set(submission.runs.values_list("status", flat=True)) == {"held"}
    assert "waits for a budget" in admin_client.get("/submissions/").text
    assert "about $" in admin_client.get(page).text

    admin_client.post(f"{page}judge/", {"mode": "final", "cap_usd": 5})
    submission.refresh_from_db()
    assert (submission.judge, submission.budget.cap_usd) == ("openai/gpt-4o, final turn only", 5)
    assert (submission.budget.input_price, submission.budget.output_price) == pytest.approx((2.5, 10))
    keep_up("without a judge", 1)
    assert rq_queue.count == 0 and "No running worker has a judge" in status_of(submission).waiting_for


@pytest.mark.parametrize("fields", [{"judge_budget": "nan"}, {"judge_budget": -1}, {"mode": "most"}])
def test_a_bad_budget_or_mode_is_refused_and_keeps_nothing(client, admin_user, tmp_path, fields):
    archive = SimpleUploadedFile("run.zip", output_zip(tmp_path / "output", with_results=True))
    token = {"Authorization": f"Bearer {ApiToken.issue(admin_user, 'test')}"}
    response = client.post("/api/submissions", {"archive": archive, "model": "Coder", **fields}, headers=token)
    assert response.status_code == 400
    assert not Submission.objects.exists() and {name.split("/")[0] for name in walk("")} == {"suites"}


def test_the_cap_holds_when_two_jobs_spend_at_once(started):
    submission = started(cap_usd=1)

    def spend(ledger):
        with pytest.raises(OverBudget):
            while True:
                if ledger.reserve(0.1):
                    ledger.settle(0.1, 0.07)

    with ExitStack() as jobs, ThreadPoolExecutor(8) as pool:
        ledgers = [jobs.enter_context(at_work(run))[1].ledger for run in submission.runs.all()]
        list(pool.map(spend, ledgers * 4))
    budget = Budget.objects.get()
    # With 13 calls paid for, 0.09 is left, and a call can cost 0.10.
    assert (budget.calls, budget.spent_usd, budget.reserved_usd) == (13, pytest.approx(0.91), {})


def test_what_a_dead_job_set_aside_stays_counted_and_it_can_spend_no_more(started, admin_user):
    first, second = (submission := started(cap_usd=1)).runs.all()
    with at_work(first) as (dying, dead), at_work(second) as (lease, judge):
        assert dead.ledger.reserve(0.6) and not judge.ledger.reserve(0.6)
        dying.fail("Killed.")
        with pytest.raises(PlatformFault):
            dead.ledger.reserve(0.1)
        with pytest.raises(OverBudget):
            judge.ledger.reserve(0.6)
        hold_for_budget(lease)
    submissions.approve(submission.owner)
    assert set(submission.runs.values_list("status", flat=True)) == {"held"}
    request_judging(submission, "full", 2, admin_user)
    assert set(submission.runs.values_list("status", flat=True)) == {"queued"}


def test_new_rules_spend_nothing_until_staff_say_so(started, capsys):
    for run in (submission := started()).runs.all():
        run.evaluations.create(rules_version="0", judge=submission.judge, metrics={}, item_scores={})
    submission.runs.update(status="scored")
    call_command("rescore")
    assert "2 wait for staff" in capsys.readouterr().out
    assert set(submission.runs.values_list("status", flat=True)) == {"held"}


def test_a_worker_with_another_judge_does_not_stand_in(started, settings):
    run = started().runs.first()
    settings.JUDGE = replace(settings.JUDGE, model="other")
    with pytest.raises(PlatformFault, match="this worker's judge is other"), at_work(run):
        pass


def test_an_attempt_that_stores_a_verdict_is_not_the_last(started, settings):
    run = started().runs.first()
    Run.objects.update(attempts=settings.RUN_ATTEMPTS - 1)
    with at_work(run) as (lease, judge):
        judge.episodes.put(KEY, b"pass", {"log.jsonl": b""})
        lease.fail("Rate limited.")
    assert Run.objects.get(pk=run.pk).status == "queued"


def test_episodes_are_reused_within_an_account_and_go_with_their_last_run(started, make_account):
    first, again, strangers = started(), started(), started(owner=make_account("stranger"))
    with at_work(first.runs.first()) as (_, judge):
        judge.episodes.put(KEY, b"pass", {"log.jsonl": b"steps", "1.jpg": b"picture"})
        judge.episodes.put(KEY, b"fail", {"log.jsonl": b"late"})
    with at_work(strangers.runs.first()) as (_, judge):
        assert judge.episodes.get(KEY) is None
    with at_work(again.runs.first()) as (_, judge):
        assert judge.episodes.get(KEY) == b"pass"
        submissions.delete(first)
        assert judge.episodes.file(KEY, "1.jpg") == b"picture"
    assert len(list(walk("episodes"))) == 1
    again.owner.delete()
    assert not list(walk("episodes"))


def test_an_episodes_replay_is_made_on_opening_and_follows_its_submission(started, client, admin_client, submitter):
    run = (submission := started()).runs.first()
    with at_work(run) as (_, judge):
        judge.episodes.put(KEY, b"pass", {"events.jsonl": log().encode()})
    address = f"/runs/{run.pk}/episodes/{KEY}/"
    assert client.get(address).status_code == 404 and not Trajectory.objects.exists()
    replay = admin_client.get(address)["Location"]
    assert (admin_client.get(address)["Location"], Trajectory.objects.get().owner) == (replay, submitter)
    for is_public in (False, True, False, True):
        submissions.set_public(submission, is_public)
        assert (client.get(replay).status_code == 200) is is_public

    admin_client.post(f"/admin/benchmark/suite/{submission.suite_id}/change/", {"name": "Hidden", "hide_items": "on"})
    submissions.set_public(Submission.objects.get(), True)
    client.force_login(submitter)
    closed = [replay, address, admin_client.get(address)["Location"]]
    submissions.set_public(Submission.objects.get(), True)
    assert {client.get(url).status_code for url in closed} == {404}
    submissions.delete(submission)
    assert not Trajectory.objects.exists()


def test_result_files_give_a_self_reported_row_at_once(submit, submitter, client, settings):
    submission = submit(with_results=True)
    assert runs_left(submitter) == settings.LIMITS.runs_per_day - 2
    submissions.set_public(submission, True)
    rows = client.get("/api/boards/frontalk?q=Coder").json()["rows"]
    (row,) = (row for row in rows if row["origin"] == "self-reported")
    assert (row["rank"], row["judge"], {key: row[f"textual_{key}"] for key in METRICS}) == (
        None,
        "their/judge",
        METRICS,
    )
    submissions.delete(submission.self_reported)
    assert len(list(walk("uploads"))) == 1


def test_a_zip_of_result_files_alone_is_only_self_reported(submit, admin_user):
    submission = submit(with_sites=False, with_results=True)
    assert (Submission.objects.get().origin, status_of(submission).totals[0].metrics) == ("self", METRICS)
    with pytest.raises(BadInput, match="no sites"):
        request_judging(submission, "full", 1, admin_user)
    submissions.delete(submission)
    assert {name.split("/")[0] for name in walk("")} == {"suites"}


def test_validate_prints_the_metrics_in_percent(tmp_path, capsys):
    (path := tmp_path / "run.zip").write_bytes(output_zip(tmp_path / "output", with_results=True))
    call_command("validate", str(path), "--json")
    (report,) = json.loads(capsys.readouterr().out)["self_reported"]
    assert (report["judge"], report["condition"], report["metrics"]) == ("their/judge", "textual", METRICS)
    call_command("validate", str(path))
    assert "PR 62.5, FR 20.0, Lost 40.0, UX 75.0" in capsys.readouterr().out
