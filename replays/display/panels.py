"""The parts of a step, each cut to a size that draws at once."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec
from django.utils.safestring import SafeString, mark_safe

from replays.display.code import Line, diff, listing, split_lines
from replays.display.prose import markdown
from replays.display.terminal import plain, terminal_lines
from replays.formats.reader import took_effect
from replays.formats.steps import FileChange, Step
from replays.formats.workspace import relative_to, shorten
from replays.search import locate

PREVIEW_CHARACTERS = 6000
PREVIEW_LINES = 150
FULL_CHARACTERS = 400_000
FULL_LINES = 10_000
MOST_MARKDOWN = 60_000
MOST_DIFFED = 2_000_000
MOST_CHANGES = 12
MOST_CHANGES_IN_FULL = 100
LINE_NUMBER = re.compile(r" *(\d{1,7})(?:\t|→|: |\. |[:.]\Z)")
BASE64 = re.compile(rb"(?<![A-Za-z0-9+/])([A-Za-z0-9+/]{60})[A-Za-z0-9+/]{340,}=*")


class Panel(NamedTuple):
    # "words", "command", "output", "code" or "change"
    kind: str
    label: str
    html: SafeString
    is_cut: bool = False
    note: str = ""
    # For a change: lines added and removed, and the file to link to.
    added: int = 0
    removed: int = 0
    path: str = ""


@dataclass(frozen=True)
class Painter:
    root: str = ""
    # A search match is kept in view when a text is cut.
    query: str = ""
    in_full: bool = False
    # The texts lack their middles, so what is left out cannot be counted.
    is_abridged: bool = False
    # Many panels share the room of a few.
    share: int = 1

    @property
    def characters(self) -> int:
        return (FULL_CHARACTERS if self.in_full else PREVIEW_CHARACTERS) // self.share

    @property
    def line_count(self) -> int:
        return (FULL_LINES if self.in_full else PREVIEW_LINES) // self.share

    def step(self, step: Step) -> list[Panel]:
        changes = [change for change in step.changes if change.action != "touch"]
        shown = changes[: MOST_CHANGES_IN_FULL if self.in_full else MOST_CHANGES]
        panels = []
        if step.text:
            panels.append(self.prose("Brief" if step.action == "delegate" else "", step.text))
        if step.command:
            # The files that a command writes follow in panels of their own.
            painter = replace(self, share=8 if changes and not self.in_full else 1)
            panels.append(painter.code("Command", shorten(self.root, step.command), "sh")._replace(kind="command"))
        elif _has_own_arguments(step):
            panels.append(self.json("Arguments", shorten(self.root, step.arguments.decode()).encode()))
        painter = replace(self, share=max(len(shown) // 2, 1))
        panels += [painter.change(change, is_done=took_effect(step)) for change in shown]
        if len(shown) < len(changes):
            panels[-1] = panels[-1]._replace(is_cut=True)
        is_receipt = (step.todos or (changes and not step.command)) and not step.failed
        if step.output and step.output.strip() and not is_receipt:
            panels.append(self._result(step, step.output))
        return panels

    def _result(self, step: Step, output: str) -> Panel:
        label = "Error" if step.failed and not step.command else "Result" if step.kind == "call" else ""
        if step.kind == "unknown":
            return self.json("", output.encode())
        if step.action == "read" and not step.failed:
            return self._read_file(step.path, output)
        if step.action in ("delegate", "web") and not step.failed:
            return self.prose(label, output)
        if step.command or "\x1b" in output[:PREVIEW_CHARACTERS]:
            return self.terminal("Output", output)
        return self.code(label, shorten(self.root, output), "json" if output[:1] == "{" else "")

    def prose(self, label: str, text: str) -> Panel:
        lines, is_cut = self._window(text, numbered=False)
        text = "\n".join(f"\n*{line.text}*\n" if line.change else plain(line.text) for line in lines)
        html = markdown(shorten(self.root, text)) if len(text) <= MOST_MARKDOWN else listing(lines, "")
        return Panel("words", label, mark_safe(html), is_cut)

    def code(self, label: str, text: str, language: str, *, numbered: bool = False) -> Panel:
        lines, is_cut = self._window(text, numbered=numbered)
        return Panel("code", label, mark_safe(listing(lines, language)), is_cut)

    def json(self, label: str, data: bytes) -> Panel:
        if len(data) < MOST_DIFFED:
            data = BASE64.sub(lambda found: b"%s... (%d characters)" % (found[1], len(found[0])), data)
            try:
                data = msgspec.json.format(data, indent=2)
            except (ValueError, RecursionError):
                return self.code(label, data.decode(errors="replace"), "")
        return self.code(label, data.decode(errors="replace"), "json")

    def terminal(self, label: str, text: str) -> Panel:
        lines, is_cut = self._window(text, numbered=False, keep_end=True)
        drawn = terminal_lines([shorten(self.root, line.text) for line in lines])
        rows = (
            f'<div class="gap">{html}</div>' if line.change else f"<div>{html}</div>"
            for line, html in zip(lines, drawn, strict=True)
        )
        return Panel("output", label, mark_safe(f'<div class="listing">{"".join(rows)}</div>'), is_cut)

    def _read_file(self, path: str, output: str) -> Panel:
        """Most harnesses number the lines of a file that they read. The numbers go to the margin."""
        lines, is_cut = self._window(output, numbered=False)
        numbers = [None if line.change else LINE_NUMBER.match(line.text) for line in lines]
        if sum(map(bool, numbers)) > len(lines) * 0.6:
            lines = [
                Line(line.text[number.end() :], int(number[1]))
                if number
                else line._replace(text=shorten(self.root, line.text))
                for line, number in zip(lines, numbers, strict=True)
            ]
        return Panel("code", "Result", mark_safe(listing(lines, path)), is_cut)

    def change(self, change: FileChange, *, is_done: bool) -> Panel:
        before, after = change.sides()
        is_whole = change.after is not None or change.action == "delete"
        if len(before) + len(after) > MOST_DIFFED:
            before, after = change.changed_lines()
            is_whole = is_whole and not (change.before and change.after)
        if before and after and len(before) + len(after) <= MOST_DIFFED:
            every_line = diff(before, after, numbered=is_whole)
            added, removed = (sum(line.change == kind for line in every_line) for kind in ("added", "removed"))
            lines, is_cut = self._window_of_lines(every_line)
        else:
            added, removed = (0, 0) if self.is_abridged else (_line_count(after), _line_count(before))
            lines, is_cut = [], False
            for text, kind in ((before, "removed"), (after, "added")):
                part, is_part_cut = self._window(text, numbered=is_whole)
                # A new file reads better without a wall of green.
                lines += [
                    line._replace(change=line.change or (kind if before or not is_whole else "")) for line in part
                ]
                is_cut |= is_part_cut
        html = mark_safe(listing(lines, change.path) if lines else "")
        # A log that does not name its workspace shows it only by its end.
        path = relative_to(self.root, change.path)
        link = path if is_done and change.after is not None else ""
        return Panel("change", path, html, is_cut, _note(change, is_done), added, removed, link)

    def _window(self, text: str, *, numbered: bool, keep_end: bool = False) -> tuple[list[Line], bool]:
        """The start of a long text, or the part around the search match. Output keeps its end too, where errors are."""
        room, most_lines = self.characters, self.line_count
        if len(text) <= room and text.count("\n") <= most_lines:
            return _numbered(split_lines(text), 1 if numbered else None), False
        match = locate(text, self.query)
        start = 0
        if match > room // 3 or text.count("\n", 0, max(match, 0)) > most_lines // 3:
            near = text[max(match - room // 8, 0) : match]
            start = match - len("\n".join(near.split("\n")[-6:]))
        tail = split_lines(text[-room // 2 :])[-most_lines // 2 :] if keep_end and not start else []
        tail = tail[1:] or tail
        head = split_lines(text[start : start + (room // 2 if tail else room)])[
            : most_lines // 2 if tail else most_lines
        ]
        head = head[:-1] or head
        first_number = text.count("\n", 0, start) + 1
        head_end = start + sum(map(len, head)) + len(head)
        tail_start = len(text) - text.endswith("\n") - sum(map(len, tail)) - len(tail)
        lines = (
            self._gap(text, 0, start)
            + _numbered(head, first_number if numbered else None)
            + self._gap(text, head_end, tail_start)
        )
        return lines + _numbered(tail, None), True

    def _gap(self, text: str, start: int, end: int) -> list[Line]:
        if end <= start:
            return []
        count = text.count("\n", start, end - 1) + 1
        amount = f"{count:,} lines" if count > 1 else f"{end - start:,} characters"
        return [Line(f"{'Much' if self.is_abridged else amount} left out", change="gap")]

    def _window_of_lines(self, lines: list[Line]) -> tuple[list[Line], bool]:
        if len(lines) <= self.line_count and sum(len(line.text) for line in lines) <= self.characters:
            return lines, False
        matches = (index for index, line in enumerate(lines) if line.change and locate(line.text, self.query) >= 0)
        start = max(next(matches, 0) - 3, 0) if self.query else 0
        kept = [Line(f"{start:,} lines left out", change="gap")] if start else []
        room = self.characters
        for index in range(start, len(lines)):
            if room <= 0 or len(kept) >= self.line_count:
                return [*kept, Line(f"{len(lines) - index:,} lines left out", change="gap")], True
            line = lines[index]
            kept.append(line if len(line.text) <= room + 200 else line._replace(text=line.text[:room] + "…"))
            room -= len(line.text)
        return kept, True


def _has_own_arguments(step: Step) -> bool:
    """Whether the arguments say more than the title and the other panels do."""
    is_plain_read = step.action == "read" and step.arguments.count(b'":') <= 1
    return step.arguments not in (b"", b"{}") and not (step.changes or step.todos or step.text or is_plain_read)


def _numbered(lines: list[str], first: int | None) -> list[Line]:
    return [Line(text, None if first is None else first + index) for index, text in enumerate(lines)]


def _line_count(text: str) -> int:
    return text.count("\n") + (text[-1:] not in ("", "\n"))


def _note(change: FileChange, is_done: bool) -> str:
    if not is_done:
        return "not applied"
    if change.action == "delete":
        return "deleted"
    if change.after is None:
        return "the rest of the file is not in the log" if change.old or change.new else "content not in the log"
    if change.before == change.after:
        return "unchanged"
    return "written" if change.before is None else ""
