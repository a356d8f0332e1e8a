"""Bundles the .js files that run in every page.

They run in two JavaScript worlds over one DOM. The page's own world holds what must replace the page's functions
(timers, fetch). Everything that measures runs in an isolated world, out of the page's reach. The files of one world
share a scope: those of the page's world fill `answers`, and those of ours fill `api` and reach `answers` with `ask`.
"""

import json
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

SCRIPTS = Path(__file__).parent / "scripts"

PAGE_WORLD = """
const answers = {};
const { parse, stringify } = JSON;
const reply = performance.dispatchEvent.bind(performance);
performance.addEventListener(channel, ({ detail }) => {
  const [name, argument] = parse(detail);
  reply(new CustomEvent(channel + "-answer", { detail: stringify(answers[name](argument) ?? null) }));
});
"""
OUR_WORLD = """
const api = (globalThis.api = {});
let answer = null;
performance.addEventListener(channel + "-answer", ({ detail }) => (answer = JSON.parse(detail)));
function ask(...question) {
  performance.dispatchEvent(new CustomEvent(channel, { detail: JSON.stringify(question) }));
  return answer;
}
"""


@dataclass(frozen=True)
class PageScripts:
    page_world: str
    our_world: str


def bundle(benchmark_scripts: Iterable[Path] = (), page_world_scripts: Iterable[Path] = ()) -> PageScripts:
    channel = json.dumps(secrets.token_hex(8))

    def wrap(opening: str, files: Iterable[Path]) -> str:
        body = "\n".join(file.read_text(encoding="utf-8") for file in files)
        return f'if (window === top && window.navigation) ((channel) => {{"use strict";{opening}{body}}})({channel});'

    return PageScripts(
        wrap(PAGE_WORLD, [SCRIPTS / "requests.js", SCRIPTS / "clock.js", *page_world_scripts]),
        wrap(OUR_WORLD, [SCRIPTS / "settle.js", *benchmark_scripts]),
    )
