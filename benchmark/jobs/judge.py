"""A job's side of paid judging: the ledger that holds the cap, and the store of finished episodes."""

import zipfile
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connections, transaction

from benchmark.episodes import store_files
from benchmark.faults import OverBudget, PlatformFault
from benchmark.jobs.leases import Lease, Work, is_live
from benchmark.judging import Judge
from benchmark.models import Budget, Episode, Run
from benchmark.storage import open_in_place

AT_THE_CAP = "The budget's cap is reached"
# What adding and taking away floats leaves behind.
DUST_USD = 1e-9


@contextmanager
def judge_for(run: Run, lease: Lease[Work]) -> Iterator[Judge]:
    budget = run.submission.budget
    if budget.model != settings.JUDGE.model:
        raise PlatformFault(f"The budget is for {budget.model}, but this worker's judge is {settings.JUDGE.model}.")
    # Django refuses queries from a thread that has an event loop, as the browser's does.
    with ThreadPoolExecutor(1, "database") as database:
        try:
            ledger, episodes = _Ledger(budget.pk, lease.job.lease, database), _Episodes(run, lease.advance, database)
            yield Judge(settings.JUDGE, run.submission.mode, budget.input_price, budget.output_price, ledger, episodes)
        finally:
            database.submit(connections.close_all)


def hold_for_budget(lease: Lease[Work]) -> None:
    if not isinstance(run := lease.job, Run):
        lease.fail(f"{AT_THE_CAP}. Staff can raise it on the submission's page.", is_final=True)
        return
    with transaction.atomic():
        budget = Budget.objects.select_for_update().filter(submission=run.submission_id).first()
        # Staff may have raised the cap while the job was winding down.
        if budget is None or budget.cap_usd > run.submission.budget.cap_usd:
            lease.hand_back("The cap has been raised")
            return
        Budget.objects.filter(pk=budget.pk).update(is_exhausted=True)
        lease.hand_back(AT_THE_CAP, Run.Status.HELD)
        run.submission.runs.filter(status=Run.Status.QUEUED).update(status=Run.Status.HELD)


class _Ledger:
    def __init__(self, budget_id: int, lease: str, database: ThreadPoolExecutor) -> None:
        self._budget = Budget.objects.select_for_update().filter(pk=budget_id)
        self._lease = lease
        self._database = database

    def reserve(self, usd: float) -> bool:
        return self._database.submit(self._reserve, usd).result()

    def settle(self, reserved_usd: float, usd: float) -> None:
        self._database.submit(self._settle, reserved_usd, usd).result()

    @transaction.atomic
    def _reserve(self, usd: float) -> bool:
        if not (budget := self._budget.first()) or not is_live(self._lease):
            raise PlatformFault("The job no longer holds its run.")
        room = budget.cap_usd - budget.spent_usd - sum(budget.reserved_usd.values())
        if usd <= room + DUST_USD:
            self._set_aside(budget, usd)
            return True
        if usd <= room + sum(held for lease, held in budget.reserved_usd.items() if is_live(lease)):
            return False
        raise OverBudget(f"{AT_THE_CAP}: {budget} is spent.")

    @transaction.atomic
    def _settle(self, reserved_usd: float, usd: float) -> None:
        if budget := self._budget.first():
            budget.spent_usd += usd
            budget.calls += 1
            self._set_aside(budget, -reserved_usd)

    def _set_aside(self, budget: Budget, usd: float) -> None:
        if (held := budget.reserved_usd.pop(self._lease, 0) + usd) > DUST_USD:
            budget.reserved_usd[self._lease] = held
        budget.save(update_fields=["reserved_usd", "spent_usd", "calls"])


class _Episodes:
    """Never another account's: even a verdict that came back at once would tell what that account has uploaded."""

    def __init__(self, run: Run, on_put: Callable[[], None], database: ThreadPoolExecutor) -> None:
        self._run = run
        self._on_put = on_put
        self._known = Episode.objects.filter(run__submission__owner=run.submission.owner_id).order_by("pk")
        self._database = database

    def get(self, key: str) -> bytes | None:
        return self._database.submit(self._reuse, key).result()

    def file(self, key: str, name: str) -> bytes:
        episode = self._database.submit(self._run.episodes.get, key=key).result()
        with open_in_place(episode.files) as file, zipfile.ZipFile(file) as packed:
            return packed.read(name)

    def put(self, key: str, outcome: bytes, files: Mapping[str, bytes]) -> None:
        stored = store_files(key, files)
        kept = None
        try:
            kept = self._database.submit(self._keep, key, outcome, stored).result().files
        finally:
            if kept != stored:
                default_storage.delete(stored)
        self._database.submit(self._on_put).result()

    def _reuse(self, key: str) -> bytes | None:
        known = self._known.filter(key=key).first()
        return bytes(self._keep(key, known.outcome, known.files).outcome) if known else None

    def _keep(self, key: str, outcome: bytes | memoryview, files: str) -> Episode:
        return Episode.objects.get_or_create({"outcome": outcome, "files": files}, run=self._run, key=key)[0]
