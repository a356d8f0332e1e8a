"""Times the upload's checks, and the confirming of the upload, on FronTalk zips of 100 dialogues × 10 turns.

python -m tests.speed.measure_dialogue_intake
"""

import base64
import io
import json
import os
import random
import tempfile
import time
import zipfile
from pathlib import Path

import django

NAMES = [f"{number:032x}.html" for number in range(100)]
TESTS_A_TURN = 4
DRAWING_BYTES = 200_000


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def write_zip(path, drawing=b"", trace_files=0):
    """Six files of 4 kB a site, and one judge's result files."""
    noise = random.Random(0)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for turn in range(10):
            places = [(own, number) for own in range(10) for number in range(TESTS_A_TURN) if turn in (own, 9)]
            verdicts = ([name, [*place, noise.getrandbits(1)]] for name in NAMES for place in places)
            archive.writestr(f"run/t.{turn}/evaluation_results.judge.jsonl", lines(verdicts))
            for name in NAMES:
                for page in ("index", "a", "b", "c", "d", "e"):
                    archive.writestr(f"run/t.{turn}/{name}/{page}.html", noise.randbytes(2000).hex())
                for (own, number), k in ((place, k) for place in places for k in range(trace_files)):
                    archive.writestr(f"run/t.{turn}/{name}/evaluation_tmpdir/judge/{own}-{number}/{k}.png", "")
                if drawing:
                    archive.writestr(f"run/draw/{name}/{turn}.png", drawing, zipfile.ZIP_STORED)
        archive.writestr("run/t.9/usability_comparison_results.judge.jsonl", lines([name, 1, 0] for name in NAMES))
        image = {
            "type": "image_url",
            "image_url": {"url": f"data:image/png;base64,{base64.b64encode(drawing).decode()}"},
        }
        asked = {"role": "user", "content": [image] if drawing else "Add a page."}
        with archive.open("run/messages.jsonl", "w", force_zip64=True) as messages:
            for name in NAMES * 10:
                reply = {"role": "assistant", "content": noise.randbytes(12_000).hex()}
                messages.write(lines([[name, asked], [name, reply]]).encode())


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.contrib.auth.models import User
    from django.core.files import File
    from django.core.management import call_command

    from benchmark.intake import uploads
    from benchmark.intake.checks import check_zip
    from benchmark.plugin import EntrantName
    from benchmark.run_files import unpack
    from tests.support.frontalk import make_dialogue, png, write_dataset

    def timed(work, *arguments):
        started = time.perf_counter()
        return work(*arguments), time.perf_counter() - started

    kinds = {
        "textual": {},
        "visual, 1,000 drawings": {"drawing": png() + random.Random(0).randbytes(DRAWING_BYTES)},
        "textual, 167,200 trace files": {"trace_files": 22},
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        dialogues = [make_dialogue(name, [["word"] * TESTS_A_TURN] * 10) for name in NAMES]
        call_command("ingest", str(write_dataset(folder / "dataset", dialogues)), stdout=io.StringIO())
        owner = User.objects.create(username="staff", is_staff=True)
        for kind, parts in kinds.items():
            write_zip(path := folder / "run.zip", **parts)
            with path.open("rb") as file:
                findings, checking = timed(check_zip, file, path.name)
                assert len(findings.runs) == 100 and findings.self_reported, findings.problems
                upload = uploads.receive(owner, File(file, path.name))
            submission, confirming = timed(uploads.confirm, upload, EntrantName(kind))
            _, unpacking = timed(unpack, submission.runs.last(), folder / kind)
            print(
                f"{kind}, {path.stat().st_size / 1e6:.0f} MB: checked in {checking:.2f} s, "
                f"confirmed in {confirming:.2f} s, one dialogue unpacked in {unpacking:.2f} s"
            )


if __name__ == "__main__":
    main()
