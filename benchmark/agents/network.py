"""An agent's network: the public internet and what its run needs, but not this machine, where the site is."""

from urllib.parse import urlsplit

from benchmark.agents.docker_cli import docker
from benchmark.agents.options import BUILTIN, Options
from benchmark.faults import PlatformFault
from benchmark.sandbox.engine import connect
from benchmark.sandbox.firewall import create_fenced_network
from benchmark.sandbox.options import DockerOptions

BRIDGE_SUBNET = "{{(index .IPAM.Config 0).Subnet}}"


def create_network(name: str, options: Options) -> None:
    if options.no_firewall:
        docker("network", "create", name)
        return
    socket = docker("context", "inspect", "--format", "{{.Endpoints.docker.Host}}")
    rules = DockerOptions(socket, allow=tuple(_allowed(options)))
    try:
        if not socket.startswith("unix://"):
            raise PlatformFault(f"The engine at {socket} is not a local socket.")
        with connect(rules) as engine:
            create_fenced_network(engine, rules, name, {})
    except PlatformFault as error:
        cause = str(error).replace("ANCHORBOARD_DOCKER_ALLOW", "--allow, --api-base or --engine").strip().rstrip(".")
        raise PlatformFault(f"The agent's firewall failed: {cause}. --no-firewall goes without one.") from error


def _allowed(options: Options) -> list[str]:
    allowed = list(options.allow)
    # The built-in agent's model is called from outside the container.
    if options.api_base and options.cli != BUILTIN:
        endpoint = urlsplit(options.api_base)
        allowed.append(f"{endpoint.hostname}:{endpoint.port or (443 if endpoint.scheme == 'https' else 80)}")
    if options.engine:
        engine = urlsplit(options.engine)
        # An engine on this machine publishes its ports at the default bridge's gateway.
        host = engine.hostname or docker("network", "inspect", "bridge", "--format", BRIDGE_SUBNET)
        ports = [options.port, options.port + 1, *([engine.port or 2375] if engine.hostname else [])]
        allowed += [f"{host}:{port}" for port in ports]
    return allowed
