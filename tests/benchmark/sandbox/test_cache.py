"""Pulls go to a registry that these tests run on the engine's loopback."""

import gzip
import io
import json
import tarfile
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchmark.faults import AppFault, BadInput, PlatformFault
from benchmark.sandbox.cache import ImageCache
from benchmark.sandbox.start import start_app
from tests.support.compose_app import WEB, built, fetch, project
from tests.support.scoring import write_files

pytestmark = pytest.mark.full
KINDS = "application/vnd.docker."


@pytest.fixture
def registry(in_engine):
    """Has the image `data`, fails for `down`, and knows no other."""

    def described(kind, blob):
        return {"mediaType": KINDS + kind, "size": len(blob), "digest": f"sha256:{sha256(blob).hexdigest()}"}

    with tarfile.open(fileobj=(layer := io.BytesIO()), mode="w") as tar:
        tar.add(__file__, "pulled")
    rootfs = {"type": "layers", "diff_ids": [described("", layer.getvalue())["digest"]]}
    config = json.dumps({"os": "linux", "config": {}, "rootfs": rootfs}).encode()
    packed = gzip.compress(layer.getvalue())
    manifest = described("distribution.manifest.v2+json", b"") | {
        "schemaVersion": 2,
        "config": described("container.image.v1+json", config),
        "layers": [described("image.rootfs.diff.tar.gzip", packed)],
    }
    blobs = {described("", blob)["digest"]: blob for blob in (config, packed)}

    class Handler(BaseHTTPRequestHandler):
        # An engine that tries TLS first turns to plain HTTP only when it is answered with a status line.
        default_request_version = "HTTP/1.0"

        def do_GET(self):
            status = 503 if "/down/" in self.path else 200 if "/data/" in self.path or self.path == "/v2/" else 404
            answer = manifest if status == 200 else {"errors": [{"code": "MANIFEST_UNKNOWN"}]}
            body = blobs.get(self.path.rpartition("/")[2]) or json.dumps(answer).encode()
            self.send_response(status)
            self.send_header("Content-Type", manifest["mediaType"] if status == 200 else "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(("image", "fault"), [("unknown", AppFault), ("down", PlatformFault)])
def test_a_missing_image_is_the_apps_fault_and_a_failing_registry_ours(in_engine, registry, tmp_path, image, fault):
    workspace = write_files(tmp_path, project(web=WEB | {"image": f"{registry}/{image}"}))
    with (
        pytest.raises(fault, match="could not be pulled"),
        start_app(workspace, in_engine.options(registries=(registry,))),
    ):
        pass


def test_unlisted_registries_and_hidden_build_steps_are_refused(in_engine, registry, tmp_path):
    in_engine.import_image("triggers:1", changes=["ONBUILD RUN true"])
    for base, reason in [(f"{registry}/data", "is not from one of docker.io"), ("triggers:1", "“web”.*ONBUILD")]:
        workspace = write_files(tmp_path, built() | {"Dockerfile": f"FROM {base}"})
        with pytest.raises(BadInput, match=reason), start_app(workspace, in_engine.options()):
            pass


def test_builds_are_cached_and_the_least_recently_used_go_first(in_engine, registry, tmp_path):
    options = in_engine.options(site="cache", registries=(registry, "docker.io"), cache_gb=2.5 / 1024)
    others = set(in_engine.client.api.images(all=True, quiet=True))

    def build(name):
        files = built(f"RUN cat /proc/sys/kernel/random/uuid > {name} && head -c 1048576 /dev/zero > filling",
                      f"COPY --from={registry}/data pulled .")  # fmt: skip
        with start_app(write_files(tmp_path / name, files), options) as app:
            return fetch(app, f"/{name}")

    a, b = build("a"), build("b")
    assert build("a") == a
    build("c")
    assert build("a") == a and build("b") != b
    ImageCache(in_engine.client.api, in_engine.options(site="cache", cache_gb=0)).trim()
    assert set(in_engine.client.api.images(all=True, quiet=True)) - others <= set(
        in_engine.client.api.images("*/firewall", quiet=True)
    )
    assert set(in_engine.client.api.images(all=True, quiet=True)) >= others
