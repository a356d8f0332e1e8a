"""What a new site starts with: the published figures, and the demo on its way through the real queue."""

import tempfile
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.db import transaction

from anchorboard.demo.build import ENTRANTS, TASKS_DIR, write_submission
from anchorboard.demo.dialogue.loading import load_dialogue_demo
from benchmark.ingest.datasets import ingest_datasets
from benchmark.ingest.figures import load_shipped_figures
from benchmark.intake.uploads import submit_for_site
from benchmark.models import Suite

# The entrant that a newcomer uploads, so the site does not enter it.
SAMPLE = "sample"


def load_starting_content() -> None:
    load_shipped_figures()
    if settings.DEMO and not Suite.objects.filter(is_demo=True).exists():
        load_demo()
    if settings.DEMO:
        load_dialogue_demo()


@transaction.atomic
def load_demo() -> None:
    ingest_datasets(TASKS_DIR, is_demo=True)
    with tempfile.TemporaryDirectory() as folder:
        for entrant in ENTRANTS:
            if entrant != SAMPLE:
                write_submission(entrant, path := Path(folder, f"demo-{entrant}.zip"))
                with path.open("rb") as file:
                    submit_for_site(File(file), path.name)
