"""Shows an agent's run as it goes: a line in the terminal, and a live replay on the site."""

import sys
import time

from django.conf import settings
from django.db import DatabaseError
from tqdm import tqdm

from benchmark.agents.log import EventLog
from benchmark.agents.meta import Meta
from replays.formats import LogError
from replays.formats.steps import Totals
from replays.live import update_trajectory
from replays.models import Trajectory
from replays.prices import cost_of

UPDATE_SECONDS = 2


class LiveWatcher:
    def begin(self, meta: Meta, log: EventLog, secrets: set[str]) -> None:
        self._log, self._secrets = log, secrets
        self._trajectory = Trajectory(
            title=meta.run_id[:300], is_public=False, model=meta.model[:200], harness_version=meta.cli_version[:100]
        )
        self._trouble = ""
        self._update(is_live=True)
        if self._trajectory.pk:
            address = settings.SITE_URL + self._trajectory.get_absolute_url()
            print(f"  Staff can watch it on the site: {address}", file=sys.stderr)
        self._bar = tqdm(bar_format="  {elapsed}, {n:,} events", disable=None, leave=False, miniters=0)

    def look(self) -> None:
        self._bar.update(self._log.events - self._bar.n)
        if time.monotonic() > self._next_update:
            self._update(is_live=True)

    def end(self) -> None:
        self._bar.close()
        self._update(is_live=False)

    def cost_of(self, totals: Totals) -> float | None:
        return cost_of(totals).usd

    def _update(self, *, is_live: bool) -> None:
        try:
            update_trajectory(self._trajectory, self._log.path, secrets=self._secrets, is_live=is_live)
        # The run has been paid for, and matters more than its replay.
        except (DatabaseError, LogError, OSError) as error:
            if str(error) != self._trouble:
                tqdm.write(f"  The replay could not be updated: {error}", file=sys.stderr)
            self._trouble = str(error)
        self._next_update = time.monotonic() + UPDATE_SECONDS
