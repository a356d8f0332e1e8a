import json

import pytest

from benchmark.faults import AppFault, PlatformFault
from benchmark.sandbox.engine import PROJECT_LABEL, engine_problem
from benchmark.sandbox.start import start_app
from benchmark.sandbox.sweep import sweep
from tests.support.compose_app import NOTES_APP, SERVE, WEB, built, fetch, project
from tests.support.engine import BUSYBOX, RUNSC, private_engine
from tests.support.scoring import write_files
from tests.support.servers import eventually

pytestmark = pytest.mark.full
# Under cgroups of either version.
READ_LIMITS = (
    "cd /sys/fs/cgroup; cat pids.max memory.max cpu.max 2>/dev/null ||"
    " cat pids/pids.max memory/memory.limit_in_bytes cpu/cpu.cfs_quota_us"
)


@pytest.fixture
def start(in_engine, tmp_path):
    before = in_engine.contents()
    yield lambda files, job="", **options: start_app(write_files(tmp_path, files), in_engine.options(**options), job)
    assert in_engine.contents() == before


def containers(engine):
    found = engine.client.containers.list(all=True, filters={"label": PROJECT_LABEL})
    return {container.name.rpartition("-")[2]: container for container in found}


def test_services_run_within_limits_on_loopback_and_under_no_name_of_their_own(start, in_engine):
    tagged = in_engine.client.images.get("alpine:3").id
    with start(NOTES_APP, memory_mb=64, processes=50, cpus=0.5, runtime="other") as app:
        assert (app.url, app.backend_urls) == ("http://localhost:38000", ("http://localhost:38001",))
        assert "http://localhost:38001/cgi-bin" in fetch(app)
        assert fetch(app, "/cgi-bin/session?admin@test.com:Admin1234!", app.backend_urls[0]).strip()
        assert not {"/notes-db", "notes-rows"} & in_engine.contents()
        running = containers(in_engine)
        assert set(running) == {"db", "backend", "frontend"}
        for container in running.values():
            given = container.attrs["HostConfig"]
            assert container.exec_run(["sh", "-c", READ_LIMITS]).output.split()[:3] == [b"50", b"67108864", b"50000"]
            assert b"NoNewPrivs:\t1" in container.exec_run("cat /proc/1/status").output
            assert (given["Runtime"], given["LogConfig"]["Config"]["max-size"]) == ("other", "1024k")
            assert {mount["Type"] for mount in container.attrs["Mounts"]} <= {"volume"}
            assert [port["HostIp"] for ports in container.ports.values() for port in ports] == ["127.0.0.1"]
    assert in_engine.client.images.get("alpine:3").id == tagged


@pytest.mark.skipif(not RUNSC, reason="TEST_RUNSC names no gVisor")
def test_an_app_runs_under_gvisor(start, in_engine):
    with start(NOTES_APP, runtime="gvisor") as app:
        assert fetch(app, "/cgi-bin/session?admin@test.com:Admin1234!", app.backend_urls[0]).strip()
        assert b"gVisor" in containers(in_engine)["backend"].exec_run("dmesg").output


def test_a_gvisor_under_which_apps_would_look_broken_starts_none(start, in_engine):
    assert engine_problem(in_engine.options(runtime="gvisor")) == ""
    assert "needs --network=host and --overlay2=none" in engine_problem(in_engine.options(runtime="gvisor-as-it-comes"))
    with pytest.raises(PlatformFault, match="runtimeArgs"), start(NOTES_APP, runtime="gvisor-as-it-comes"):
        pass


def test_a_build_step_has_limits_too(start):
    files = built(f"RUN until ({READ_LIMITS}) | grep -qx 50; do sleep 0.1; done; ({READ_LIMITS}) > /www/limits")
    with start(files, memory_mb=64, processes=50, cpus=0.5, build_seconds=60) as app:
        assert fetch(app, "/limits").split()[:3] == ["50", "67108864", "50000"]


def test_nothing_of_the_workers_environment_reaches_a_build_or_a_service(start, tmp_path_factory, monkeypatch):
    proxies = {"proxies": {"default": {"httpProxy": "http://leak"}}}
    config = write_files(tmp_path_factory.mktemp("config"), {"config.json": json.dumps(proxies)})
    monkeypatch.setenv("DOCKER_CONFIG", str(config))
    monkeypatch.setenv("SECRET", "leak")
    files = built(
        "ARG SECRET",
        "RUN env > build",
        build={"context": ".", "args": ["SECRET"]},
        environment=["SECRET", "A=${SECRET}", "B=$$SECRET $${HOME}", "C=🙂 '\"\n", "D=${TWICE}"],
        command=["sh", "-c", f"env > /www/run; {SERVE}"],
    )
    with start(files | {".env": "TWICE='$DOCKER_HOST'"}, build_env=("MIRROR=a=b",)) as app:
        build, run = fetch(app, "/build"), fetch(app, "/run")
    assert "leak" not in build + run and "MIRROR=a=b" in build and "MIRROR" not in run
    assert "B=$SECRET ${HOME}\n" in run and "C=🙂 '\"\n\n" in run and "D=$DOCKER_HOST\n" in run


