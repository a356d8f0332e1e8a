"""Plain text, as Antigravity's `agy --print` writes it."""

import re
from typing import Any

from replays.formats.reader import Reader
from replays.formats.steps import Step
from replays.formats.values import first_text, parse_event

LONGEST_STEP = 6000
RECORDERS_LINE = re.compile(rb'\s*\{"type": ?"_(?:raw|end)"')


class TranscriptReader(Reader):
    """Each paragraph is a step. A heading stays with what follows it, and a code fence stays whole."""

    format = "transcript"
    harness = ""
    rank = 2
    default_outcome = None

    @classmethod
    def recognises(cls, event: Any) -> bool:
        return False

    def begin(self) -> None:
        self.totals.tool_calls = None
        self.paragraph: list[str] = []
        self.size = 0
        self.is_fenced = False

    def feed(self, line: bytes) -> None:
        self.line_number += 1
        text = line.decode(errors="replace").rstrip()
        if RECORDERS_LINE.match(line) and (event := parse_event(line)):
            self._keep_time(event)
            if event["type"] == "_end" and self.read_recorders(event):
                return
            text = first_text(event, "raw").rstrip() if "raw" in event else text
        self.is_fenced ^= text.lstrip().startswith("```")
        if text or self.paragraph:
            self.paragraph.append(text)
            self.size += len(text) + 1
        is_break = not text and not self.is_fenced and not (len(self.paragraph) > 1 and self.paragraph[-2][:1] == "#")
        if is_break or self.size > LONGEST_STEP * (20 if self.is_fenced else 1):
            self.conclude()
            self._hand_over()

    def conclude(self) -> None:
        if text := "\n".join(self.paragraph).strip("\n"):
            self.add(Step("message", text=text), text)
        self.paragraph, self.size = [], 0
