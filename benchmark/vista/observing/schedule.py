"""Runs an app's probes so that the results do not depend on timing.

All tabs probe at once, with requests that would change the back end held back. The probes that tried to make one
are then run alone and for real, in a fixed order: edits, then deletions from the bottom up, then signing out.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from benchmark.browser.tab import PageFault, Tab
from benchmark.vista.observing.login import Doorkeeper
from benchmark.vista.observing.probe import Attempt, attempt, undo, wait_as_a_visitor
from benchmark.vista.observing.visits import Tabs, twice_if_need_be
from benchmark.vista.record import Observation, PageRecord, Probe
from benchmark.vista.words import SIGN_OUT, local_address, route

# A batch starts from a fresh load and stays on one tab, so it goes the same way whichever tab takes it.
ELEMENTS_PER_BATCH = 30
MAX_FAULTS_IN_A_ROW = 3
DELETES = re.compile(r"\b(delete|remove|destroy|deactivate)\b", re.IGNORECASE)


def _turn(probe: Probe) -> tuple[int, bool, str, bool]:
    """Typing by script changes nothing, so it goes first. A person's click usually answers for the script's too."""
    return probe.element, (probe.action, probe.method) != ("type", "script"), probe.method, probe.action != "open"


@dataclass(eq=False)
class Errand:
    """All the probes of one element."""

    page: PageRecord
    width: int
    probes: list[Probe]
    # The request that it tried to make, once that is known.
    write: str = ""

    @property
    def wording(self) -> str:
        element = self.page.elements[self.probes[0].element]
        return " ".join([element.text[:40], element.label, element.testid or "", element.href or "", self.write])

    @property
    def is_sure_to_write(self) -> bool:
        """A filled-in form is. So are signing out and deleting by plain links, which could not be held back."""
        link = local_address(self.page.elements[self.probes[0].element].link)
        submits = any(probe.action == "submit" for probe in self.probes)
        return submits or bool(SIGN_OUT.search(self.wording) or DELETES.search(link))


@dataclass
class Schedule:
    tabs: Tabs
    door: Doorkeeper
    own_hosts: list[str]
    evidence_dir: Path
    on_progress: Callable[[float], None]
    _screenshots: dict[object, str] = field(default_factory=dict)
    _finished: int = 0
    _total: int = 0

    async def run(self, plans: list[tuple[PageRecord, int, list[Probe]]]) -> None:
        """Each plan is a page, its width and its probes. The observations are added to the page."""
        batches: list[list[Errand]] = []
        errands: list[Errand] = []
        for page, width, probes in plans:
            ordered = sorted(probes, key=_turn)
            own = [Errand(page, width, list(group)) for _, group in groupby(ordered, lambda probe: probe.element)]
            errands += own
            safe = [errand for errand in own if not errand.is_sure_to_write]
            batches += (safe[i : i + ELEMENTS_PER_BATCH] for i in range(0, len(safe), ELEMENTS_PER_BATCH))
        self._total = len(errands)
        await self.tabs.share_out(self._run_batch, sorted(batches, key=len, reverse=True))

        writers = [errand for errand in errands if errand.write or errand.is_sure_to_write]
        sign_outs = [errand for errand in writers if SIGN_OUT.search(errand.wording)]
        deletions = [errand for errand in writers if DELETES.search(errand.wording) and errand not in sign_outs]
        edits = [errand for errand in writers if errand not in sign_outs and errand not in deletions]
        for errand in (*edits, *reversed(deletions), *sign_outs):
            await self._run_batch(self.tabs.first, [errand], hold_writes=False)
        for page, *_ in plans:
            page.observations.sort(key=lambda observation: observation.probe)

    async def _run_batch(self, tab: Tab, batch: list[Errand], hold_writes: bool = True) -> None:
        last: Attempt | None = None
        faults = 0
        for errand in batch:
            for probe in errand.probes:
                if errand.page.find(probe):
                    continue
                try:
                    if faults >= MAX_FAULTS_IN_A_ROW:
                        raise PageFault("It was not tried, as the controls before it hung or crashed the page.")
                    last, faults = await self._probe(tab, errand, probe, last, hold_writes), 0
                except PageFault as fault:
                    last, faults = Attempt(Observation(probe, str(fault), stands_for_script=True)), faults + 1
                if hold_writes and last.observation.effects.write:
                    errand.write = last.observation.effects.write
                    if tab.happenings.asked_to_confirm:
                        # The script declines and so writes nothing: it must come while the element is still there.
                        errand.probes = sorted(errand.probes, key=lambda probe: probe.method != "script")
                    break
                errand.page.observations.append(last.observation)
            else:
                self._finished += 1
                self.on_progress(self._finished / self._total)

    async def _probe(self, tab: Tab, errand: Errand, probe: Probe, last: Attempt | None, hold_writes: bool) -> Attempt:
        page = errand.page

        async def load() -> bool:
            """Whether the page is the one that was recorded, and not a sign-in form in its stead."""
            await tab.load(page.url, self.door.session(tab, page.visitor), errand.width)
            if page.view and route(tab.page.url)[0] != route(page.view.url)[0]:
                return False
            return any(element.type == "password" for element in page.elements) or not await tab.call("asksPassword")

        async def once() -> Attempt:
            is_ready = last and tab.is_open and (last.left_clean or await undo(tab))
            if not (is_ready or await load()):
                await self.door.renew(tab, page.visitor)
                await load()
            result = await attempt(tab, page.elements[probe.element], probe, self.own_hosts, hold_writes)
            if not (result.left_clean or (hold_writes and result.observation.effects.write)):
                await self._keep_screenshot(tab, page, result.observation)
                if result.unfinished_at:
                    await wait_as_a_visitor(tab, result.observation, result.unfinished_at)
                    await self._keep_screenshot(tab, page, result.observation)
            return result

        return await twice_if_need_be(tab, once)

    async def _keep_screenshot(self, tab: Tab, page: PageRecord, observation: Observation) -> None:
        """The window after a visible change. Links that end in the same view share one picture."""
        effects = observation.effects
        if not observation.after or not (effects.changed or effects.navigated or effects.invalid):
            return
        view = observation.after.view
        key: object = (view.url, view.words, tab.width) if effects.navigated else (page.name, observation.probe)
        if key not in self._screenshots:
            name = f"after-{len(self._screenshots) + 1}.jpg"
            self._screenshots[key] = name
            try:
                (self.evidence_dir / name).write_bytes(await tab.screenshot())
            except BaseException:
                self._screenshots[key] = ""
                raise
        observation.screenshot = self._screenshots[key]
