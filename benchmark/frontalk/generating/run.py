"""Plays many dialogues at once into one folder."""

import asyncio
import sys
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Never

import msgspec
from tqdm import tqdm

from benchmark.browser.chromium import find_chromium
from benchmark.browser.options import BrowserOptions
from benchmark.faults import BadInput, OverBudget, PlatformFault
from benchmark.frontalk.browsing.browser import site_browser
from benchmark.frontalk.generating.acecoder import Critic
from benchmark.frontalk.generating.camera import Camera
from benchmark.frontalk.generating.coder import Coder
from benchmark.frontalk.generating.dialogue import Cast, Player
from benchmark.frontalk.generating.drawer import DrawingUser
from benchmark.frontalk.generating.folder import OutputFolder
from benchmark.frontalk.generating.records import DialogueSummary, Role, RunSummary, Settings
from benchmark.frontalk.generating.spending import MeteredModel, Spending, current_dialogue
from benchmark.frontalk.generating.users import ClarifyingUser, PickingUser, SingleTurnUser, TextualUser, User
from benchmark.frontalk.task import Dialogue
from benchmark.llm.budget import Usage
from benchmark.llm.client import Model
from benchmark.llm.faults import ModelNotReady
from benchmark.llm.library import litellm
from benchmark.llm.options import ModelOptions

WRITERS = {"textual": TextualUser, "clarification": ClarifyingUser, "preference": PickingUser}
# So many dialogues that fail with no turn finished between them point at the endpoint, and the run stops.
FAILURES_IN_A_ROW = 10


@dataclass(frozen=True)
class Job:
    settings: Settings
    # The whole dataset, of which the first `limit` are played.
    dialogues: Sequence[Dialogue]
    limit: int
    models: Mapping[Role, ModelOptions]
    # The roles whose model may have no known price.
    may_be_unpriced: frozenset[Role]
    cap_usd: float
    parallel: int
    browser: BrowserOptions
    out: OutputFolder


@dataclass(frozen=True)
class Outcome:
    summary: RunSummary
    # By dialogue, for each one that is unfinished.
    faults: dict[str, Exception]
    # What stopped the run as a whole.
    halt: Exception | None


def generate(job: Job) -> Outcome:
    for role in job.models:
        _check(job, role)
    if _needs_browser(job.settings):
        find_chromium(job.browser.executable)
    with job.out.claimed(job.settings):
        return asyncio.run(_Run(job).play())


def _needs_browser(settings: Settings) -> bool:
    return settings.acecoder or settings.setting == "visual"


def _check(job: Job, role: Role) -> None:
    model, flag = Model(job.models[role]), "--user-" if role == "user" else "--"
    try:
        model.check()
    except ModelNotReady as error:
        other = " Or give the simulated user another --user-model." if role == "user" else ""
        raise BadInput(f"{error}{other}") from error
    # Some providers drop an image without a word, which would be scored as the model's failure.
    reads_images = role == "critic" or job.settings.setting == "visual"
    if reads_images and _is_listed_as_blind(model.options):
        raise BadInput(
            f"This run shows images to {model.options.name}, which LiteLLM does not list as reading them. "
            f"Choose another {flag}model or, if it does read them, name its endpoint with {flag}api-base."
        )
    if model.price is None and role not in job.may_be_unpriced:
        raise BadInput(
            f"The price of {model.options.name} is unknown, so no budget can hold. "
            f"Give it in dollars a million tokens, as in {flag}price 2.5,10, or {flag}price 0,0 if it is free."
        )
    if model.price is None and role != "critic":
        print(f"Note: without {flag}price, {model.options.name} is outside the budget.", file=sys.stderr)


def _is_listed_as_blind(options: ModelOptions) -> bool:
    is_listed = not options.api_base and Model(replace(options, price=None)).price is not None
    return is_listed and not litellm.supports_vision(options.name)


class _Run:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._spending = Spending(job.out.ledger, job.cap_usd)
        self._players: list[Player] = []
        self._faults: dict[str, Exception] = {}
        self._failures_in_a_row = 0

    async def play(self) -> Outcome:
        job = self._job
        async with AsyncExitStack() as stack:
            cast = await self._cast(stack)
            job.out.begin(self._summary())
            self._players = [Player(dialogue, cast, job.out) for dialogue in job.dialogues]
            stack.callback(lambda: job.out.write_summary(self._summary()))
            for player in self._players:
                player.restore()
            chosen = self._players[: job.limit]
            done, total = sum(p.turns_finished for p in chosen), sum(len(p.turns) for p in chosen)
            # A log file gets a line now and then, not a bar's every redrawing.
            pause = 0.1 if sys.stderr.isatty() else 15
            bar = stack.enter_context(
                tqdm(total=total, initial=done, unit="turn", smoothing=0, mininterval=pause, miniters=1)
            )
            seats = asyncio.Semaphore(job.parallel)
            async with asyncio.TaskGroup() as group:
                for player in chosen:
                    group.create_task(self._play(player, seats, bar))
        return Outcome(self._summary(), self._faults, self._spending.halt)

    async def _cast(self, stack: AsyncExitStack) -> Cast:
        job, settings = self._job, self._job.settings
        models = {role: MeteredModel(options, self._spending, role) for role, options in job.models.items()}
        user: User = WRITERS[settings.setting](models["user"]) if settings.setting in WRITERS else SingleTurnUser()
        critic = None
        if _needs_browser(settings):
            browser = await stack.enter_async_context(site_browser(job.browser))
            if settings.setting == "visual":
                user = DrawingUser(models["user"], Camera(browser, job.browser.tabs), job.out)
            if settings.acecoder:
                critic = Critic(models["critic"], browser, episodes=2 * job.parallel)
        return Cast(user, Coder(models["coder"], settings.max_tokens), critic)

    async def _play(self, player: Player, seats: asyncio.Semaphore, bar: "tqdm[Never]") -> None:
        def on_turn() -> None:
            self._failures_in_a_row = 0
            bar.set_postfix_str(describe(self._spending.total), refresh=False)
            bar.update()

        name = player.dialogue.id
        current_dialogue.set(name)
        async with seats:
            try:
                if not player.is_finished:
                    self._spending.check_halt()
                await player.play(on_turn)
            except (PlatformFault, OverBudget, OSError) as fault:
                # Ctrl-C ends the browser too, whose error then takes the cancellation's place.
                if (task := asyncio.current_task()) and task.cancelling():
                    raise asyncio.CancelledError from fault
                self._faults[name] = fault
                self._failures_in_a_row += 1
                is_general = isinstance(fault, OverBudget | ModelNotReady | OSError)
                if is_general or self._failures_in_a_row >= FAILURES_IN_A_ROW:
                    self._spending.halt = self._spending.halt or fault
                elif fault is not self._spending.halt:
                    bar.write(f"{name} stopped in turn {player.turns[player.turns_finished]}: {fault}", sys.stderr)

    def _summary(self) -> RunSummary:
        settings, usage = self._job.settings, self._spending.by_dialogue
        return RunSummary(
            **msgspec.structs.asdict(settings),
            harness="AceCoder" if settings.acecoder else "",
            harness_version="",
            anchorboard_version=version("anchorboard"),
            usage=self._spending.total,
            dialogues={
                name: DialogueSummary(player.turns_finished, player.is_finished, usage.get(name, {}), player.warnings)
                for player in self._players
                if (name := player.dialogue.id) in usage or player.turns_finished
            },
        )


def describe(usage: Usage) -> str:
    cost = "cost unknown" if usage.cost_usd is None else f"${usage.cost_usd:,.2f}"
    return f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out, {cost}"
