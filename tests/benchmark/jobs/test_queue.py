from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from benchmark import submissions
from benchmark.jobs.leases import Lease
from benchmark.jobs.queue import dispatch, enqueued
from benchmark.jobs.status import status_of
from benchmark.jobs.upkeep import keep_up, sign_off
from benchmark.models import Run, Upload, Worker
from tests.support.samples import run_files, zipped

pytestmark = pytest.mark.django_db(transaction=True)


def take_next(rq_queue):
    """What a worker does with a job, less the scoring."""
    lease = Lease.claim(Run, *rq_queue.fetch_job(rq_queue.pop_job_id()).args)
    lease.end(Run.Status.SCORED)
    dispatch()
    return lease.job


def test_submissions_take_turns_in_the_order_that_their_pages_promise(submit_files, rq_queue):
    large = submit_files({n: t for r in range(1, 7) for n, t in run_files("1_notes", folder=f"r{r}").items()})
    take_next(rq_queue)
    small = submit_files()
    promised = {row.run.pk: row.position for s in (large, small) for row in status_of(s).runs if row.position}
    taken = [take_next(rq_queue) for _ in range(8)]
    assert [run.submission for run in taken] == [large, small] * 3 + [large] * 2
    assert [promised[run.pk] for run in taken] == list(range(1, 9))
    assert rq_queue.count == 0


def test_a_lone_submission_gets_every_worker(submit_files, rq_queue):
    submit_files()
    keep_up("one", 1)
    keep_up("two", 1)
    assert len(set(enqueued("run"))) == rq_queue.count == 2


def test_an_upload_is_kept_while_redis_is_away(submit_files, request):
    submission = submit_files()
    rq_queue = request.getfixturevalue("rq_queue")
    keep_up("worker", 1)
    assert take_next(rq_queue).submission == submission


def test_nothing_from_a_new_account_runs_before_approval(submit_files, make_account, rq_queue, admin_client):
    submission = submit_files(owner=(newcomer := make_account("newcomer", approved=False)))
    submissions.cancel(submission)
    submissions.retry(submission, newcomer)
    keep_up("worker", 1)
    assert rq_queue.count == 0
    assert Lease.claim(Run, submission.runs.first().pk) is None
    assert "3 runs waiting for approval" in admin_client.get("/submissions/").text
    admin_client.post(f"/accounts/{newcomer.pk}/approve/")
    assert take_next(rq_queue).submission == submission
    submissions.withdraw_approval(newcomer)
    assert status_of(submission).state == "held"


def test_cancelling_takes_the_run_from_its_job(submit_files):
    submission = submit_files()
    lease = Lease.claim(Run, submission.runs.first().pk)
    assert submissions.cancel(submission) == 3
    assert not lease.end(Run.Status.SCORED)
    assert status_of(submission).state == "cancelled"


def test_stopping_a_worker_costs_its_run_no_attempt(submit_files, settings):
    settings.WORKER_NAME = "leaving"
    run = Lease.claim(Run, submit_files().runs.first().pk).job
    sign_off("leaving")
    run.refresh_from_db()
    assert (run.status, run.attempts) == ("queued", 0)


def test_the_page_says_when_no_worker_is_running(submit_files, client, submitter):
    client.force_login(submitter)
    page = submit_files().get_absolute_url()
    assert "No worker is running" in client.get(page).text
    keep_up("worker", 1)
    text = client.get(page).text
    assert "No worker is running" not in text and "next in the queue" in text and "number 3 in the queue" in text
    Worker.objects.update(heartbeat_at=timezone.now() - timedelta(minutes=2))
    assert "No worker is running" in client.get(page).text


def test_an_upload_that_nobody_confirms_is_cleared_away(small_suite, client, submitter, settings):
    client.force_login(submitter)
    client.post("/submit/", {"archive": SimpleUploadedFile("runs.zip", zipped(run_files("1_notes")))})
    assert Upload.objects.update(created_at=timezone.now() - timedelta(days=2)) == 1
    keep_up("worker", 1)
    assert not list((settings.MEDIA_ROOT / "uploads").iterdir())
