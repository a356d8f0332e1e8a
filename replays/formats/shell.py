"""What a shell command was for, and what it did to files, as far as its text shows."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from replays.formats.steps import FileChange

WRAPPER = re.compile(r"\A(?:/usr)?(?:/bin/)?(?:ba|z)?sh -l?c (?=['\"])")
QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*+"|\\."""
WORD = re.compile(rf"""(?:{QUOTED}|[^\s'"\\;&|<>()])++""", re.S)
TOKEN = re.compile(rf"""#[^\n]*|<<<|<<-?|[\d&]?>>?(?:&\d)?|&&|\|\||[;&|()\n<]|{WORD.pattern}""", re.S)
SEPARATORS = {";", "&", "|", "&&", "||", "\n", "(", ")"}
PREFIXES = {"sudo", "time", "nohup", "env", "exec", "do", "then", "else", "if", "until", "while", "!", "{", "timeout"}
MOST_TOKENS = 5000

# The first kind that any part of a command line shows is the kind of the whole.
KINDS = [
    ("write", r"(?:sed|perl) (?:\S+ ){0,2}-\w*i|apply_patch|patch |git apply"),
    (
        "setup",
        r"(?:npm|pnpm|yarn|bun|pip3?|uv|poetry|brew|apt(?:-get)?|cargo|go|composer|bundle|python3? -m pip) "
        r"(?:\S+ ){0,2}(?:i|install|ci|add|init|create|sync|get)\b|npx (?:\S+ )?(?:create|sv|nuxi|degit)"
        r"|python3? -m venv|git (?:init|clone)",
    ),
    ("run", r"docker[ -]compose (?:\S+ ){0,6}(?:up|restart|start)\b"),
    (
        "verify",
        r"(?:curl|wget|pytest|playwright|tsc|eslint|ruff|mypy|jest|vitest)\b|npx (?:\S+ )?(?:playwright|tsc|eslint|jest"
        r"|vitest|svelte-check)|(?:npm|pnpm|yarn|bun) (?:\S+ ){0,3}(?:test|lint|check|typecheck|build)\b|node --check"
        r"|python3? -m (?:pytest|unittest|py_compile|compileall)|docker[ -]compose (?:\S+ ){0,6}(?:ps|logs|config)\b"
        r"|docker (?:ps|logs)\b|(?:node|python3?|bash|sh) \S*(?:test|verify|check|smoke|shot)",
    ),
    ("run", r"(?:docker|docker-compose|npm|npx|pnpm|yarn|bun|node|python3?|uvicorn|make|go|cargo|kill|pkill)\b"),
    ("setup", r"(?:mkdir|cp|mv|rm|chmod|ln|touch|tar|unzip)\b"),
    (
        "inspect",
        r"(?:ls|cat|head|tail|sed|rg|grep|find|tree|wc|pwd|jq|file|stat|du|which|nl|awk|diff|lsof|ps|sips|identify"
        r"|git (?:status|diff|log|show))\b",
    ),
]
KIND_PATTERNS = [(kind, re.compile(rf"^(?:{pattern})", re.M)) for kind, pattern in KINDS]
SCRIPT_WRITES = re.compile(r"""write_text\(|writeFile(?:Sync)?\(|open\([^()\n]{1,200}, ?['"][wa]""")
SCRIPT_READS = re.compile(r"json\.load|Image\.open|read_text\(|readFileSync\(")


class Command(NamedTuple):
    words: list[str]
    # Where its output goes, and whether that appends.
    target: str = ""
    appends: bool = False
    document: str | None = None
    # The shell expands the here-document, so its text is not what the file got.
    expands: bool = False


def unquote(word: str) -> str:
    def inner(match: re.Match[str]) -> str:
        part = match[0]
        if part[0] == '"':
            return re.sub(r'\\([$`"\\])', r"\1", part[1:-1])
        return part[1:] if part[0] == "\\" else part[1:-1]

    return re.sub(QUOTED, inner, word, flags=re.S) if "'" in word or '"' in word or "\\" in word else word


def unwrap(command: str) -> str:
    """The script inside `/bin/zsh -lc '…'`."""
    wrapper = WRAPPER.match(command)
    return unquote(command[wrapper.end() :]) if wrapper and WORD.fullmatch(command, wrapper.end()) else command


