from dataclasses import dataclass

CPU_PERIOD = 100_000


@dataclass(frozen=True)
class DockerOptions:
    # The socket of an engine on this machine, such as unix:///var/run/docker.sock. Empty: there is none.
    # Strangers' code never runs on an engine just because one is installed.
    host: str = ""
    # Labels what is ours, so that two sites on one engine leave each other alone.
    site: str = ""
    # The Compose program. Empty: Docker's plugin, else docker-compose on PATH.
    compose: str = ""
    # Another runtime for services, such as gVisor's runsc.
    runtime: str = ""

    # For each service and each build step.
    memory_mb: int = 2048
    cpus: float = 2.0
    processes: int = 1024
    log_mb: int = 2

    # The first two are VISTA's.
    build_seconds: int = 300
    start_seconds: int = 90
    run_seconds: int = 1800
    # Base images and built layers together.
    cache_gb: float = 20.0

    # Whether builds and services reach the public internet. Private addresses are closed either way.
    internet: bool = True
    # What they reach besides, such as a package mirror: NAME, ADDRESS or NETWORK/BITS, each with an optional :PORT.
    allow: tuple[str, ...] = ()
    # NAME=VALUE for every build, to point package managers at that mirror.
    build_env: tuple[str, ...] = ()
    # The engine pulls from outside the firewall, so it pulls from these alone.
    registries: tuple[str, ...] = ("docker.io", "ghcr.io", "quay.io", "gcr.io", "mcr.microsoft.com", "public.ecr.aws")

    @property
    def cpu_quota(self) -> int:
        """Unlike a count of CPUs, a quota may exceed what the machine has."""
        return round(self.cpus * CPU_PERIOD)
