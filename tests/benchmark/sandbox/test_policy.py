"""The policy needs no engine, and says the same of a folder as of a zip."""

import io
import json
from contextlib import suppress

import pytest
from django.core.management import call_command
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmark.faults import AppFault, BadInput
from benchmark.filetree import FileTree
from benchmark.sandbox.blame import NPM_SETTINGS, fault, tail
from benchmark.sandbox.compose.files import WorkspaceFiles
from benchmark.sandbox.compose.keys import FORBIDDEN
from benchmark.sandbox.compose.policy import read_project, refusal
from benchmark.sandbox.compose.ports import app_ports
from benchmark.sandbox.compose.rewrite import compose_file
from benchmark.sandbox.compose.variables import interpolate
from benchmark.sandbox.options import DockerOptions
from benchmark.sandbox.start import start_app
from tests.support.compose_app import NOTES_APP, WEB, built, project
from tests.support.scoring import write_files


def zipped(files):
    """Beside the workspace lies a file that must never be opened."""
    contents = {f"run/workspace/{name}": text for name, text in files.items()}

    def open_file(path):
        return io.BytesIO(contents[path] if isinstance(contents[path], bytes) else contents[path].encode())

    return WorkspaceFiles(FileTree("zip", [*contents, "run/outside"], open_file), "run/workspace")


def read(files):
    return read_project(zipped(files))


def web(**keys):
    return project(web=WEB | keys)


def top(**sections):
    return {"compose.yaml": json.dumps({"services": {"web": WEB}} | sections)}


def included(files):
    return top(include=["more/compose.yaml"]) | {"more/compose.yaml": files["compose.yaml"]}


