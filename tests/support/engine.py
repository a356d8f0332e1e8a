"""A real Docker engine of the tests' own. It has a network namespace to itself, with no way out of it."""

import ctypes
import io
import json
import os
import re
import shutil
import subprocess
import tarfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import docker
import pytest

from benchmark.sandbox.engine import GVISOR_FLAGS, find_compose
from benchmark.sandbox.options import DockerOptions
from tests.support.servers import eventually, short_folder

BUSYBOX = "busybox:latest"
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
# The path of a gVisor to test with. Debian 12's is too old: its sockets fail now and then.
RUNSC = os.environ.get("TEST_RUNSC")
CLONE_NEWNET = 0x40000000


class Engine:
    def __init__(self, folder, dns):
        self._dns = dns
        self.folder = folder
        self.host = f"unix://{folder}/docker.sock"
        # For the `docker` command, and for an Anchorboard site.
        self.environment = {"DOCKER_HOST": self.host, "ANCHORBOARD_DOCKER_HOST": self.host}
        self._namespace = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "ip link set lo up && echo && exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PATH": SYSTEM_PATH},
        )
        assert self._namespace.stdout.readline(), "no network namespace could be made"
        self.network = f"/proc/{self._namespace.pid}/ns/net"

    def start(self):
        settings = {
            "hosts": [self.host],
            "data-root": f"{self.folder}/data",
            "exec-root": f"{self.folder}/run",
            "pidfile": f"{self.folder}/pid",
            "dns": [self._dns],
            "shutdown-timeout": 1,
            "runtimes": {
                "other": {"path": "runc"},
                "gvisor": {"path": RUNSC or "runsc", "runtimeArgs": GVISOR_FLAGS},
                "gvisor-as-it-comes": {"path": "runsc"},
            },
        }
        (self.folder / "daemon.json").write_text(json.dumps(settings))
        # Empty folders hide the machine's own containerd, which dockerd would join, and its own settings.
        script = "mount -t tmpfs none /run && mount -t tmpfs none /etc/docker && exec dockerd --config-file daemon.json"
        with (self.folder / "log").open("a") as log:
            self._daemon = subprocess.Popen(
                ["nsenter", f"--net={self.network}", "unshare", "--mount", "sh", "-c", script],
                cwd=self.folder,
                stdout=log,
                stderr=log,
                env={"PATH": SYSTEM_PATH},
            )

        def connected():
            assert self._daemon.poll() is None, (self.folder / "log").read_text()
            with suppress(docker.errors.DockerException):
                return docker.DockerClient(self.host)

        self.client = eventually(connected, what="dockerd")

    def stop(self):
        self.client.close()
        self._daemon.terminate()
        self._daemon.wait(120)

    def close(self):
        self.stop()
        self._namespace.communicate()

    def options(self, **changes):
        return DockerOptions(**{"host": self.host, "site": "tests"} | changes)

    @contextmanager
    def entered(self):
        """This thread, and the threads and processes that it starts, share the engine's loopback meanwhile."""
        setns = ctypes.CDLL(None).setns
        with Path("/proc/thread-self/ns/net").open() as ours, Path(self.network).open() as its:
            assert setns(its.fileno(), CLONE_NEWNET) == 0
            try:
                yield self
            finally:
                assert setns(ours.fileno(), CLONE_NEWNET) == 0

    def import_image(self, name, programs=(), scripts=None, changes=()):
        """BusyBox, with more of this machine's programs and with shell scripts by path."""
        busybox = shutil.which("busybox", path=SYSTEM_PATH)
        content = io.BytesIO()
        with tarfile.open(fileobj=content, mode="w", dereference=True) as tar:

            def add(path, text="", **details):
                entry = tarfile.TarInfo(path)
                for key, value in ({"mode": 0o755, "size": len(text)} | details).items():
                    setattr(entry, key, value)
                tar.addfile(entry, io.BytesIO(text.encode()))

            add("tmp", type=tarfile.DIRTYPE, mode=0o1777)
            add("etc/passwd", "root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n")
            for applet in set(subprocess.check_output([busybox, "--list"], text=True).split()) - {"busybox"}:
                add(f"bin/{applet}", type=tarfile.SYMTYPE, linkname="busybox")
            for program in [busybox, *(shutil.which(program, path=SYSTEM_PATH) for program in programs)]:
                tar.add(program, f"bin/{Path(program).name}")
                needs = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
                for library in re.findall(r"(/\S+) \(0x", needs):
                    tar.add(library)
            for path, text in (scripts or {}).items():
                add(path, f"#!/bin/sh\n{text}\n")
        repository, _, tag = name.rpartition(":")
        self.client.api.import_image_from_data(content.getvalue(), repository, tag, changes=['CMD ["sh"]', *changes])

    def contents(self):
        """The names of its containers, volumes and networks."""
        api = self.client.api
        containers = [container["Names"][0] for container in api.containers(all=True)]
        return {*containers, *(thing["Name"] for thing in [*api.networks(), *(api.volumes()["Volumes"] or [])])}


@contextmanager
def private_engine(dns="127.0.0.1"):
    """By default, names are looked up nowhere."""
    with short_folder() as folder, closing(Engine(folder, dns)) as engine:
        engine.start()
        engine.import_image(BUSYBOX)
        # No registry is in reach, so the firewall's image is built on a stand-in that has nft already.
        engine.import_image("alpine:3", ["nft"], {"sbin/apk": "true"})
        yield engine


@pytest.fixture(scope="session")
def docker_engine():
    """Reachable by its socket. To reach the ports that it publishes, use `in_engine`."""
    if os.geteuid() != 0:
        pytest.skip("only root can start a Docker engine")
    missing = [name for name in ("dockerd", "busybox", "nft", "ip") if not shutil.which(name, path=SYSTEM_PATH)]
    assert not missing, f"{missing} must be installed: ./check --full does that"
    find_compose(DockerOptions())
    with private_engine() as engine:
        yield engine


@pytest.fixture
def in_engine(docker_engine):
    with docker_engine.entered():
        yield docker_engine
