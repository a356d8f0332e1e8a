"""Networks whose containers reach each other, the public internet and what the operator lists, and nothing else.

The rules are an nftables table of their own on the engine's machine, and match only our bridges. They are loaded
anew for every network, by a container, so the worker needs no root and a flushed firewall is mended.
"""

import io
import re
import secrets
import socket
from collections.abc import Iterator, Mapping
from hashlib import sha256
from ipaddress import IPv4Network

import docker
from docker.types import LogConfig

from benchmark.browser.addresses import CLOSED_IPV4
from benchmark.faults import PlatformFault
from benchmark.sandbox.engine import OUR_IMAGES
from benchmark.sandbox.options import DockerOptions

IMAGE = f"{OUR_IMAGES}/firewall:1"
DOCKERFILE = b"FROM alpine:3\nRUN apk add --no-cache nftables\n"
# nftables cannot compare two interfaces, so each packet puts its own pair in a set and is then looked up there.
RULES = """
table inet anchorboard_{prefix}
delete table inet anchorboard_{prefix}
table inet anchorboard_{prefix} {{
  set same_bridge {{
    type iface_index . iface_index
    flags dynamic, timeout
    timeout 1m
  }}
  chain refuse {{
    meta l4proto tcp reject with tcp reset
    reject
  }}
  chain listed {{
    ct state established,related accept
    meta nfproto ipv6 drop
    {listed}
  }}
  chain outbound {{
    update @same_bridge {{ iif . iif }}
    iif . oif @same_bridge accept
    jump listed
    ct status dnat goto refuse
    oifname "{prefix}*" goto refuse
    ip daddr {{ {closed} }} goto refuse
    {otherwise}
  }}
  chain input {{
    type filter hook input priority -10
    iifname "{prefix}*" jump listed
    iifname "{prefix}*" goto refuse
  }}
  chain forward {{
    type filter hook forward priority -10
    iifname "{prefix}*" goto outbound
    oifname "{prefix}*" ct state != {{ established, related }} drop
  }}
}}
"""


def create_fenced_network(
    engine: docker.APIClient, options: DockerOptions, name: str, labels: Mapping[str, str]
) -> None:
    prefix = "ab" + sha256(repr((options.internet, options.allow)).encode()).hexdigest()[:5]
    _ensure_image(engine)
    listed = [rule for entry in options.allow for rule in _allowing(entry)]
    if options.internet or options.allow:
        # The engine passes lookups on from inside the container, to servers that are often private.
        servers = re.findall(r"(?m)^nameserver\s+([\d.]+)\s*$", _run(engine, "cat /etc/resolv.conf", labels, "bridge"))
        listed += (f"ip daddr {server} meta l4proto {{ tcp, udp }} th dport 53 accept" for server in servers)
    rules = RULES.format(
        prefix=prefix,
        listed="\n".join(listed),
        closed=", ".join(CLOSED_IPV4),
        otherwise="accept" if options.internet else "goto refuse",
    )
    _run(engine, f"cat > /tmp/rules <<'END'\n{rules}\nEND\nnft -f /tmp/rules", labels, "host")
    bridge = {"com.docker.network.bridge.name": prefix + secrets.token_hex(4)}
    engine.create_network(name, "bridge", bridge, labels=dict(labels), enable_ipv6=False)


def _allowing(entry: str) -> Iterator[str]:
    """By the address that was dialled, which differs from where it leads if the mirror is a container."""
    place, _, port = entry.strip().partition(":")
    try:
        addresses = [place] if "/" in place else socket.gethostbyname_ex(place)[2]
        on_port = f" meta l4proto tcp ct original proto-dst {int(port)}" if port else ""
        for address in addresses:
            yield f"ct original ip daddr {IPv4Network(address, strict=False)}{on_port} accept"
    except (OSError, ValueError) as error:
        raise PlatformFault("ANCHORBOARD_DOCKER_ALLOW has an entry that is no IPv4 address or known name.") from error


def _ensure_image(engine: docker.APIClient) -> None:
    if engine.images(IMAGE):
        return
    for event in engine.build(fileobj=io.BytesIO(DOCKERFILE), tag=IMAGE, rm=True, forcerm=True, decode=True):
        if "error" in event:
            raise PlatformFault(f"The firewall's image, {IMAGE}, could not be built: {event['error']}")


def _run(engine: docker.APIClient, script: str, labels: Mapping[str, str], network: str) -> str:
    rights = engine.create_host_config(
        network_mode=network,
        userns_mode="host",
        cap_drop=["ALL"],
        cap_add=["NET_ADMIN"] if network == "host" else [],
        # The engine's default runtime may be a sandbox, whose firewall is not the machine's.
        runtime="runc",
        log_config=LogConfig(type="json-file"),
    )
    container = engine.create_container(IMAGE, ["sh", "-c", script], labels=dict(labels), host_config=rights)["Id"]
    try:
        engine.start(container)
        failed = engine.wait(container, timeout=60)["StatusCode"]
        output = engine.logs(container).decode(errors="replace")
    finally:
        engine.remove_container(container, force=True)
    if failed:
        raise PlatformFault(f"The network and its firewall could not be set up, so nothing was started: {output[:300]}")
    return output