REFUSED = [
    (web(privileged=True), "service “web”, privileged: privileged containers"),
    (web(privileged="${P}") | {".env": "P=true"}, "“web”, privileged"),
    (web(cap_add=["SYS_ADMIN"]), "“web”, cap_add: added capabilities"),
    (web(devices=["/dev/kvm"]), "“web”, devices"),
    (web(device_cgroup_rules=["a *:* rwm"]), "“web”, device_cgroup_rules"),
    (web(gpus="all"), "“web”, gpus"),
    (web(deploy={"resources": {"reservations": {"devices": [{"count": 1}]}}}), "“web”, deploy: devices"),
    (web(network_mode="host"), "“web”, network_mode"),
    (web(network_mode="container:other"), "“web”, network_mode"),
    (web(pid="host"), "“web”, pid"),
    (web(ipc="host"), "“web”, ipc"),
    (web(security_opt=["no-new-privileges:true", "seccomp:unconfined"]), "“web”, security_opt"),
    (web(use_api_socket=True), "“web”, use_api_socket: the engine's socket"),
    (web(volumes=["/var/run/docker.sock:/s"]), "“web”, volumes: the engine's socket"),
    *(
        (web(**{key: "x"}), f"“web”, {key}: this key is not allowed")
        for key in ("uts", "userns_mode", "cgroup", "cgroup_parent", "sysctls", "runtime", "volumes_from", "provider",
                    "external_links", "label_file", "post_start", "oom_score_adj", "group_add", "invented_next_year")
    ),
    *(
        (web(volumes=[mount]), "“web”, volumes: .* is outside the workspace")
        for mount in ("/:/x", "../outside:/x", "a/../../outside:/x", "~/.ssh:/x", "..\\outside:/x", "${HOME}/.ssh:/x",
                      {"type": "bind", "source": "/etc", "target": "/x"})
    ),
    (web(volumes=[{"type": "image", "source": "a", "target": "/x"}]), "“web”, volumes: a mount of the type “image”"),
    (web(networks={"default": {"driver_opts": {}}}), "“web”, networks: driver_opts"),
    (web(build=".."), "“web”, build: .. is outside"),
    (web(build="https://example.test/app.git"), "“web”, build: .* is outside"),
    (web(build={"context": ".", "dockerfile": "../outside"}), "“web”: build, dockerfile: ../outside is outside"),
    *(
        (web(build={"context": ".", key: "x"}), f"“web”, build: {key} is not allowed")
        for key in ("network", "ssh", "secrets", "additional_contexts", "privileged", "entitlements", "cache_to")
    ),
    (web(env_file="../outside"), "“web”, env_file: ../outside is outside"),
    (web(env_file=[{"path": "/etc/passwd", "required": False}]), "“web”, env_file: /etc/passwd is outside"),
    (web(extends={"file": "../outside", "service": "a"}), "“web”, extends: ../outside is outside"),
    (web(extends={"file": "b.yml", "service": "a"}) | {"b.yml": "services: {a: {pid: host}}"}, "“web”, pid"),
    (web(extends="web"), "extend each other more than 8 deep"),
    (web(image="sha256:ab12"), "“web”: an image is named by its id"),
    (web(ports=["1000-2000:1000-2000"]), "“web”, ports: more than 32"),
    (web() | {"compose.override.yaml": "services: {web: {privileged: true}}"}, "“web”, privileged"),
    ({"compose.yaml": "x-a: &a {pid: host}\nservices: {web: {<<: *a}}"}, "“web”, pid"),
    (top(volumes={"v": {"external": True}}), "volume “v”: external"),
    (top(volumes={"v": {"driver": "nfs"}}), "volume “v”: driver"),
    (top(volumes={"v": {"driver": "local", "driver_opts": {"device": "/"}}}), "volume “v”: driver_opts"),
    (top(networks={"n": {"external": True}}), "network “n”: external"),
    (top(networks={"n": {"driver": "macvlan"}}), "network “n”: driver"),
    (top(networks={"n": {"driver_opts": {"parent": "eth0"}}}), "network “n”: driver_opts"),
    (top(secrets={"s": {"file": "../outside"}}), "secret “s”: ../outside is outside"),
    (top(secrets={"s": {"external": True}}), "secret “s”: external"),
    (top(configs={"c": {"file": "/etc/passwd"}}), "config “c”: /etc/passwd is outside"),
    (top(include=["../outside"]), "include: ../outside is outside"),
    (top(include=["oci://example.test/a"]), "include: .* is outside"),
    (top(include=[{"path": "a.yml", "env_file": "../outside"}]), "include: ../outside is outside"),
    (top(include=[{"path": "a.yml", "project_directory": "/"}]), "include: / is outside"),
    (top(include=["compose.yaml"]), "include each other more than 8 deep"),
    (included(project(db={"env_file": "../../outside"})), "“db”, env_file: ../../outside is outside"),
    (top(models={}), "models: this key is not allowed"),
    (project(**{f"s{n}": WEB for n in range(11)}), "11 services, and the limit is 10"),
    *(
        (built(line), "“web”: build, Dockerfile: .* could fetch an address")
        for line in ("ADD http://example.test/a /a", "add \\\n# x\n  http://example.test/a .", "ADD $URL /a",
                     'ADD ["http\\u003a//example.test", "/a"]', "ADD --chown=1:1 a http://example.test/a /a/")
    ),
    (built("ONBUILD ADD a b"), "ONBUILD is not supported"),
    (built("RUN --network=host true"), "RUN --network=host is not allowed"),
    (built("RUN --security=insecure true"), "RUN --security=insecure is not allowed"),
    (built("RUN --mount=type=ssh true"), "RUN --mount=type=ssh is not allowed"),
    (built('COPY --fr"om"=a b c'), "flag .* cannot be read"),
    (built("COPY --from=sha256:ab12 b c"), "named by its id"),
    (built("# escape=`"), "escape directive"),
    ({"compose.yaml": "#" * 70_000}, "larger than 64 kB"),
    ({"compose.yaml": "- " * 30_000}, "nested more than 30 deep"),
    ({"compose.yaml": "a: &a [*a]"}, "nested too deeply"),
    ({"compose.yaml": "a0: &a0 {x: y}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(50))},
     "more than 300,000 characters"),
    (web() | {".env": "A=x\n" + "A=$A$A\n" * 60}, "more than 300,000 characters"),
]  # fmt: skip


@pytest.mark.parametrize(("files", "reason"), REFUSED, ids=[reason for _, reason in REFUSED])
def test_each_refusal_names_its_place_in_a_zip_and_comes_before_any_engine_is_asked(tmp_path, files, reason):
    with pytest.raises(BadInput, match=reason) as refused, start_app(write_files(tmp_path, files), DockerOptions()):
        pass
    assert refused.value.reasons in refusal(zipped(files))


def test_one_report_names_every_service():
    assert refusal(zipped(project(a={"pid": "host"}, b={"cap_add": ["ALL"], "env_file": "missing"}))) == (
        "has a Compose project that is refused: service “a”, pid: sharing a process namespace is not allowed; "
        "service “b”, cap_add: added capabilities are not allowed."
    )


@pytest.mark.parametrize(
    ("files", "link"),
    [
        (web(volumes=["./link/deeper:/x"]), "link"),
        (web(build="link"), "link"),
        (web(build="."), "Dockerfile"),
        (built(), ".dockerignore"),
        (web(env_file="link"), "link"),
        (web(), ".env"),
        (web(), ".env.example"),
        (web(extends={"file": "link", "service": "a"}), "link"),
        (top(secrets={"s": {"file": "link"}}), "link"),
        (top(include=["link"]), "link"),
        ({}, "compose.yaml"),
    ],
)
def test_no_link_leads_out_of_a_folder(tmp_path, files, link):
    (workspace := tmp_path / "workspace").mkdir()
    (write_files(workspace, files) / link).symlink_to("../outside")
    with pytest.raises(BadInput, match="through a link"), start_app(workspace, DockerOptions()):
        pass


def test_a_link_within_the_folder_is_followed(tmp_path):
    (write_files(tmp_path, web(env_file="link") | {"config/env": "A=1"}) / "link").symlink_to("config/env")
    assert read_project(WorkspaceFiles.of_folder(tmp_path)).services["web"].settings["environment"] == {"A": "1"}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"compose.yaml": ""}, "defines no services"),
        ({"compose.yaml": "services:\n\tweb:"}, "not valid YAML .line 2"),
        (web(env_file=".env"), "“web”, env_file: .env is missing"),
        (web(build="frontend"), "frontend/Dockerfile is missing"),
        (web(image="${TAG:?}"), "TAG is required"),
        (web(build="a\0"), "not a path"),
        (web(ports="80"), "“web”, ports: it has the wrong form"),
        (web(ports=["80"]), "no service publishes a port"),
        (project(a=WEB, b=WEB), "the same port"),
        (built("FORM busybox"), "FORM is not an instruction"),
    ],
)
def test_a_broken_project_is_accepted_and_is_the_apps_fault(files, cause):
    assert refusal(zipped(files)) == ""
    with pytest.raises(AppFault, match=cause):
        read(files)


