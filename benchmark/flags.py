"""Signs of cheating, for staff to review. A flag changes no score, and only staff see it."""

import re
from collections.abc import Sequence

from benchmark.models import Flag, Run, Submission
from benchmark.registry import BENCHMARKS
from benchmark.text import storable
from replays.bodies import Replay
from replays.models import Trajectory


def flag_copies(submission: Submission) -> None:
    # Everybody uploads the same sample to the demo.
    if submission.owner_id is None or submission.suite.is_demo:
        return
    others = Run.objects.filter(submission__owner__isnull=False).exclude(submission__owner=submission.owner_id)
    for run in submission.runs.exclude(fingerprint=""):
        if (
            first := others.filter(fingerprint=run.fingerprint)
            .select_related("submission__owner")
            .order_by("pk")
            .first()
        ):
            detail = f"The same files as run {first.pk}, submitted earlier by {first.submission.owner}."
            Flag.objects.create(run=run, kind=Flag.Kind.COPY, detail=detail)


def flag_injections(run: Run, sentences: Sequence[str]) -> None:
    if sentences:
        detail = storable(" ".join(sentences))[:2000]
        Flag.objects.get_or_create(run=run, kind=Flag.Kind.INJECTION, defaults={"detail": detail})


def flag_answer_key(run: Run, trajectory: Trajectory) -> None:
    """Looks at what the agent asked for. A file name that merely turns up in a listing is not a reading."""
    layout = BENCHMARKS[run.submission.suite.benchmark].layout
    if layout is None or not layout.answer_key:
        return
    answer_key = re.compile(layout.answer_key, re.IGNORECASE)
    for step in Replay(trajectory).steps():
        asked = step.command or ("" if step.changes else f"{step.path} {step.arguments.decode(errors='replace')}")
        if step.kind == "call" and (found := answer_key.search(asked)):
            detail = f"Step {step.number} of its replay asks for a file named like “{found[0]}”."
            Flag.objects.get_or_create(run=run, kind=Flag.Kind.ANSWER_KEY, defaults={"detail": detail})
            return
