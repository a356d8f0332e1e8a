"""Things die in the middle of a submission. Every run still ends scored once, as if nothing had happened."""

import os
import sqlite3
import subprocess
from contextlib import closing, contextmanager, suppress

import psutil
import pytest
from redis import Redis
from rq import Queue

from tests.support.samples import HALF_WORKING, round_files, run_files, write_tasks, zipped
from tests.support.servers import Site, eventually, is_alive, short_folder

pytestmark = pytest.mark.full
RUNS = zipped(round_files() | run_files("2_timer", page=HALF_WORKING))
UNDISTURBED = [1, 0.5, 1]


@contextmanager
def small_site(folder, home):
    site = Site(home, ANCHORBOARD_DEMO="false", ANCHORBOARD_LEASE_SECONDS="4", ANCHORBOARD_WEB_WORKERS="1")
    site.command("ingest", write_tasks(folder / "tasks"))
    with site.serving():
        site.token_for_admin()
        yield site


@pytest.fixture(scope="module")
def site():
    with short_folder() as folder, small_site(folder, folder / "home") as site:
        yield site


@pytest.fixture(scope="module")
def undisturbed(site):
    metrics = [run["metrics"] for run in site.finished(site.submit(RUNS))["runs"]]
    assert [run["score"] for run in metrics] == UNDISTURBED
    return metrics


def query(site, sql, *values):
    with closing(sqlite3.connect(f"file:{site.home}/db.sqlite3?mode=ro", uri=True, timeout=30)) as database:
        return database.execute(sql, values).fetchall()


class Job:
    """The processes of the job that has a page open just now."""

    def __init__(self, site):
        def lineage():
            for renderer in site.processes("--type=renderer"):
                with suppress(psutil.Error):
                    parents = renderer.parents()
                    return [renderer, *parents[: parents.index(site.process)]]
            return None

        *self.browser, self.driver, self.process, self.worker = eventually(lineage, what="a browser")
        self.started = self.process.children(recursive=True)


def kill(*processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def kill_the_job_while_its_browser_hangs(site, job):
    # Stopped, they cannot notice that the job has gone: only the sweep can end them.
    for process in [job.driver, *job.browser]:
        with suppress(psutil.NoSuchProcess):
            process.suspend()
    kill(job.process)


def wipe_and_restart_redis(site, job):
    Redis(unix_socket_path=str(site.home / "queue.sock")).flushall()
    kill(*(child for child in site.process.children() if child.name().endswith("-server")))


def deliver_every_job_twice(site, job):
    queue = Queue(connection=Redis(unix_socket_path=str(site.home / "queue.sock")))
    for (run,) in query(site, "SELECT id FROM benchmark_run") * 2:
        queue.enqueue("benchmark.jobs.scoring.score_run", run)


def freeze_the_job_past_its_lease(site, job):
    ((run,),) = query(site, "SELECT id FROM benchmark_run WHERE status = 'running'")
    # Holding the write lock shows that the job is not frozen with it.
    with closing(sqlite3.connect(site.home / "db.sqlite3", timeout=30)) as database:
        database.execute("BEGIN IMMEDIATE")
        job.process.suspend()
    eventually(lambda: query(site, "SELECT 1 FROM benchmark_run WHERE id = ? AND status = 'queued'", run))
    job.process.resume()


FAULTS = {
    "the job is killed": lambda site, job: kill(job.process),
    "the job is killed and its browser hangs": kill_the_job_while_its_browser_hangs,
    "the worker is killed": lambda site, job: kill(job.worker),
    "the worker and the job are killed": lambda site, job: kill(job.worker, job.process),
    "the browser is killed": lambda site, job: kill(*reversed(job.browser)),
    "the web server is killed": lambda site, job: kill(*site.processes("gunicorn")),
    "Redis is wiped and restarted": wipe_and_restart_redis,
    "jobs are delivered twice": deliver_every_job_twice,
    "the job wakes after its lease": freeze_the_job_past_its_lease,
}


def assert_scored_once(site, submission, undisturbed):
    runs = site.finished(submission)["runs"]
    assert [run["metrics"] for run in runs] == undisturbed
    eventually(lambda: not list((site.home / "scratch").iterdir()), 60, "the jobs' folders to go")
    for run in runs:
        assert run["has_replay"]
        assert query(site, "SELECT count(*) FROM benchmark_evaluation WHERE run_id = ?", run["id"]) == [(1,)]
        assert len(list((site.home / f"storage/submissions/{submission}/{run['id']}").iterdir())) == 1
    assert query(site, "SELECT count(*) FROM replays_trajectory") == query(site, "SELECT count(*) FROM benchmark_run")


@pytest.mark.parametrize("fault", FAULTS)
def test_every_run_is_scored_once(site, undisturbed, fault):
    submission = site.submit(RUNS)
    FAULTS[fault](site, job := Job(site))
    assert_scored_once(site, submission, undisturbed)
    assert not any(map(is_alive, job.started))


def test_cancelling_stops_the_browser_and_retrying_finishes(site, undisturbed):
    submission = site.submit(RUNS)
    job = Job(site)
    assert site.api(f"/submissions/{submission}/cancel", "POST").json()["state"] == "cancelled"
    eventually(lambda: not any(map(is_alive, [job.process, *job.started])), 60)
    assert site.api(f"/submissions/{submission}").json()["state"] == "cancelled"
    site.api(f"/submissions/{submission}/retry", "POST")
    assert_scored_once(site, submission, undisturbed)


def test_a_full_disk_only_delays(undisturbed):
    with short_folder() as folder:
        (home := folder / "home").mkdir()
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", home], capture_output=True).returncode:
            pytest.skip("mounting a small disk needs root")
        try:
            with small_site(folder, home) as site:
                submission = site.submit(RUNS)
                Job(site)
                with suppress(OSError), (home / "ballast").open("wb", buffering=0) as ballast:
                    while True:
                        ballast.write(bytes(1 << 16))
                assert os.statvfs(home).f_bavail < 16
                # For longer than every attempt together would last.
                eventually(lambda: site.output.lower().count("full") >= 20, what="complaints about the disk")
                assert site.api("/submissions", "POST", files={"archive": ("a.zip", RUNS)}).status_code == 507
                (home / "ballast").unlink()
                assert_scored_once(site, submission, undisturbed)
        finally:
            subprocess.run(["umount", "--lazy", home], check=True)