def parse(script: str) -> list[Command]:
    commands = [Command([])]
    awaited: list[tuple[int, str]] = []
    position, operator = 0, ""
    for _ in range(MOST_TOKENS):
        if not (match := TOKEN.search(script, position)):
            break
        token, position = match[0], match.end()
        if token == "\n":
            for index, delimiter in awaited:
                end = re.compile(rf"^\t*{re.escape(unquote(delimiter))}$", re.M).search(script, position)
                body = script[position : end.start() if end else None]
                expands = delimiter == unquote(delimiter) and bool(re.search(r"[$`\\]", body))
                commands[index] = commands[index]._replace(document=body, expands=expands)
                position = end.end() + 1 if end else len(script)
            awaited = []
        if token in SEPARATORS:
            commands += [Command([token]), Command([])] if token in "()" else [Command([])]
            operator = ""
        elif token[0] in "<>" or token[1:2] == ">":
            operator = "" if "&" in token[1:] else token
        elif operator:
            if operator in ("<<", "<<-"):
                awaited.append((len(commands) - 1, token))
            elif operator in (">", ">>"):
                commands[-1] = commands[-1]._replace(target=unquote(token), appends=operator == ">>")
            operator = ""
        elif token[0] != "#" and token != "\\\n":
            words = commands[-1].words
            if words or not (token in PREFIXES or token.isdigit() or re.match(r"\w+=", token)):
                words.append(unquote(token))
    return [command for command in commands if command.words]


def _written_file(command: Command) -> tuple[str, bool]:
    """The file that `cat`, `tee` or `echo` fills, and whether it appends."""
    name, *arguments = command.words
    if name == "tee" and command.document is not None and arguments:
        return arguments[-1], "-a" in arguments
    is_writer = name in ("cat", "echo", "printf") and not command.target.startswith("/dev/")
    return (command.target, command.appends) if is_writer else ("", False)


def kind_of_work(script: str, commands: list[Command]) -> str:
    for command in commands:
        if (path := _written_file(command)[0]) and not path.startswith("/tmp/"):
            return "write"
    text = "\n".join(" ".join([command.words[0].rpartition("/")[2], *command.words[1:9]])[:200] for command in commands)
    kind = next((kind for kind, pattern in KIND_PATTERNS if pattern.search(text)), "run")
    if kind == "run" and re.search(r"^(?:python3?|node) ?(?:-[ce]?(?: |$)|$)", text, re.M):
        if SCRIPT_WRITES.search(script):
            return "write"
        if re.search(r"playwright|puppeteer|localhost", script):
            return "verify"
        if SCRIPT_READS.search(script):
            return "inspect"
    return kind


def resolve(folder: str | None, path: str) -> str | None:
    """None where the place depends on a variable, a pattern or a folder that we lost track of."""
    if not path or re.search(r"[$`*?{~]", path) or (folder is None and not path.startswith("/")):
        return None
    return posixpath.normpath(posixpath.join(folder or "", path))


def effects(commands: list[Command], folder: str | None) -> tuple[list[FileChange], str | None]:
    """The changes that the commands show, and the folder in which they end. A "touch" may name a file in part."""
    changes: list[FileChange] = []
    outer_folders: list[str | None] = []
    for command in commands:
        name, *arguments = command.words
        operands = [word for word in arguments if not word.startswith("-")]
        target, appends = _written_file(command)
        if name == "(":
            outer_folders.append(folder)
        elif name == ")":
            folder = outer_folders.pop() if outer_folders else folder
        elif name in ("cd", "pushd", "popd"):
            folder = resolve(folder, operands[0]) if operands else None
        elif target:
            path, text = resolve(folder, target), command.document
            if path is None or text is None or command.expands or (name == "cat" and operands):
                changes.append(FileChange(path or target, "touch"))
            else:
                changes.append(
                    FileChange(path, "append", new=text) if appends else FileChange(path, "write", after=text)
                )
        elif name == "rm":
            for operand in operands:
                path = resolve(folder, operand)
                changes.append(FileChange(path, "delete") if path else FileChange(operand, "touch"))
        else:
            changes += [FileChange(resolve(folder, path) or path, "touch") for path in _touched(command, operands)]
    for change in changes:
        change.by_shell = True
    return changes, folder


def _touched(command: Command, operands: list[str]) -> Iterator[str]:
    name, *arguments = command.words
    if command.target:
        yield command.target
    if name == "mv" or (name in ("sed", "perl") and any(re.match(r"-\w*i", word) for word in arguments)):
        yield from operands
    elif (
        name in ("npm", "pnpm", "yarn")
        and operands[:1] in (["install"], ["i"], ["add"], ["uninstall"])
        and operands[1:]
    ):
        yield "package.json"
    elif name == "cp":
        yield from operands[-1:]
    elif SCRIPT_WRITES.search(script := command.document or " ".join(arguments)):
        yield from re.findall(r"""['"]([\w@\[\]()+./-]{1,200}\.\w{1,8})['"]""", script)[:50]
