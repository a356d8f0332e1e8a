"""Which step wrote an element. It is a best match from the code that steps added, not proof."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Literal, NamedTuple

from replays.bodies import Replay
from replays.formats.workspace import relative_to
from replays.models import Trajectory
from replays.store.layout import Written

# data-testid="x", testId: 'x', tid={`x`}, setAttribute("data-testid", "x"); not the selector [data-testid="x"].
TEST_ID = re.compile(
    r"""(?i)(?<!\[data-)(?:test[-_]?id|\btid)\\?["']?\s?[=:,]\s?\{?\s?\\?["'`]([\w:.-]{1,100})\\?["'`]"""
)
NAMES_TEST_IDS = re.compile(r"(?i)test[-_]?id")
QUOTED_NAME = re.compile(r"""["'`]([\w:.-]{1,100})(?=\\?["'`])""")
# A whole label: between tags, quotes or braces, or alone on its line.
LABEL = re.compile(r"""(?<![^>"'`}\n])[^<>"'`{}\n=]{2,300}+(?=[<"'`{\n]|\Z)""")
SHORTEST_PART = 8


class Wanted(NamedTuple):
    test_id: str = ""
    text: str = ""
    # The name of the page that the element is on. It decides between files that both match.
    page: str = ""


class Match(NamedTuple):
    step: int
    # Blank when a shell command wrote it.
    path: str
    by: Literal["test id", "text"]


def find_writing_steps(trajectory: Trajectory, wanted: Sequence[Wanted]) -> list[Match | None]:
    """A match for each element: by its test id, else by its text. The last step to write a file's match is taken."""
    if not trajectory.folder:
        return [None] * len(wanted)
    replay = Replay(trajectory)
    code = list(replay.written())
    for written in code:
        written.path = written.path and relative_to(replay.root, written.path)
    surviving = {state.path for state in replay.files_at(len(replay.rows))}
    by_test_id = _index(code, TEST_ID)
    # A list of tabs or links names its ids apart from the attribute that gets them.
    by_name = _index([written for written in code if NAMES_TEST_IDS.search(written.code)], QUOTED_NAME)
    by_label = _index(code, LABEL)
    all_labels = "\n".join([*by_label, ""])

    @cache
    def labelled(text: str) -> list[Written]:
        if text in by_label or len(text) < SHORTEST_PART or (at := all_labels.find(text)) < 0:
            return by_label.get(text, [])
        return by_label[all_labels[all_labels.rfind("\n", 0, at) + 1 : all_labels.index("\n", at)]]

    def best(candidates: list[Written], page: str, by: Literal["test id", "text"]) -> Match | None:
        words = [word.removesuffix("s") for word in re.findall(r"[a-z]{3,}", page.lower()) if word != "page"]

        def merit(written: Written) -> tuple[bool, int, int]:
            return written.path in surviving, sum(word in written.path.lower() for word in words), written.step

        chosen = max(candidates, key=merit, default=None)
        return Match(chosen.step, chosen.path, by) if chosen else None

    def match(element: Wanted) -> Match | None:
        test_id, text = _plain(element.test_id or ""), _plain(element.text or "")
        found = best(by_test_id.get(test_id) or by_name.get(test_id, []), element.page, "test id")
        return found or best(labelled(text), element.page, "text")

    return [match(element) for element in wanted]


def _plain(text: str) -> str:
    return " ".join(text.replace("&amp;", "&").casefold().split())


def _index(code: Iterable[Written], pattern: re.Pattern[str]) -> dict[str, list[Written]]:
    index: dict[str, list[Written]] = {}
    for written in code:
        for key in {_plain(found) for found in set(pattern.findall(written.code))} - {""}:
            index.setdefault(key, []).append(written)
    return index
