"""The arguments of `run vista`."""

import math
from argparse import ArgumentParser
from dataclasses import dataclass, field
from pathlib import Path

from benchmark.agents.adapters import ADAPTERS
from benchmark.llm.arguments import count, dollars, price
from benchmark.llm.options import Price
from benchmark.vista.materials import VARIANTS

BUILTIN = "builtin"
RUN_BUDGET_USD = 25


@dataclass(frozen=True)
class Options:
    model: str
    cli: str = BUILTIN
    variant: str = "c4"
    effort: str = ""
    api_base: str = ""
    preload: bool = False
    skill: bool = False
    rounds: int = 1
    out: Path | None = None
    run_id: str = ""
    skip_existing: bool = False
    keep_failed: bool = False
    on_host: bool = False
    image: str = ""
    cli_version: str = ""
    memory: str = "8g"
    engine: str = ""
    allow: list[str] = field(default_factory=list)
    no_firewall: bool = False
    port: int = 38000
    home: Path | None = None
    env: list[str] = field(default_factory=list)
    idle: float | None = None
    timeout: float | None = None
    budget: float | None = None
    price: Price | None = None
    max_tokens: int | None = None


def positive(text: str) -> float:
    if not 0 < (number := float(text)) < math.inf:
        raise ValueError(text)
    return number


def port(text: str) -> int:
    if not 1024 <= (number := int(text)) < 65535:
        raise ValueError(text)
    return number


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("what to build").add_argument
    add("--variant", default=Options.variant, choices=VARIANTS, help="what the agent is given; default: %(default)s")
    add("--preload", action="store_true", help="start from the dataset's scaffold (c1 and c3)")
    add("--rounds", type=count, default=Options.rounds, metavar="N", help="passes over the tasks; default: 1")
    add("--out", type=Path, metavar="DIR", help="default: _runs_CLI_MODEL_VARIANT")
    add("--run-id", default="", metavar="NAME", help="a single run's folder in --out; default: r1_TASK_VARIANT_CLI")
    add("--skip-existing", action="store_true", help="resume: keep the runs that ended, and do the rest")
    add("--keep-failed", action="store_true", help="count a run whose agent crashed as its attempt")

    add = parser.add_argument_group("the agent").add_argument
    add("--model", required=True, help="as the CLI spells it; for the built-in agent, as LiteLLM does")
    add("--cli", default=BUILTIN, choices=[BUILTIN, *ADAPTERS], help="default: %(default)s")
    add("--cli-version", default="", metavar="VERSION", help="the CLI's version to install in the container")
    add("--effort", default="", metavar="LEVEL", help="reasoning effort")
    add("--api-base", default="", metavar="URL", help="another endpoint than its own; key: ANCHORBOARD_MODEL_KEY")
    add("--skill", action="store_true", help="tell the agent to use the skills in --home")
    add("--home", type=Path, metavar="DIR", help="copied as the agent's home folder: a sign-in, skills")
    add("--env", action="append", default=[], metavar="NAME", help="pass this variable on too; can be repeated")
    add("--idle", type=positive, metavar="SECONDS", help="kill a run that is silent this long")
    add("--timeout", type=positive, metavar="SECONDS", help="kill a run that lasts this long")

    add = parser.add_argument_group("the built-in agent").add_argument
    add("--budget", type=dollars, metavar="USD", help=f"for all that is in --out; default: {RUN_BUDGET_USD} a run")
    add("--price", type=price, metavar="IN,OUT", help="dollars a million tokens; default: LiteLLM's list")
    add("--max-tokens", type=count, metavar="N", help="for one reply; default: the model's limit, up to 32,000")

    add = parser.add_argument_group("where it runs").add_argument
    add("--image", default="", help="a container image of your own; default: one is built")
    add("--memory", default=Options.memory, metavar="SIZE", help="the container's limit; default: %(default)s")
    add("--engine", default="", metavar="URL", help="a disposable Docker engine, in which the agent tries its app")
    add("--allow", action="append", default=[], metavar="HOST[:PORT]", help="a private address that it may reach")
    add("--no-firewall", action="store_true", help="let it reach this machine and its private networks")
    add("--port", type=port, default=Options.port, help="the front end's; the back end has the next")
    add("--on-host", action="store_true", help="no container: the agent can do all that you can")
