"""A site in the test's own process: a small suite, accounts, and the ordinary way from a zip to a score."""

import pytest

from tests.support import samples, servers


@pytest.fixture
def small_suite(db, tmp_path):
    from benchmark.ingest.datasets import ingest_datasets

    return ingest_datasets(samples.write_tasks(tmp_path / "small-tasks"))[0].suite


@pytest.fixture
def make_account(db, django_user_model):
    from benchmark.models import Approval

    def make(name, *, approved=True):
        user = django_user_model.objects.create_user(name)
        if approved:
            Approval.objects.create(user=user)
        return user

    return make


@pytest.fixture
def submitter(make_account):
    return make_account("submitter")


@pytest.fixture
def submit_files(small_suite, submitter):
    from django.core.files.uploadedfile import SimpleUploadedFile

    from benchmark.intake import uploads
    from benchmark.intake.checks import Findings

    def submit(files=None, *, owner=submitter, name="runs.zip"):
        upload = uploads.receive(owner, SimpleUploadedFile(name, samples.zipped(files or samples.round_files())))
        return uploads.confirm(upload, Findings.decode(upload.findings).entrant)

    return submit


@pytest.fixture
def score_runs(transactional_db):
    """Runs the real job in this process. Its heartbeat has a connection of its own, so rows must be committed."""
    from benchmark.jobs.scoring import score_run

    def score(*runs):
        for run in runs:
            score_run(run.pk)
            run.refresh_from_db()

    return score


@pytest.fixture
def rq_queue():
    import django_rq

    from anchorboard import programs

    with servers.running(programs.queue_server().command):
        programs.wait_for_queue(30)
        yield django_rq.get_queue()
