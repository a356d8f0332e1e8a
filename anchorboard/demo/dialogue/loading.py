"""Enters the demo dialogue with its recorded verdicts, so that a site without a judge can show them."""

import tempfile
from pathlib import Path

from django.core.files import File
from django.db import transaction

from anchorboard.demo.dialogue.output import write_output_zip
from anchorboard.demo.dialogue.recording import Recording, contents
from anchorboard.demo.dialogue.script import DIALOGUE, JUDGE
from benchmark.episodes import store_files
from benchmark.ingest.datasets import ingest_datasets
from benchmark.intake.uploads import submit_for_site
from benchmark.jobs.scoring import build_evaluation
from benchmark.models import Queue, Run, Submission
from benchmark.signals import results_changed
from benchmark.storage import store_bytes


@transaction.atomic
def load_dialogue_demo() -> None:
    recording = Recording.read()
    with tempfile.TemporaryDirectory() as folder:
        (dataset := Path(folder, "data.jsonl")).write_bytes(DIALOGUE.encode())
        if not all(ingested.is_new for ingested in ingest_datasets(dataset, is_demo=True)):
            return
        stored = {key: store_files(key, contents(episode.files)) for key, episode in recording.episodes.items()}
        for entrant in recording.runs:
            write_output_zip(entrant, path := Path(folder, f"demo-{entrant}.zip"))
            with path.open("rb") as file:
                _enter(submit_for_site(File(file), path.name), recording, entrant, stored)


def _enter(submission: Submission, recording: Recording, entrant: str, stored: dict[str, str]) -> None:
    run, recorded = submission.runs.get(), recording.runs[entrant]
    evidence = f"{run.storage_folder}/recorded"
    for name, content in contents(recorded.evidence).items():
        store_bytes(f"{evidence}/{name}", content)
    evaluation = build_evaluation(run, recording.rules_version, recorded.report.scored(), evidence)
    evaluation.evidence, evaluation.judge = evidence, JUDGE
    evaluation.save()
    for key in recorded.episodes:
        run.episodes.create(key=key, outcome=recording.episodes[key].outcome.encode(), files=stored[key])
    done = {"status": Run.Status.SCORED, "progress": 1}
    for (turn, number), breakage in recorded.breakages:
        run.inquiries.create(
            queue=Queue.JUDGE, judge=JUDGE, group=str(turn), item=number, answer=breakage.encode(), **done
        )
    submission.runs.update(**done)
    Submission.objects.filter(pk=submission.pk).update(judge=JUDGE)
    results_changed.send(Submission, entrant_id=submission.entrant_id)
