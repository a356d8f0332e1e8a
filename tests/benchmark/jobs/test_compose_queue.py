"""Compose projects wait for a worker that has an engine. They are never a 0, and never scored as static sites."""

import io
import zipfile

import django_rq
import pytest

from benchmark.intake.checks import check_zip
from benchmark.jobs.status import status_of
from benchmark.jobs.upkeep import keep_up
from benchmark.live import live_sites
from benchmark.run_files import unpack
from tests.support.samples import WORKING, compose_run_files, run_files, zipped

pytestmark = pytest.mark.django_db(transaction=True)


def test_it_has_its_own_queue_and_says_what_it_needs(submit_files, rq_queue, client, submitter):
    submission = submit_files(compose_run_files("1_notes") | run_files("2_timer"))
    compose, static = submission.runs.order_by("pk")
    keep_up("plain", 1)
    assert [job.args for job in django_rq.get_queue("docker").jobs] == [(compose.pk,)]
    assert [job.args for job in rq_queue.jobs] == [(static.pk,)]
    assert (compose.front_end_only, live_sites(compose)) == (False, {})
    assert [(row.stage, row.position) for row in status_of(submission).runs] == [
        ("needs a Docker worker", None),
        ("", 1),
    ]
    client.force_login(submitter)
    assert "needs a Docker worker" in client.get(submission.get_absolute_url()).text
    keep_up("with an engine", 1, ["default", "docker"])
    assert "needs a Docker worker" not in client.get(submission.get_absolute_url()).text


def test_the_policy_refuses_at_upload_naming_the_service_and_key(small_suite):
    files = compose_run_files("1_notes", more="privileged: true")
    (problem,) = check_zip(io.BytesIO(zipped(files)), "runs.zip").problems
    assert all(word in problem for word in ("r1_1_notes_c4", "web", "privileged"))


def test_empty_folders_and_executable_files_survive_unpacking(submit_files, tmp_path):
    script = zipfile.ZipInfo("r1_1_notes_c4/workspace/start.sh")
    script.external_attr = 0o106777 << 16
    more = {script: "true", "r1_1_notes_c4/workspace/uploads/": "", "r1_1_notes_c4/workspace/node_modules/": ""}
    unpack(submit_files(compose_run_files("1_notes") | more).runs.get(), workspace := tmp_path / "workspace")
    assert [path.name for path in workspace.iterdir() if path.is_dir()] == ["uploads"]
    assert (workspace / "start.sh").stat().st_mode & 0o7777 == 0o755
    assert (workspace / "index.html").read_text() == WORKING
    assert not (workspace / "index.html").stat().st_mode & 0o111