def test_the_rewritten_project_names_no_path_tag_or_address_of_the_submissions():
    notes = read(NOTES_APP)
    ports = {port: port + 1000 for port in notes.publishers}
    text = compose_file(notes, "ours", dict.fromkeys(notes.services, "image"), ports, {}, DockerOptions())
    assert not [word for word in ("./", ".env", "alpine", "0.0.0.0", "notes-rows", "build", "always") if word in text]
    backend = json.loads(text)["services"]["backend"]
    assert backend["ports"] == ["127.0.0.1:39001:8000"]
    assert backend["environment"] == NPM_SETTINGS | {"CORS_ORIGIN": "http://localhost:38000"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them_give_the_same_project(encoding):
    saved = {
        name.replace("docker-", "Docker-"): text.replace("\n", "\r\n").encode(encoding)
        for name, text in NOTES_APP.items()
    }
    assert read(saved) == read(NOTES_APP)


def test_overrides_extensions_and_includes_are_merged_as_compose_does():
    services = read(
        {
            "compose.yaml": """
                include: [db/compose.yaml]
                services:
                  web:
                    extends: {file: shared/base.yaml, service: base}
                    command: [b]
                    environment: {B: no, C: 010, D: , E: ""}
                    privileged: false
                    security_opt: [no-new-privileges:true]
                    restart: no
                    image: shared
                  worker: {image: shared}
                  debugger: {image: busybox, profiles: [debug]}
            """,
            "compose.override.yaml": """services:
                web: {ports: [22:22, '[::1]:90-91:80-81', 53:53/udp, 7, {target: 1, published: 2}]}""",
            "shared/base.yaml": "services: {base: {build: ., command: [a], environment: [A=1, B=1], ports: ['5:6']}}",
            "shared/Dockerfile": "FROM node",
            "db/compose.yaml": "services: {db: {image: 'postgres:$V', volumes: ['./init.sql:/init.sql']}}",
            "db/.env": "export V=16 # the newest",
            "db/init.sql": "",
        }
    ).services
    assert services["web"].settings == {
        "command": ("b",),
        "environment": {"A": "1", "B": "no", "C": "010", "E": ""},
        "tmpfs": [],
    }
    assert services["web"].ports == {5: 6, 22: 22, 90: 80, 91: 81, 2: 1}
    assert services["web"].image.context == "shared" and services["worker"].image == services["web"].image
    assert (services["db"].image, services["db"].copies) == (
        "docker.io/library/postgres:16",
        (("db/init.sql", "/init.sql"),),
    )
    assert "debugger" not in services


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("$A ${A}b $$A $ $1 ${PATH}", "a ab $A $ $1 "),
        ("${E:-x} ${E-x} ${U-x} ${U:-${U:-$A}} ${U:-{}}", "x  x a {}"),
        ("${A:+x} ${E:+x} ${E+x} ${U+x} ${A:?no} ${E?no}", "x  x  a "),
    ],
)
def test_variables(text, filled):
    assert interpolate(text, {"A": "a", "E": ""}, zipped({})) == filled


