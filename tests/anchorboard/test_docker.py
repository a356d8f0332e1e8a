"""Compose submissions from upload to score, through the real commands and a real engine."""

import json
import subprocess

import pytest

from benchmark.sandbox.engine import CACHE_LABEL, PROJECT_LABEL
from tests.support.compose_app import COMPOSE, NOTES_APP, WEB, built, project
from tests.support.engine import BUSYBOX
from tests.support.samples import run_files, write_tasks, zipped
from tests.support.scoring import write_files
from tests.support.servers import COMMAND, Site, eventually, is_alive, short_folder

pytestmark = pytest.mark.full
# Its database waits to be released, so that a test knows where the run is.
HELD_APP = NOTES_APP | {"docker-compose.yml": COMPOSE.replace("cp /seed", "until rm /go; do sleep 0.1; done; cp /seed")}


def runs(**apps):
    """By task, with a letter before its number."""
    files = {}
    for task, app in apps.items():
        files |= run_files(task[1:], page=None) | {f"r1_{task[1:]}_c4/workspace/{name}": app[name] for name in app}
    return files


@pytest.fixture(scope="module")
def site(docker_engine):
    with docker_engine.entered(), short_folder() as folder:
        settings = {"DEMO": "false", "LEASE_SECONDS": "6", "WEB_WORKERS": "1", "DOCKER_HOST": docker_engine.host}
        site = Site(folder / "home", **{f"ANCHORBOARD_{name}": value for name, value in settings.items()})
        site.command("ingest", write_tasks(folder / "tasks"))
        with site.serving("--jobs=2"):
            site.token_for_admin()
            yield site


def running(engine, service, count):
    def found():
        containers = engine.client.containers.list(filters={"name": f"-{service}$"}, ignore_removed=True)
        return containers if len(containers) == count else None

    return eventually(found, what=f"{count} of {service}")


def release(databases):
    for database in databases:
        database.exec_run("touch /go")


def test_two_copies_of_an_app_with_a_login_are_scored_at_once_equally_and_removed(site, docker_engine):
    before = docker_engine.contents()
    submission = site.submit(zipped(runs(t1_notes=HELD_APP, t2_timer=HELD_APP, t3_poll=built("RUN echo oops; false"))))
    release(running(docker_engine, "db", 2))
    running(docker_engine, "frontend", 2)
    first, second, broken = site.finished(submission)["runs"]
    assert first["metrics"] == second["metrics"] == {"score": 1, "strict": 1, "localization": 1, "behavior": 1}
    assert not first["front_end_only"]
    assert broken["metrics"]["score"] == 0 and "The build of “web” failed" in broken["failure"]
    assert "\noops\n" in broken["failure"]
    assert docker_engine.contents() == before


def test_what_a_killed_job_leaves_is_swept_and_a_bystander_runs_on(site, docker_engine):
    client = docker_engine.client
    volume, network = client.volumes.create("bystander"), client.networks.create("anchorboard-bystander")
    bystander = client.containers.run(
        BUSYBOX, "sleep 999", detach=True, network=network.name, labels={"com.docker.compose.project": "notes"}
    )
    before = docker_engine.contents()
    submission = site.submit(zipped(runs(t1_notes=HELD_APP)))
    running(docker_engine, "db", 1)
    (compose,) = site.processes("--project-name=")
    left = docker_engine.contents() - before
    assert len(left) == 6
    compose.parent().kill()
    eventually(lambda: not left & docker_engine.contents() and not is_alive(compose), what="the sweep")

    release(running(docker_engine, "db", 1))
    assert site.finished(submission)["runs"][0]["metrics"]["score"] == 1
    assert docker_engine.contents() == before
    bystander.reload()
    assert bystander.status == "running"
    bystander.remove(force=True)
    volume.remove()
    network.remove()


def test_validate_and_the_upload_refuse_alike(site, tmp_path):
    (archive := tmp_path / "runs.zip").write_bytes(zipped(runs(t1_notes=project(web=WEB | {"pid": "host"}))))
    (problem,) = json.loads(site.command("validate", archive, "--json", check=False).stdout)["problems"]
    assert problem.startswith("r1_1_notes_c4 has a Compose project that is refused: service “web”, pid:")
    refused = site.api("/submissions", "POST", files={"archive": ("runs.zip", archive.read_bytes())})
    assert problem in json.dumps(refused.json(), ensure_ascii=False)


def test_the_score_command_runs_compose_projects_and_clears_up_after_one_killed_in_a_build(in_engine, tmp_path):
    site, before = Site(tmp_path / "home", ANCHORBOARD_DOCKER_HOST=in_engine.host), in_engine.contents()
    score = ["score", "--tasks", write_tasks(tmp_path / "tasks"), "--out", tmp_path / "out"]
    stuck = write_files(tmp_path / "stuck", built("RUN sleep 999"))
    with subprocess.Popen([*COMMAND, *score, "--task=1_notes", stuck], env=site.environment) as killed:
        eventually(lambda: in_engine.client.api.containers(filters={"label": CACHE_LABEL}), what="the build")
        killed.kill()
    assert in_engine.client.networks.list(filters={"label": PROJECT_LABEL})

    moved = {name: text.replace("3800", "3902") for name, text in NOTES_APP.items()}
    files = runs(t1_notes=moved, t2_timer=project(web=WEB | {"pid": "host"}))
    files["r1_1_notes_c4/meta.json"] = json.dumps({"task": "1_notes", "frontend_port": 39020, "backend_port": 39021})
    done = site.command(*score, write_files(tmp_path / "runs", files), check=False)
    assert "r1_1_notes_c4: score 1.000" in done.stdout
    assert "r1_2_timer_c4: The Compose project is refused" in done.stderr and done.returncode == 1
    assert in_engine.contents() == before
