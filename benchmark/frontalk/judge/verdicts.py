"""Verdicts on demand. Each is stored as it lands, under a key of everything that it depends on, and paid for once."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

from benchmark.faults import OverBudget, PlatformFault
from benchmark.frontalk.browsing.browser import SiteBrowser
from benchmark.frontalk.browsing.serving import site_digest
from benchmark.frontalk.judge import prompts, usability
from benchmark.frontalk.judge.episode import Brief, run_episode
from benchmark.frontalk.references import ReferenceVisit
from benchmark.frontalk.report import RULES_VERSION, Comparison, Usability, Verdict
from benchmark.frontalk.task import Dialogue, Place
from benchmark.judging import EpisodeStore
from benchmark.llm.client import Model
from benchmark.llm.faults import ModelNotReady
from benchmark.llm.messages import text_part

# After this many faults the endpoint or the browser is taken to be down, and no more episodes begin.
MOST_FAULTS = 4

Outcome = TypeVar("Outcome", Verdict, Comparison)
Result = TypeVar("Result")


class Verdicts:
    def __init__(self, model: Model, browser: SiteBrowser, store: EpisodeStore, at_once: int) -> None:
        self._model, self._browser, self._store = model, browser, store
        self._slots = asyncio.Semaphore(at_once)
        self._digest = cache(site_digest)
        # Two turns can leave the same site, and one episode then serves both.
        self._tests: dict[str, asyncio.Future[Verdict]] = {}
        self._faults: list[Exception] = []

    async def test(self, dialogue: Dialogue, place: Place, site: Path) -> Verdict:
        task = prompts.testing_task(dialogue, place)
        key = self._key("test", self._digest(site), task)

        async def judge() -> tuple[Verdict, Mapping[str, bytes]]:
            episode = await run_episode(self._model, self._browser, site, Brief(prompts.TESTER, [text_part(task)]))
            return episode.verdict, episode.files

        if key not in self._tests:
            self._tests[key] = asyncio.ensure_future(self._once(key, Verdict, judge))
        return await self._tests[key]

    async def usability(self, dialogue: Dialogue, site: Path, stored_reference: bytes) -> Usability:
        task, reference = prompts.visiting_task(dialogue), ReferenceVisit.decode(stored_reference)
        visit_key = self._key("visit", self._digest(site), task)

        async def visit_site() -> tuple[Verdict, Mapping[str, bytes]]:
            brief = Brief(prompts.VISITOR, [text_part(task)], is_visit=True)
            episode = await run_episode(self._model, self._browser, site, brief)
            if episode.transcript is None:
                return episode.verdict, {}
            record = await asyncio.to_thread(usability.record_of_visit, episode.transcript)
            return episode.verdict, episode.files | dict(zip(usability.RECORD_FILES, record, strict=True))

        def records() -> tuple[usability.Record, usability.Record]:
            ours = usability.Record(*(self._store.file(visit_key, name) for name in usability.RECORD_FILES))
            return ours, usability.record_of_reference(reference)

        async def comparison(ours_first: bool) -> Comparison:
            async def compare() -> tuple[Comparison, Mapping[str, bytes]]:
                ours, theirs = await asyncio.to_thread(records)
                return await usability.compare(self._model, dialogue.purpose, ours, theirs, ours_first)

            key = self._key("comparison", visit_key, hashlib.sha256(stored_reference).hexdigest(), str(ours_first))
            return await self._once(key, Comparison, compare)

        visit = await self._once(visit_key, Verdict, visit_site)
        first = second = Comparison(0, visit.reason)
        if visit.episode:
            first, second = await all_finished([comparison(ours_first=True), comparison(ours_first=False)])
        return Usability((first, second), visit, reference.is_cut_short)

    def _key(self, *parts: str) -> str:
        # A site that loads its styles from elsewhere is another site with the internet closed.
        setting = RULES_VERSION, self._model.options.name, self._browser.options.internet
        return hashlib.sha256(msgspec.json.encode([*setting, *parts])).hexdigest()

    async def _once(
        self, key: str, kind: type[Outcome], work: Callable[[], Awaitable[tuple[Outcome, Mapping[str, bytes]]]]
    ) -> Outcome:
        async with self._slots:
            if stored := await asyncio.to_thread(self._store.get, key):
                return msgspec.json.decode(stored, type=kind)
            lasting = [fault for fault in self._faults if isinstance(fault, OverBudget | ModelNotReady)]
            if lasting or len(self._faults) >= MOST_FAULTS:
                raise (lasting or self._faults)[0]
            try:
                outcome, files = await work()
            except (PlatformFault, OverBudget) as fault:
                self._faults.append(fault)
                raise
            # Without files no model was asked, so there is nothing to save.
            if files:
                outcome = msgspec.structs.replace(outcome, episode=key)
                await asyncio.to_thread(self._store.put, key, msgspec.json.encode(outcome), files)
            return outcome


async def all_finished(works: list[Awaitable[Result]]) -> list[Result]:
    """Like `gather`, but a fault is raised only when the rest, which are being paid for, have ended."""
    outcomes = await asyncio.gather(*works, return_exceptions=True)
    if faults := [outcome for outcome in outcomes if isinstance(outcome, BaseException)]:
        # Trying again cannot help with an empty budget, so that is the one to report.
        raise next((fault for fault in faults if isinstance(fault, OverBudget)), faults[0])
    return [outcome for outcome in outcomes if not isinstance(outcome, BaseException)]