def test_a_dockerfile_is_rewritten_with_full_names_and_only_the_stages_that_are_needed():
    dockerfile = """ARG V=18
        from --platform=$BUILDPLATFORM node:${V}-alpine as Deps
        LABEL org.anchorboard.cache=
        RUN --mount=type=bind,source=a,target=b --mount=type=cache,target=/c npm \\
          # a comment
          ci
        FROM unused
        FROM deps AS wanted
        COPY --from=0 --chown=node:node a b
        COPY --from=ghcr.io/astral-sh/uv /uv /bin/
        ADD a.tar.gz $HOME
        RUN cat <<'END' > a
# kept
END
        FROM later"""
    build = (
        read(web(build={"dockerfile_inline": dockerfile.replace("$", "$$"), "target": "wanted", "args": ["V=20"]}))
        .services["web"]
        .image
    )
    assert build.images == {"docker.io/library/node:20-alpine", "ghcr.io/astral-sh/uv:latest"}
    assert [line for stage in build.stages for line in (stage.base, *stage.instructions)] == [
        "docker.io/library/node:20-alpine",
        'COPY ["a", "b"]',
        "RUN npm           ci",
        "stage0",
        "COPY --from=stage0 --chown=node:node a b",
        "COPY --from=ghcr.io/astral-sh/uv:latest /uv /bin/",
        "ADD a.tar.gz $HOME",
        """RUN ["/bin/sh", "-c", "cat <<'END' > a\\n# kept\\nEND"]""",
    ]


