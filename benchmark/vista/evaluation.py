"""Scores one app: brings it up, observes it, keeps the record and applies the rules."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from benchmark.faults import AppFault
from benchmark.plugin import EvaluationRequest
from benchmark.sandbox.app import RunningApp
from benchmark.sandbox.start import start_app
from benchmark.vista.observing.app import AppObserver
from benchmark.vista.record import RECORD_FILE, Record
from benchmark.vista.report import Report
from benchmark.vista.scoring import plan_probes, score
from benchmark.vista.task import VistaTask


def evaluate(request: EvaluationRequest, running: RunningApp | None = None) -> Report:
    """`running` names an app that is already up; the workspace then supplies only its README and source."""
    task = VistaTask.decode(request.definition)

    def announce(stage: str) -> None:
        request.progress(stage, 0.0)

    try:
        with (
            nullcontext(running)
            if running
            else start_app(request.workspace, request.sandbox, request.job, request.app_ports, announce)
        ) as app:
            browser = replace(request.browser, forwarded_ports=tuple(app.forwarded_ports.items()))
            observer = AppObserver(
                task, request.condition, app, request.workspace, request.evidence_dir, request.progress
            )
            record = observer.observe(browser, partial(plan_probes, task))
    except AppFault as fault:
        record = Record(task.name, request.condition, failure=str(fault))
    (request.evidence_dir / RECORD_FILE).write_bytes(record.encode())
    return score(task, record)
