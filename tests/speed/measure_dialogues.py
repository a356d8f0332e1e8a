"""Times `run frontalk` against a model that answers at once, so that only the harness is left.

python -m tests.speed.measure_dialogues SETTING DIALOGUES [--acecoder]
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.scripted_dialogues import Everybody, arguments, write_dataset
from tests.support.scripted_model import scripted_model
from tests.support.servers import COMMAND

CARDS = "<article><h2>Green tea</h2><p>Picked in spring and dried in the sun.</p></article>\n" * 40
# With the home page, about the size of FronTalk's reference sites: four pages and 12 kB.
OTHER_PAGES = "".join(f"\n## page{n}.html\n```html\n<!DOCTYPE html>\n{CARDS}```\n" for n in range(3))


class LargerSites(Everybody):
    def coder(self, chat):
        return super().coder(chat) + OTHER_PAGES


def main(setting, dialogues, *more):
    with tempfile.TemporaryDirectory() as scratch, scripted_model(LargerSites(), keeps_requests=False) as server:
        folder = Path(scratch)
        data = write_dataset(folder, int(dialogues), turns=10)
        environment = {"PATH": os.environ["PATH"], "ANCHORBOARD_HOME": str(folder / "home")}
        environment["ANCHORBOARD_BROWSER_INTERNET"] = "false"
        subprocess.run([*COMMAND, "ingest", data], env=environment, check=True, capture_output=True)
        command = [*COMMAND, "run", "frontalk", *arguments(server, data, folder / "out", setting, *more)]
        for name in ("run", "again, with nothing left"):
            started = time.perf_counter()
            subprocess.run(command, env=environment, check=True, capture_output=True)
            print(f"{name}: {time.perf_counter() - started:.1f} s")
        size = sum(file.stat().st_size for file in (folder / "out").rglob("*") if file.is_file())
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
        print(f"folder: {size / 1e6:.0f} MB; largest process: {peak / 1e3:.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
