"""The same site on PostgreSQL, an outside Redis and a bucket; and from one kind of site to the other by backup."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from tests.support import servers
from tests.support.samples import HALF_WORKING, round_files, run_files, write_tasks, zipped
from tests.support.servers import Site

pytestmark = pytest.mark.full
# Whatever uses the database without a server of its own.
DATABASE_TESTS = [
    *(f"tests/benchmark/{part}" for part in ("api", "ingest", "jobs", "views")),
    "tests/anchorboard/test_accounts.py",
    "tests/anchorboard/test_privacy.py",
]


def test_the_database_and_queue_tests_pass_on_postgresql():
    with servers.postgresql() as url:
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-m", "not full", *DATABASE_TESTS]
        environment = os.environ | {"TEST_DATABASE_URL": url}
        done = subprocess.run(command, cwd=Path(__file__).parents[2], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-8000:]


def public_face(site, runs):
    """Boards, overlays and replays, as a visitor gets them."""

    def get(path):
        response = requests.get(site.url + path, timeout=60)
        assert response.ok, path
        return response

    face = {path: get(path).json() for path in ("/api/boards/vista", "/api/boards/frontalk")}
    for run in runs:
        page = get(f"/runs/{run['id']}/").text
        overlay = re.search(r'href="([^"]*overlay\.png[^"]*)"', page)[1]
        replay = re.search(r'href="(/replays/\d+/)"', page)[1]
        images = re.findall(r'<img[^>]* src="(/evaluations/[^"]+)"', page)
        assert images
        face |= {path: get(path).content for path in (overlay, *images, f"{replay}log")}
        face |= {path: get(path).json() for path in (f"/api/runs/{run['id']}", f"/api/runs/{run['id']}/steps")}
        assert "Building the page" in get(f"{replay}1/").text + get(f"{replay}2/").text
    return face


@pytest.fixture
def folder():
    with servers.short_folder() as folder:
        yield folder


@pytest.fixture
def shared_services():
    with servers.postgresql() as database, servers.redis_server() as queue, servers.object_store() as bucket:
        yield {"DATABASE_URL": database, "REDIS_URL": queue, "ANCHORBOARD_DEMO": "false", **bucket}


def test_two_workers_that_share_no_disk_finish_a_submission_that_a_backup_keeps(folder, shared_services):
    web, one, two = (Site(folder / name, **shared_services) for name in ("web", "one", "two"))
    web.command("ingest", write_tasks(folder / "tasks"))
    with web.serving("--jobs=0"), one.started("worker"), two.started("worker"):
        web.token_for_admin()
        data = zipped(round_files() | run_files("1_notes", folder="r2", page=HALF_WORKING))
        runs = web.finished(submission := web.submit(data, publish="true"))["runs"]
        assert [run["metrics"]["score"] for run in runs] == [1, 1, 1, 0.5]
        servers.eventually(lambda: (one.output + two.output).count("scored in") == 4)
        assert "scored in" in one.output and "scored in" in two.output
        face = public_face(web, runs)
        web.command("backup", backup := folder / "backup.zip")
        assert web.api(f"/submissions/{submission}", "DELETE").ok
        assert (
            web.python("from benchmark.storage import walk; print({n.split('/')[0] for n in walk('')})") == "{'suites'}"
        )
    assert not any((site.home / "storage").exists() for site in (web, one, two))

    restored = Site(folder / "restored", ANCHORBOARD_DEMO="false")
    restored.command("restore", backup)
    with restored.serving("--jobs=0"):
        assert public_face(restored, runs) == face


def test_a_backup_of_a_running_site_restores_onto_postgresql_and_a_bucket(folder, shared_services):
    first = Site(folder / "first", ANCHORBOARD_DEMO="false")
    first.command("ingest", write_tasks(folder / "tasks"))
    with first.serving():
        first.token_for_admin()
        runs = first.finished(first.submit(zipped(run_files("1_notes")), publish="true"))["runs"]
        private = first.submit(zipped(run_files("2_timer", model="Private")))
        face = public_face(first, runs)
        first.command("backup", backup := folder / "backup.zip")
    assert backup.stat().st_mode & 0o077 == 0
    assert "never overwrites" in first.command("backup", backup, check=False).stderr
    assert "already has content" in first.command("restore", backup, check=False).stderr

    second = Site(folder / "second", **shared_services, ANCHORBOARD_LEASE_SECONDS="5")
    (cut := folder / "cut.zip").write_bytes(backup.read_bytes()[:-100])
    assert "cut short" in second.command("restore", cut, check=False).stderr
    second.command("restore", backup)
    second.token = first.token
    with second.serving():
        assert public_face(second, runs) == face
        assert requests.get(f"{second.url}/api/submissions/{private}").status_code == 404
        assert second.finished(private)["state"] == "scored"
        assert second.submit(zipped(run_files("3_poll"))) == private + 1