def test_mounts_and_secrets_are_copies(start, tmp_path):
    web = WEB | {
        "volumes": ["./site:/www", "./note.txt:/www/deep/note", "./.env:/www/env", "./made-later:/out", "/www/own"],
        "secrets": ["key"],
        "user": "nobody",
        "command": ["sh", "-c", f"cp /run/secrets/key /www && echo new > /www/a && touch /out/x && {SERVE}"],
    }
    compose = {"services": {"web": web}, "secrets": {"key": {"file": "key.txt"}}}
    files = {"site/a": "old", "note.txt": "note", "key.txt": "key", ".env.example": "A=1"}
    with start(files | {"compose.yaml": json.dumps(compose)}) as app:
        assert [fetch(app, path) for path in ("/a", "/deep/note", "/key", "/env")] == ["new\n", "note", "key", "A=1"]
    assert (tmp_path / "site/a").read_text() == "old"
    assert not (tmp_path / "made-later").exists() and not (tmp_path / ".env").exists()


def test_a_build_sees_its_context_as_people_expect_and_follows_no_link(start, tmp_path, tmp_path_factory):
    outside = write_files(tmp_path_factory.mktemp("outside"), {"secret": "secret"})
    (tmp_path / "link").symlink_to(outside)
    files = built(
        "COPY --link --chmod=755 . .",
        "RUN --mount=type=cache,target=/cache <<EOF\n./script.sh\ncat link/secret .env >> found || true\nEOF",
    )
    files["Dockerfile"] = "# syntax=docker/dockerfile:1\nFROM busybox AS unused\nRUN false\n" + files["Dockerfile"]
    files |= {"script.sh": "#!/bin/sh\nls -A > found", ".dockerignore": "*.log\nDockerfile", "a.log": "", "b.LOG": ""}
    with start(files | {".env.example": "A=1", "node_modules/x": ""}) as app:
        assert fetch(app, "/found") == ".env\n.env.example\nb.LOG\ncompose.yaml\nfound\nlink\nscript.sh\nA=1"


def test_a_dockerfile_that_was_written_for_buildkit_builds(start):
    files = built(
        "ARG TARGETARCH",
        "COPY a*.json .",
        'COPY ["a.json", "ab.json", "/both"]',
        "COPY .npmrc* ./",
        "USER nobody",
        "WORKDIR /new/folder",
        "RUN touch mine",
        "WORKDIR /www",
        "RUN ! touch mine",
        "USER root",
        'RUN test -n "$TARGETARCH" && ls *.json /both > found',
        "HEALTHCHECK --start-interval=1s CMD true",
    )
    with start(files | {"a.json": "", "ab.json": ""}) as app:
        assert fetch(app, "/found").split() == ["a.json", "ab.json", "/both:", "a.json", "ab.json"]


def crashing(script, **keys):
    return {"image": "busybox", "command": ["sh", "-c", script]} | keys


UNHEALTHY = crashing("echo up; sleep 99", healthcheck={"test": "echo sick; false", "interval": "100ms", "retries": 2})
APPS_FAULTS = {
    "failed build": (built("RUN echo missing semicolon && false"), {}, "build of “web” failed.\n.*\nmissing semicolon"),
    "slow build": (built("RUN sleep 999"), {"build_seconds": 2}, "build of “web” took more than 2 s"),
    "bad Dockerfile": (built("ENV"), {}, "build of “web” failed.\n.*ENV"),
    "crash": (project(web=WEB | crashing("echo oops; exit 3")), {}, r"crashed as it started \(exit code 3\).\noops"),
    "crash of the back end": (
        project(web=WEB, api=crashing("echo no table; exit 1", ports=["38001:80"], restart="always")),
        {"start_seconds": 4},
        "“api” crashed .*\nno table",
    ),
    "memory": (project(web=WEB | crashing("exec tail /dev/zero")), {"memory_mb": 16}, "limit of 16 MB|exit code 137"),
    "silence": (project(web=WEB | crashing("echo hi; sleep 99")), {"start_seconds": 1}, "on port 38000.*\nhi"),
    "no program": (project(web=WEB | {"command": "vite"}), {}, "did not start.*vite"),
    "unhealthy": (
        project(db=UNHEALTHY, web=WEB | {"depends_on": {"db": {"condition": "service_healthy"}}}),
        {},
        "did not start.* db is unhealthy\nup\nIts health check said: sick",
    ),
    "unknown dependency": (project(web=WEB | {"depends_on": ["db"]}), {}, "did not start.*db"),
}  # fmt: skip


