"""A demo entrant's work as an ordinary FronTalk output folder."""

import json
import zipfile
from pathlib import Path

import msgspec

from anchorboard.demo.dialogue.script import DIALOGUE, ENTRANTS, sites_of
from benchmark.frontalk.conversation import site_folder
from benchmark.frontalk.generating.records import MAX_TOKENS, Settings


def output_files(entrant: str) -> dict[str, str]:
    files: dict[str, str] = {}
    earlier: dict[str, str] = {}
    messages = [("system", "Build what the user asks for.")]
    for number, (turn, site) in enumerate(zip(DIALOGUE.turns, sites_of(entrant), strict=True)):
        files |= {f"{site_folder(number)}/{DIALOGUE.id}/{name}": text for name, text in site.items()}
        reply = "".join(f"# {name}\n```\n{text}```\n" for name, text in site.items() if earlier.get(name) != text)
        messages += [("user", turn.intent), ("assistant", reply)]
        earlier = site
    lines = (json.dumps([DIALOGUE.id, {"role": role, "content": content}]) + "\n" for role, content in messages)
    settings = Settings("textual", False, ENTRANTS[entrant], "", "", MAX_TOKENS, 0, "")
    about = {"benchmark": "frontalk", **msgspec.to_builtins(settings)}
    return files | {"messages.jsonl": "".join(lines), "run.json": json.dumps(about)}


def write_output_zip(entrant: str, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in output_files(entrant).items():
            archive.writestr(name, text)
