"""Real servers on loopback, each with its state in a folder of the test's own."""

import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import requests

COMMAND = [sys.executable, "-m", "anchorboard"]


def eventually(condition, seconds=120, what="a condition"):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def free_ports(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def short_folder():
    """pytest's own are too long for a socket's path, and closed to other users."""
    with tempfile.TemporaryDirectory(prefix="ab-") as folder:
        yield Path(folder)


@contextmanager
def running(command, **options):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def redis_server():
    (port,) = free_ports(1)
    server = shutil.which("valkey-server") or "redis-server"
    with (
        short_folder() as folder,
        running([server, "--bind", "127.0.0.1", "--port", str(port), "--save", ""], cwd=folder),
    ):
        eventually(lambda: accepts(port))
        yield f"redis://127.0.0.1:{port}/0"


@contextmanager
def postgresql():
    programs = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))).resolve().parent
    # PostgreSQL refuses to run as root.
    as_user = {"user": "nobody"} if os.geteuid() == 0 else {}
    (port,) = free_ports(1)
    with short_folder() as folder:
        if as_user:
            shutil.chown(folder, "nobody")

        def run(program, *arguments):
            subprocess.run(
                [programs / program, "-D", "data", *arguments],
                cwd=folder,
                check=True,
                stdout=subprocess.DEVNULL,
                **as_user,
            )

        run("initdb", "--username=site", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -c fsync=off", "start")
        try:
            yield f"postgres://site@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@contextmanager
def object_store():
    """SeaweedFS, with one bucket. Yields the environment that points a site at it."""
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError

    parts = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = free_ports(len(parts))
    keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16)}
    options = ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3", "-s3.port.iceberg=0"]
    options += [
        "-master.volumeSizeLimitMB=256",
        "-volume.max=32",
        "-master.raftHashicorp",
        "-master.electionTimeout=1s",
    ]
    options += [f"-{part}={port}" for part, port in zip(parts, ports, strict=True)]
    endpoint = f"http://127.0.0.1:{ports[0]}"
    with short_folder() as folder:
        options += [f"-dir={folder}", f"-filer.localSocket={folder}/filer.sock", f"-s3.localSocket={folder}/s3.sock"]
        with running(
            ["weed", "server", *options], cwd=folder, env={"HOME": str(folder), "PATH": os.environ["PATH"], **keys}
        ):
            eventually(lambda: accepts(ports[0]), what="SeaweedFS")
            client = boto3.client("s3", "us-east-1", endpoint_url=endpoint, **{k.lower(): v for k, v in keys.items()})
            client.create_bucket(Bucket="site")

            def takes_files():
                with suppress(BotoCoreError, ClientError):
                    return client.put_object(Bucket="site", Key="ready", Body=b"yes")

            eventually(takes_files, what="SeaweedFS's volumes")
            client.delete_object(Bucket="site", Key="ready")
            site = {"ANCHORBOARD_S3_BUCKET": "site", "ANCHORBOARD_S3_ENDPOINT": endpoint}
            yield keys | site | {"AWS_DEFAULT_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}


class Site:
    """A home, and the real commands run in it."""

    program = COMMAND

    def __init__(self, home, **environment):
        self.home = home
        inherited = ("PATH", "HOME", "LANG", "TMPDIR", "ANCHORBOARD_CHROMIUM")
        self.environment = {name: os.environ[name] for name in inherited if name in os.environ} | {
            "ANCHORBOARD_HOME": str(home),
            "ANCHORBOARD_BROWSER_INTERNET": "false",
            **environment,
        }

    def command(self, *arguments, check=True, **environment):
        done = subprocess.run(
            [*self.program, *map(str, arguments)], env=self.environment | environment, capture_output=True, text=True
        )
        assert not (check and done.returncode), done.stderr
        return done

    def python(self, code):
        return self.command("shell", "--verbosity=0", "--command", code).stdout.strip()

    @contextmanager
    def started(self, *arguments):
        with tempfile.NamedTemporaryFile("a") as output:
            self._output = Path(output.name)
            started = subprocess.Popen([*self.program, *arguments], env=self.environment, stdout=output, stderr=output)
            self.process = psutil.Process(started.pid)
            try:
                eventually(lambda: "Ctrl-C" in self.output or started.poll() is not None, what="the start")
                assert started.poll() is None
                yield self
            finally:
                started.send_signal(signal.SIGINT)
                started.wait(60)
                self.final_output = self.output
                print(self.final_output)

    @contextmanager
    def serving(self, *arguments):
        with self.started("serve", "--port=0", *arguments):
            self.url = re.search(r"is at (\S+)/ ", self.output)[1]
            yield self

    @property
    def output(self):
        return self._output.read_text()

    def token_for_admin(self):
        self.token = self.python("print(ApiToken.issue(User.objects.get(username='admin'), 'tests'))")

    def api(self, path, method="GET", **options):
        headers = {"Authorization": f"Bearer {self.token}"}
        return requests.request(method, f"{self.url}/api{path}", headers=headers, timeout=120, **options)

    def submit(self, data, **fields):
        response = self.api("/submissions", "POST", files={"archive": ("runs.zip", data)}, data=fields)
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def finished(self, submission):
        def status():
            time.sleep(0.3)
            answer = self.api(f"/submissions/{submission}").json()
            return answer if answer["finished"] else None

        return eventually(status, 400, "the scores")

    def processes(self, *words):
        """This site's own, whose command lines have all of the words."""
        found = []
        for process in self.process.children(recursive=True):
            with suppress(psutil.Error):
                if all(word in " ".join(process.cmdline()) for word in words):
                    found.append(process)
        return found


def is_alive(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