@pytest.mark.parametrize("case", APPS_FAULTS)
def test_an_apps_fault_names_the_stage_and_shows_the_log(start, case):
    files, options, message = APPS_FAULTS[case]
    with pytest.raises(AppFault, match=message), start(files, **options):
        pass


def test_a_crash_while_it_is_scored_is_the_apps_fault_and_a_kill_is_not(start, in_engine):
    files = project(
        web=WEB | crashing("mkdir /www; touch /www/index.html; httpd -h /www; until rm /end; do sleep 0.1; done")
    )
    with pytest.raises(AppFault, match="crashed while it was being scored"), start(files):
        containers(in_engine)["web"].exec_run("touch /end", detach=True)
        containers(in_engine)["web"].wait()
    with pytest.raises(PlatformFault, match="stopped from outside"), start(files):
        containers(in_engine)["web"].kill()


def test_a_service_that_restarts_keeps_its_address(start):
    once = f"if [ -e /tried ]; then {SERVE}; fi; touch /tried; exit 1"
    with start(project(web=WEB | crashing(once, restart="unless-stopped"))) as app:
        assert fetch(app) == ""


@pytest.mark.parametrize("needs_it", [("RUN test -e package",), ("ENV A=1",)], ids=["to build", "to start"])
def test_a_step_that_passes_without_its_registry_is_no_score_and_is_not_cached(start, needs_it):
    install = "RUN echo 'npm error Exit handler' 'never called!'"
    files = built(install, *needs_it, command="test -e package")
    # From the cache the step would say nothing, and the second attempt would be a 0.
    for _ in range(2):
        with pytest.raises(PlatformFault, match=r"registry could not be reached.\nStep.*\nnpm error"), start(files):
            pass


def test_a_label_of_its_base_image_does_not_hide_a_slow_build(start, in_engine):
    in_engine.import_image("labelled:1", changes=[f"LABEL {PROJECT_LABEL}=another"])
    files = built() | {"Dockerfile": "FROM labelled:1\nRUN sleep 999"}
    with pytest.raises(AppFault, match="took more than 2 s"), start(files, build_seconds=2):
        pass


def test_a_full_disk_is_ours(start):
    with pytest.raises(PlatformFault, match="disk is full"), start(built("RUN cat /bin/busybox > /dev/full")):
        pass


def test_an_app_is_stopped_at_its_time_limit(start, in_engine):
    with pytest.raises(PlatformFault, match="stopped after 1 s"), start(project(web=WEB), run_seconds=1):
        eventually(lambda: not in_engine.client.api.containers(all=True), 60)


def test_a_worker_on_another_network_than_its_engine_scores_nothing(docker_engine, tmp_path):
    workspace = write_files(tmp_path, project(web=WEB))
    with (
        pytest.raises(PlatformFault, match="does not share"),
        start_app(workspace, docker_engine.options(start_seconds=1)),
    ):
        pass


def test_an_engine_that_stops_is_ours_and_the_sweep_clears_up_later(tmp_path):
    with private_engine() as engine, engine.entered():
        before, options = engine.contents(), engine.options()
        assert engine_problem(options) == ""
        assert "no runtime “runsc”" in engine_problem(engine.options(runtime="runsc"))
        workspace = write_files(tmp_path, project(web=WEB | {"volumes": ["kept:/kept", "/own"], "init": True}))
        with pytest.raises(PlatformFault), start_app(workspace, options):
            engine.stop()
        assert "does not answer" in engine_problem(options)
        engine.start()
        assert len(engine.contents() - before) == 4
        sweep(options, lambda job: False)
        assert engine.contents() == before


def test_the_sweep_leaves_live_jobs_other_sites_and_strangers_alone(start, in_engine):
    bystander = in_engine.client.containers.run(BUSYBOX, "sleep 999", detach=True)
    with start(project(web=WEB), job="7") as app:
        everything = in_engine.contents()
        sweep(in_engine.options(), lambda job: job == "7")
        sweep(in_engine.options(site="another"), lambda job: False)
        assert in_engine.contents() == everything and fetch(app) == ""
    bystander.remove(force=True)