def test_the_front_end_is_on_the_stated_port_else_the_usual_one_else_found_by_name():
    names = {"db": 5432, "api": 8000, "client": 3000}
    unusual = read(project(**{name: WEB | {"ports": [f"{port}:80"]} for name, port in names.items()}))
    assert app_ports(read(NOTES_APP), ()) == [38000, 38001]
    assert (app_ports(unusual, ()), app_ports(unusual, (8000, 1))) == ([3000, 8000], [8000])
    with pytest.raises(AppFault, match="front end's port, 38000"):
        app_ports(unusual, (38000, 38001))


@pytest.mark.parametrize(
    ("log", "is_apps"),
    [
        ("npm error code EAI_AGAIN", False),
        ("WARNING: Retrying after connection broken by 'NewConnectionError'", False),
        ("Err:1 Temporary failure resolving 'deb.example.test'", False),
        ("npm http fetch GET https://example.test/react attempt 1 failed with ECONNREFUSED", False),
        ("npm error Exit handler never called!", False),
        ("npm error code E404", True),
        ("npm http fetch POST https://example.test/-/npm/v1/security/audits attempt 1 failed with 501", True),
        ("Error: getaddrinfo EAI_AGAIN backend", True),
        ("curl: (6) Could not resolve host: backend", True),
    ],
)
def test_a_registry_that_cannot_be_reached_is_not_the_apps_fault(log, is_apps):
    assert isinstance(fault("The build failed.", log, is_apps=True, fetches=True), AppFault) == is_apps


def test_a_logs_tail_leaves_out_colours_and_the_downloads_that_went_well():
    log = "\x1b[91mnpm http fetch GET 200 https://example.test/a 5ms\nnpm http cache b 0ms\n\x1b[0m" * 40
    assert tail(f"before\n{log}npm http fetch GET 404 c\n") == "before\nnpm http fetch GET 404 c"


WORDS = st.sampled_from(
    ["a", "", ".", "..", "/x", "a:/b", "80:80", "${A", "$A", "\0", "a\0:/b", "true", "²:²", "é" * 300]
)
KEYS = st.sampled_from(
    [*FORBIDDEN, "build", "context", "args", "configs", "secrets", "depends_on", "deploy", "resources", "env_file",
     "path", "environment", "healthcheck", "test", "links", "networks", "aliases", "ports", "target", "source", "type",
     "tmpfs", "volumes", "extends", "file", "service", "image", "command", "restart", "profiles", "include", "a"]
)  # fmt: skip
VALUES = st.recursive(
    WORDS | st.none(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("workspace")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(KEYS, VALUES, st.booleans())
def test_any_compose_file_is_read_refused_or_the_apps_fault(folder, key, value, is_at_top):
    write_files(folder, (top if is_at_top else web)(**{key: value}))
    with suppress(AppFault, BadInput):
        services = read_project(WorkspaceFiles.of_folder(folder)).services
        assert not set(services["web"].settings) & set(FORBIDDEN)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(
        st.sampled_from(["ADD ", "RUN ", "COPY ", "\n", "\\", " ", "#", "a", "http://x ", "--from=", "<<A", "A", "\r"])
    )
)
def test_no_dockerfile_hides_an_address_from_the_policy(words):
    with suppress(AppFault, BadInput):
        (stage,) = read(built("".join(words))).services["web"].image.stages
        for line in stage.instructions:
            assert "\n" not in line and not line.rstrip().endswith("\\")
            assert not (line.startswith("ADD") and "http:" in line)


def test_the_nine_real_apps_pass_unchanged(shared_data, tmp_path):
    logs = sorted(shared_data.glob("trajectories/_runs_cursor_grok4.6_high_3x/r1_*/events.jsonl*"))
    assert len(logs) == 9
    for log in logs:
        call_command("trajectory", log, "--workspace", tmp_path / log.parent.name)
        real = read_project(WorkspaceFiles.of_folder(tmp_path / log.parent.name))
        assert [real.publishers[port] for port in app_ports(real, ())] == ["frontend", "backend"]
