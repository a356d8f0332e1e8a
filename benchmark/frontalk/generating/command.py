"""`run frontalk`: its arguments, and what it prints. Light to import."""

import hashlib
import sys
from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from benchmark.browser.options import BrowserOptions
from benchmark.faults import BadInput, OverBudget, PlatformFault
from benchmark.frontalk.dataset import read_dialogues
from benchmark.frontalk.generating.records import MAX_TOKENS, USER_MODEL, Role, Settings
from benchmark.frontalk.generating.replies import CUT_OFF
from benchmark.frontalk.task import Dialogue
from benchmark.llm.arguments import count, dollars, price
from benchmark.llm.endpoints import check_endpoint, endpoint_key
from benchmark.llm.options import ModelOptions
from benchmark.out_folders import LOCK, PARTIAL

if TYPE_CHECKING:
    from benchmark.frontalk.generating.run import Job, Outcome

SETTINGS = ("single-turn", "textual", "visual", "clarification", "preference")
BUDGET_USD = 25
# A long reply from a slow endpoint takes minutes.
TIMEOUT_SECONDS = 900


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("what to run").add_argument
    add("--setting", required=True, choices=SETTINGS, help="how the user asks")
    add("--acecoder", action="store_true", help="check each turn in a browser, and redo it once (textual and visual)")
    add("--out", type=Path, required=True, metavar="DIR", help="a new folder, or an earlier run's to go on with")
    add("--limit", type=count, metavar="N", help="the first N dialogues only")
    add("--data", type=Path, metavar="FILE", help="FronTalk's data.jsonl; default: the ingested one")
    add("--parallel", type=count, default=8, metavar="N", help="dialogues at a time; default: %(default)s")
    add("--budget", type=dollars, metavar="USD", help=f"the most for all that is in --out; default: {BUDGET_USD}")

    add = parser.add_argument_group("the model under test").add_argument
    add("--model", required=True, help="as LiteLLM spells it")
    add("--api-base", default="", metavar="URL", help="another endpoint than its own; key: ANCHORBOARD_MODEL_KEY")
    add("--price", type=price, metavar="IN,OUT", help="dollars a million tokens; default: LiteLLM's list")
    add("--effort", default="", metavar="LEVEL", help="reasoning effort")
    add("--max-tokens", type=count, default=MAX_TOKENS, metavar="N", help="for one reply; default: %(default)s")

    add = parser.add_argument_group("the simulated user").add_argument
    add("--user-model", default="", metavar="MODEL", help=f"default: {USER_MODEL}, at OpenAI")
    add(
        "--user-api-base",
        metavar="URL",
        help='default: with --user-model, the same as --api-base; "" is its own; key: ANCHORBOARD_USER_MODEL_KEY',
    )
    add("--user-price", type=price, metavar="IN,OUT")


def run(options: Mapping[str, Any], ingested: Sequence[bytes], browser: BrowserOptions) -> Path:
    """`ingested` holds the definitions of the current suite's tasks. Returns the folder only if it is finished."""
    if options["acecoder"] and options["setting"] not in ("textual", "visual"):
        raise BadInput("--acecoder goes with --setting textual or --setting visual.")
    dialogues = _dialogues(options["data"], ingested)
    models = _models(options)
    # These bring in LiteLLM and Playwright, which take seconds.
    from benchmark.frontalk.generating import prompts
    from benchmark.frontalk.generating.folder import OutputFolder
    from benchmark.frontalk.generating.run import Job, generate

    settings = Settings(
        setting=options["setting"],
        acecoder=options["acecoder"],
        model=models["coder"].name,
        effort=options["effort"],
        user_model=models["user"].name if "user" in models else "",
        max_tokens=options["max_tokens"],
        prompts_version=prompts.VERSION,
        dataset_checksum=hashlib.sha256(b"\n".join(sorted(map(Dialogue.encode, dialogues)))).hexdigest(),
    )
    is_capped_by_choice = options["budget"] is not None
    job = Job(
        settings=settings,
        dialogues=dialogues,
        limit=min(options["limit"] or len(dialogues), len(dialogues)),
        models=models,
        may_be_unpriced=frozenset(role for role in models if models[role].api_base and not is_capped_by_choice),
        cap_usd=options["budget"] if is_capped_by_choice else BUDGET_USD,
        parallel=options["parallel"],
        browser=browser,
        out=OutputFolder(options["out"]),
    )
    try:
        _report(job, generate(job))
    except OSError as error:
        raise BadInput(f"{job.out.root} cannot be written to: {error}") from error
    return job.out.root


def is_submitted(path: PurePath) -> bool:
    """For a path in the output folder. The site reads no traces, and those of a full run would overfill a zip."""
    is_trace = path.parts[0] in ("ours_tmpdir", "turns") or path.match("draw/*/*-messages.json")
    return not is_trace and not any(part.endswith((PARTIAL, LOCK)) for part in path.parts)


def _dialogues(file: Path | None, ingested: Sequence[bytes]) -> list[Dialogue]:
    if file:
        file = file / "data.jsonl" if file.is_dir() else file
        if not file.is_file():
            raise BadInput(f"{file} is not a file. --data takes FronTalk's data.jsonl.")
        return read_dialogues(file)
    if not ingested:
        raise BadInput("No FronTalk dataset is ingested. Run `anchorboard ingest` on one, or give --data data.jsonl.")
    return [Dialogue.decode(definition) for definition in ingested]


def _models(options: Mapping[str, Any]) -> dict[Role, ModelOptions]:
    key = endpoint_key()
    address, user_address = options["api_base"], options["user_api_base"]
    if user_address is None:
        user_address = address if options["user_model"] else ""
    check_endpoint(address)
    check_endpoint(user_address, "--user-api-base")
    coder = ModelOptions(options["model"], address, key, options["effort"], options["price"], TIMEOUT_SECONDS)
    models: dict[Role, ModelOptions] = {"coder": coder}
    if options["acecoder"]:
        models["critic"] = coder
    if options["setting"] != "single-turn":
        name, shares_endpoint = options["user_model"] or USER_MODEL, bool(address) and user_address == address
        user_key = endpoint_key("ANCHORBOARD_USER_MODEL_KEY") or (key if shares_endpoint else "")
        user_price = options["user_price"] or (coder.price if (name, user_address) == (coder.name, address) else None)
        models["user"] = ModelOptions(name, user_address, user_key, price=user_price, timeout_seconds=TIMEOUT_SECONDS)
    return models


def _report(job: "Job", outcome: "Outcome") -> None:
    from benchmark.frontalk.generating.run import describe

    dialogues, left = outcome.summary.dialogues.values(), len(outcome.faults)
    print(f"{job.limit - left} of {job.limit} dialogues finished; {describe(outcome.summary.usage)}", file=sys.stderr)
    if warnings := [warning for dialogue in dialogues for warning in dialogue.warnings]:
        cut_off = sum(warning.endswith(CUT_OFF) for warning in warnings)
        limit = f" Replies cut off at --max-tokens {job.settings.max_tokens}: {cut_off}." if cut_off else ""
        print(
            f"Warnings about replies: {len(warnings)}, listed in {job.out.root / 'run.json'}.{limit}", file=sys.stderr
        )
    if isinstance(outcome.halt, OverBudget):
        raise PlatformFault(f"{outcome.halt} To go on, run the same command with a larger --budget.")
    if left:
        fault = outcome.halt or next(iter(outcome.faults.values()))
        raise PlatformFault(f"{str(fault).rstrip('.')}. The same command goes on with the {left} unfinished.")
