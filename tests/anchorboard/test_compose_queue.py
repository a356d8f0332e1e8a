"""Real workers and a real engine: who takes a Compose run, and what is left of a killed one."""

import pytest

from tests.anchorboard.test_recovery import Job, kill
from tests.support.samples import compose_run_files, run_files, write_tasks, zipped
from tests.support.servers import Site, eventually, short_folder

pytestmark = pytest.mark.full


def test_a_compose_run_waits_for_an_engine_and_a_killed_one_is_swept_up(in_engine):
    with short_folder() as folder:
        shared = {"ANCHORBOARD_DEMO": "false", "ANCHORBOARD_LEASE_SECONDS": "4", "ANCHORBOARD_WEB_WORKERS": "1"}
        site = Site(folder / "home", **shared)
        worker = Site(folder / "home", **shared, ANCHORBOARD_DOCKER_HOST=in_engine.host)
        site.command("ingest", write_tasks(folder / "tasks"))
        with site.serving():
            site.token_for_admin()
            submission = site.submit(zipped(compose_run_files("1_notes") | run_files("2_timer", page=None)))

            def runs():
                return site.api(f"/submissions/{submission}").json()["runs"]

            eventually(lambda: runs()[1]["state"] == "scored")
            assert (runs()[0]["state"], runs()[0]["stage"]) == ("queued", "needs a Docker worker")

            before = in_engine.contents()
            with worker.started("worker"):
                job = Job(worker)
                left = in_engine.contents() - before
                kill(job.process)
                assert left
                eventually(lambda: not left & in_engine.contents(), what="the sweep")
                run = site.finished(submission)["runs"][0]
            assert (run["metrics"]["score"], run["front_end_only"]) == (1, False)
            assert not any(name in left for name in in_engine.contents())
            assert site.python("print(Run.objects.get(queue='docker').attempts)") == "2"
