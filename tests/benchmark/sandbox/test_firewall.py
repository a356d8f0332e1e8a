"""Every listener is in a container that these tests start, in an engine whose namespace has no way out."""

import re
import subprocess

import pytest

from benchmark.faults import PlatformFault
from benchmark.sandbox import firewall
from benchmark.sandbox.engine import PROJECT_LABEL
from benchmark.sandbox.start import start_app
from tests.support.compose_app import SERVE, WEB, built, fetch, project
from tests.support.engine import BUSYBOX, SYSTEM_PATH, private_engine
from tests.support.scoring import write_files

pytestmark = pytest.mark.full
# Three addresses of one container, behind a cable of its own. The last stands in for the public internet.
MACHINE, PRIVATE, MIRROR, PUBLIC = "10.99.0.1", "10.99.0.2", "10.99.0.3", "203.0.113.2"
PLACES = {
    "machine": f"{MACHINE}:8001",
    "published": f"{MACHINE}:8002",
    "private": f"{PRIVATE}:8003",
    "mirror": f"{MIRROR}:8003",
    "mirror's other port": f"{MIRROR}:8004",
    "public": f"{PUBLIC}:8003",
    "public by name": "packages.test:8003",
}
# Gives PUBLIC for every name.
NAME_SERVER = """socket(S, 2, 2, 0); bind(S, pack("Snx12", 2, 53));
while ($from = recv(S, $query, 512, 0)) {
  $answer = unpack("n", substr($query, -4)) == 1 ? pack("n3NnC4", 0xc00c, 1, 1, 60, 4, 203, 0, 113, 2) : "";
  send(S, substr($query, 0, 2) . pack("n5", 0x8180, 1, !!$answer, 0, 0) . substr($query, 12) . $answer, 0, $from);
}"""


@pytest.fixture(scope="module")
def surrounded_engine():
    with private_engine(dns=PRIVATE) as engine, engine.entered():

        def listen(*ports, then="sleep 999", **options):
            script = "touch /tmp/index.html; " + "".join(f"httpd -h /tmp -p {port}; " for port in ports) + then
            return engine.client.containers.run(
                "listener:1", ["sh", "-c", script], detach=True, stop_signal="KILL", **options
            )

        engine.import_image("listener:1", ["perl"])
        neighbour = listen(8003, 8004, then=f"perl -e '{NAME_SERVER}'", network_mode="none")
        neighbour.reload()
        there = f"nsenter -n -t {neighbour.attrs['State']['Pid']}"
        for command in [
            f"ip link add cable type veth peer name eth0 netns {neighbour.attrs['State']['Pid']}",
            f"ip address add {MACHINE}/24 dev cable",
            "ip link set cable up",
            f"ip route add {PUBLIC} dev cable",
            *(f"{there} ip address add {address}/24 dev eth0" for address in (PRIVATE, MIRROR, PUBLIC)),
            f"{there} ip link set eth0 up",
        ]:
            subprocess.run(command.split(), check=True, env={"PATH": SYSTEM_PATH})
        listen(8001, network_mode="host")
        listen(80, ports={80: (MACHINE, 8002)})
        yield engine


@pytest.fixture
def engine(surrounded_engine, monkeypatch):
    monkeypatch.setattr(firewall, "CLOSED_IPV4", [net for net in firewall.CLOSED_IPV4 if net != "203.0.113.0/24"])
    return surrounded_engine


def attempts(places):
    tries = (f'(timeout 2 wget -qO- http://{address}/ && echo "<{name}>") 2>&1 & ' for name, address in places.items())
    return f"({''.join(tries)} wait)"


def reached(output):
    return set(re.findall("<(.*)>", output))


def reached_by_build_and_service(engine, folder, places, **options):
    # The comment keeps the step out of the cache.
    files = built(
        f"RUN {attempts(places)} > build # {folder.name}", command=["sh", "-c", f"{attempts(places)} > run; {SERVE}"]
    )
    with start_app(write_files(folder, files), engine.options(**options)) as app:
        return reached(fetch(app, "/build")), reached(fetch(app, "/run"))


def test_a_container_that_is_not_ours_reaches_every_listener_with_our_rules_loaded(engine):
    firewall.create_fenced_network(engine.client.api, engine.options(internet=False), "fenced", {})
    assert reached(engine.client.containers.run(BUSYBOX, ["sh", "-c", attempts(PLACES)]).decode()) == set(PLACES)


def test_by_default_only_the_public_internet_is_reached_and_no_other_run(engine, tmp_path):
    with start_app(write_files(tmp_path / "other", project(web=WEB)), engine.options()):
        (other,) = engine.client.containers.list(filters={"label": PROJECT_LABEL})
        # As after a reload of the machine's firewall, the engine's own rules no longer keep bridges apart.
        subprocess.run(["iptables", "-I", "DOCKER-USER", "-j", "ACCEPT"], check=True, env={"PATH": SYSTEM_PATH})
        (network,) = other.attrs["NetworkSettings"]["Networks"].values()
        places = PLACES | {"other run": network["IPAddress"], "machine's bridge": f"{network['Gateway']}:8001"}
        build, service = reached_by_build_and_service(engine, tmp_path, places)
    assert build == service == {"public", "public by name"}


def test_without_the_internet_only_what_is_listed_is_reached(engine, tmp_path):
    allow = (f"{MIRROR}:8003", f"{MACHINE}/32:8001")
    build, service = reached_by_build_and_service(engine, tmp_path, PLACES, internet=False, allow=allow)
    assert build == service == {"mirror", "machine"}


def test_nothing_starts_without_the_firewall(engine, tmp_path, monkeypatch):
    workspace, before = write_files(tmp_path, project(web=WEB)), engine.contents()
    with pytest.raises(PlatformFault, match="DOCKER_ALLOW"), start_app(workspace, engine.options(allow=("1/2/3",))):
        pass
    monkeypatch.setattr(firewall, "RULES", "not a rule")
    with pytest.raises(PlatformFault, match="firewall could not be set up"), start_app(workspace, engine.options()):
        pass
    assert engine.contents() == before
