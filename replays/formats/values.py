"""Typed values out of untrusted JSON."""

import json
import re
from datetime import UTC, datetime
from typing import Any

import msgspec

Event = dict[str, Any]
# Above any real count or time, and low enough that sums fit a 64-bit column.
LARGEST_NUMBER = 10**13


def parse_json(data: bytes | str) -> Any:
    """Raises ValueError for anything that is not JSON, or nests too deeply."""
    try:
        try:
            return msgspec.json.decode(data)
        except ValueError:
            # Cut-off text holds lone surrogates, which only the standard parser takes.
            lenient = json.loads(data if isinstance(data, str) else data.decode(errors="replace"))
            return json.loads(json.dumps(lenient, ensure_ascii=False).encode(errors="replace"))
    except RecursionError as error:
        raise ValueError("nested too deeply") from error


def parse_event(line: bytes | str) -> Event | None:
    try:
        event = parse_json(line)
    except ValueError:
        return None
    return event if isinstance(event, dict) else None


def json_text(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else msgspec.json.format(json_text(value), indent=2)


def text_or_none(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def object_of(value: Any) -> Event:
    return value if isinstance(value, dict) else {}


def objects_of(value: Any) -> list[Event]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def number_of(value: Any) -> float | None:
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,15}(?:\.[0-9]+)?", value):
        # JSON made from protocol buffers quotes its 64-bit numbers.
        value = float(value)
    return float(value) if type(value) in (int, float) and 0 <= value < LARGEST_NUMBER else None


def count_of(value: Any) -> int | None:
    number = number_of(value)
    return None if number is None else int(number)


def exit_code_of(value: Any) -> int | None:
    return value if type(value) is int and abs(value) < LARGEST_NUMBER else None


def from_milliseconds(value: Any) -> float | None:
    number = number_of(value)
    return None if number is None else number / 1000


def from_iso(value: Any) -> float | None:
    if not isinstance(value, str):
        return None
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def first_text(source: Event, *keys: str) -> str:
    for key in keys:
        if isinstance(value := source.get(key), str) and value:
            return value
    return ""


def headline(text: str, length: int = 140) -> str:
    """The text's start, on one line."""
    words = " ".join(text[: length * 4].split())
    return words if len(words) <= length else words[: length - 1] + "…"
