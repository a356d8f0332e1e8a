"""Judges one dialogue: its tests on each turn's site and on the last, and the last site's usability."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from benchmark.browser.tab import PageFault
from benchmark.faults import BadInput, PlatformFault
from benchmark.frontalk import modes
from benchmark.frontalk.browsing.browser import SiteBrowser, site_browser
from benchmark.frontalk.browsing.serving import has_home
from benchmark.frontalk.conversation import CONVERSATION_FILE, Conversation, site_folder
from benchmark.frontalk.judge import pictures
from benchmark.frontalk.judge.verdicts import Verdicts, all_finished
from benchmark.frontalk.references import REFERENCE
from benchmark.frontalk.report import Breakage, Report, Usability, Verdict, results_of
from benchmark.frontalk.task import Dialogue, Place
from benchmark.judging import Judge
from benchmark.llm.client import Model
from benchmark.llm.options import ModelOptions, Price
from benchmark.plugin import EvaluationRequest


def evaluate(request: EvaluationRequest) -> Report:
    return asyncio.run(_evaluate(request))


def find_breakage(request: EvaluationRequest, place: Place) -> Breakage:
    return asyncio.run(_find_breakage(request, place))


async def _evaluate(request: EvaluationRequest) -> Report:
    dialogue, mode = Dialogue.decode(request.definition), _judge(request).mode
    sites = _sites(request, dialogue)
    final_site = sites[dialogue.last_turn]
    verdicts: dict[tuple[int, Place], Verdict] = {}
    usability: Usability | None = None
    screenshots: dict[int, str] = {}
    finished = 0

    async def judge_test(turn: int, place: Place) -> None:
        verdicts[turn, place] = await source.test(dialogue, place, sites[turn])

    async def judge_usability() -> None:
        nonlocal usability
        reference = await asyncio.to_thread(request.materials.__getitem__, REFERENCE)
        usability = await source.usability(dialogue, final_site, reference)

    async def photograph() -> None:
        for turn, site in sites.items():
            if has_home(site) and (picture := await _home_page(browser, site)):
                screenshots[turn] = f"turn-{turn}.jpg"
                (request.evidence_dir / screenshots[turn]).write_bytes(picture)

    async def counted(work: Awaitable[None]) -> None:
        nonlocal finished
        await work
        finished += 1
        request.progress(f"Judging: {finished} of {len(works)} done", finished / len(works))

    request.progress("Starting the judge", 0.0)
    async with _judging(request) as (browser, source):
        # The visit is by far the longest episode, so it starts first.
        works = [judge_usability()] if modes.seeks_usability(mode) and REFERENCE in request.materials else []
        works += [judge_test(*each) for each in modes.sought(dialogue, request.condition, mode) if each[0] in sites]
        await all_finished([*map(counted, works), photograph()])

    results = results_of(dialogue, verdicts, has_turns=request.condition != modes.SINGLE_TURN and mode != modes.FINAL)
    failure = "" if has_home(final_site) else f"There is no index.html for the last turn, in {final_site.name}."
    return Report(dialogue.id, dialogue.last_turn, results, mode, usability, screenshots, failure)


async def _find_breakage(request: EvaluationRequest, place: Place) -> Breakage:
    """Goes turn by turn. Halving would be cheaper, but a feature can be lost, restored and lost again."""
    dialogue = Dialogue.decode(request.definition)
    if place not in dialogue.places():
        raise BadInput("The dialogue has no such test.")
    sites = {turn: site for turn, site in _sites(request, dialogue).items() if turn >= place.turn}
    verdicts: dict[int, Verdict] = {}
    async with _judging(request) as (_, source):
        for turn in dict.fromkeys(turn for turn in (place.turn, dialogue.last_turn) if turn in sites):
            verdicts[turn] = await source.test(dialogue, place, sites[turn])
        if place.turn not in verdicts or not verdicts[place.turn].passed or verdicts[dialogue.last_turn].passed:
            return Breakage(None, verdicts)
        for turn, site in sites.items():
            request.progress(f"Judging turn {turn}", (turn - place.turn) / len(sites))
            verdicts[turn] = await source.test(dialogue, place, site)
            if not verdicts[turn].passed:
                break
    return Breakage(turn, dict(sorted(verdicts.items())))


def _judge(request: EvaluationRequest) -> Judge:
    if request.judge is None:
        raise PlatformFault("FronTalk needs a judge model.")
    return request.judge


@asynccontextmanager
async def _judging(request: EvaluationRequest) -> AsyncIterator[tuple[SiteBrowser, Verdicts]]:
    judge = _judge(request)
    options, price = judge.options, Price(judge.input_price, judge.output_price)
    model = Model(
        ModelOptions(options.model, options.api_base, options.api_key, "", price, options.timeout_seconds), judge.ledger
    )
    model.check()
    async with site_browser(request.browser) as browser:
        yield browser, Verdicts(model, browser, judge.episodes, options.episodes)


def _sites(request: EvaluationRequest, dialogue: Dialogue) -> dict[int, Path]:
    """By turn, the last always among them. A turn that the whole output folder lacks is unknown, not failed."""
    folders = {turn: request.workspace / site_folder(turn) for turn in range(len(dialogue.turns))}
    if request.condition == modes.SINGLE_TURN:
        written = sorted(request.workspace.glob("t.*"), key=lambda site: int(site.suffix[1:]))
        return {dialogue.last_turn: written[-1] if written else folders[dialogue.last_turn]}
    conversation = request.workspace / CONVERSATION_FILE
    turns = Conversation.decode(conversation.read_bytes()).turns if conversation.exists() else []
    return {
        turn: site for turn, site in folders.items() if turn in turns or turn == dialogue.last_turn or site.exists()
    }


async def _home_page(browser: SiteBrowser, site: Path) -> bytes | None:
    with suppress(PageFault), browser.serve(site) as url:
        async with browser.tab() as tab, browser.using(tab):
            return pictures.thumbnail(await tab.arrive(url))
    return None
