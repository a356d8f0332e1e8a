"""Finds the code blocks of a Markdown reply, and the file name that goes with each.

CommonMark is too strict for this: models forget a closing fence, glue it to the last line of code, or wrap the whole
reply in one.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

LANGUAGES = {
    "html": {"html", "htm", "xhtml", "xml", "markup"},
    "htm": {"html", "htm", "xhtml", "xml", "markup"},
    "css": {"css", "scss"},
    "js": {"js", "javascript", "jsx", "mjs"},
    "mjs": {"js", "javascript", "jsx", "mjs"},
    "jsx": {"js", "javascript", "jsx"},
    "json": {"json", "jsonc", "js", "javascript"},
    "webmanifest": {"json"},
    "svg": {"svg", "xml", "html"},
    "xml": {"xml"},
    "md": {"md", "markdown"},
    **{suffix: {suffix} for suffix in ("txt", "csv", "ics", "vtt")},
}
MEDIA = {"png", "jpg", "jpeg", "gif", "webp", "ico", "mp3", "mp4", "wav", "webm", "pdf", "woff", "woff2", "ttf"}
PLAIN = {"", "text", "txt", "plain", "plaintext"}
LONGEST_LABEL = 400

_OPENING = re.compile(r"([ \t]*+)(`{3,}+|~{3,}+)([^`]*)")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_COMMENT = re.compile(r"\s*(?:<!--|/\*|//)\s*(?:file(?:name)?:\s*)?(\S+?)\s*(?:-->|\*/)?\s*", re.IGNORECASE)
_WORD = re.compile(r"(?:(?<!\w)[A-Za-z]:(?=[\\/]))?[^\s`*\"'“”‘’()\[\]<>:=,;|]+")


@dataclass(frozen=True)
class Block:
    # As the reply spells it; empty if nothing names the block.
    name: str
    # The line that named it, which may say more.
    label: str
    language: str
    code: str
    # False if the reply ended inside it.
    is_closed: bool = True

    @property
    def is_named_in_passing(self) -> bool:
        """By a sentence, which may only be discussing the file."""
        return len(self.label.split()) > 3 and not _HEADING.fullmatch(self.label)


def suffix_of(name: str) -> str:
    return name.rpartition(".")[2].lower() if "." in name else ""


def find_blocks(reply: str) -> Iterator[Block]:
    if "</think>" in reply and (reply.lstrip().startswith("<think>") or "<think>" not in reply):
        # Reasoning models draft files before they answer.
        reply = reply.partition("</think>")[2]
    lines = re.split(r"\r\n|\n|\r", reply.lstrip("\ufeff").rstrip())
    name, label, level, has_block = "", "", 0, False
    prose: list[str] = []
    position = 0
    while position < len(lines):
        line = lines[position]
        position += 1
        if opening := _OPENING.fullmatch(line):
            indent, fence, info = opening.groups()
            language = re.split(r"[\s:{]", info.strip().lower())[0]
            if language in LANGUAGES["md"] and suffix_of(name) != "md":
                continue
            code, position, is_closed = _read_block(lines, position, fence, nests=language in LANGUAGES["md"])
            code = [text.removeprefix(indent) for text in code]
            if not is_closed and not "".join(code).strip():
                return
            own_name = _file_name(info) or ("" if name and not has_block else _name_in_comment(code))
            language = suffix_of(language) or language
            yield Block(own_name or name, "" if own_name else label, language, "\n".join(code) + "\n", is_closed)
            has_block = True
        elif heading := _HEADING.fullmatch(line):
            named = _file_name(heading[2])
            if named or has_block or len(heading[1]) <= level or not name:
                yield from () if has_block else _unfenced(name, label, prose)
                name, label, level, has_block, prose = named, line, len(heading[1]), False, []
        elif _opens_block(lines, position) and (named := _name_in_prose(line, is_taken=has_block or not name)):
            name, label, has_block, prose = named, line, False, []
        else:
            prose.append(line)
    yield from () if has_block else _unfenced(name, label, prose)


def _read_block(lines: list[str], start: int, fence: str, nests: bool) -> tuple[list[str], int, bool]:
    """The code, the line after it, and whether it ended before the reply did."""
    is_nested = False
    for position in range(start, len(lines)):
        line = lines[position].strip()
        is_fence = line.startswith(fence) and not line.strip(fence[0])
        if is_nested:
            is_nested = not is_fence
        elif is_fence:
            return lines[start:position], position + 1, True
        elif nests:
            is_nested = line.startswith(fence)
        elif line.endswith((f">{fence}", f"}}{fence}", f";{fence}")) and line.count(fence) == 1:
            return [*lines[start:position], lines[position].rstrip().removesuffix(fence)], position + 1, True
        elif (heading := _HEADING.fullmatch(line)) and _file_name(heading[2]) and _opens_block(lines, position + 1):
            following = next(text.strip() for text in lines[position + 1 : position + 4] if text.strip())
            if following.startswith(fence) and following.strip(fence[0]):
                return lines[start:position], position, True
    return lines[start:], len(lines), False


def _opens_block(lines: list[str], position: int) -> bool:
    return bool(_OPENING.fullmatch(next((line for line in lines[position : position + 3] if line.strip()), "")))


def _file_names(label: str) -> list[str]:
    words = (word.rstrip(".!?") for word in _WORD.findall(label[:LONGEST_LABEL].replace("\\_", "_")))
    bare = (word.strip("_") if word.endswith("_") else word for word in words)
    return [word for word in bare if _is_file_name(word)]


def _is_file_name(word: str) -> bool:
    leads_out = word.startswith(("../", "..\\", "~/")) or (word.startswith("/") and len(word) > 1)
    return leads_out or (suffix_of(word) in LANGUAGES.keys() | MEDIA and bool(word.rpartition(".")[0]))


def _file_name(label: str) -> str:
    names = _file_names(label)
    quoted = [name for name in names if f"`{name}`" in label and f"(`{name}`" not in label]
    return next(iter(quoted or names), "")


def _name_in_prose(line: str, is_taken: bool) -> str:
    """A line such as "**styles.css**" or "Add this to `app.js`:". It does not overrule a heading that awaits code."""
    names = set(_file_names(line))
    return names.pop() if is_taken and len(names) == 1 else ""


def _name_in_comment(code: list[str]) -> str:
    comment = _COMMENT.fullmatch(code[0][:LONGEST_LABEL]) if code else None
    return _file_name(comment[1]) if comment else ""


def _unfenced(name: str, label: str, lines: list[str]) -> Iterator[Block]:
    """Text under a file's name is that file only if it reads as code: "No changes." is not."""
    text = "\n".join(lines).strip()
    if name and ((text.startswith("<") and text.endswith(">")) or ("{" in text and text.endswith(("}", ";")))):
        yield Block(name, label, "", text + "\n")
