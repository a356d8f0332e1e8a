"""Text that a log holds in streamed pieces.

A key can be split across pieces, where no pattern would find it. So the stored log holds none: pieces that a later
event repeats are dropped, and the others are joined, before redaction.
"""

import re
from collections.abc import Callable, Iterable, Iterator

import msgspec

from replays.formats.values import Event, parse_event

# For an event that is a piece: which stream it belongs to, and the object whose `key` holds its text.
FindPiece = Callable[[Event], tuple[str, Event] | None]
LONGEST_JOIN = 16 * 1024 * 1024


def drop_pieces(lines: Iterable[bytes], is_piece: re.Pattern[bytes], time_keys: tuple[str, ...]) -> Iterator[bytes]:
    """A log that stops in mid-stream keeps the time of its last piece, which is when it ended."""
    last_piece = None
    for line in lines:
        if is_piece.search(line):
            last_piece = line if line.rstrip().endswith(b"}") else last_piece
        elif line.strip():
            last_piece = None
            yield line
    if last_piece and (event := parse_event(last_piece)):
        yield msgspec.json.encode({key: event[key] for key in ("type", *time_keys) if key in event})


def join_pieces(
    lines: Iterable[bytes], may_be_piece: re.Pattern[bytes], find: FindPiece, key: str, overtakes: re.Pattern[bytes]
) -> Iterator[bytes]:
    """Each run of pieces becomes its last event, with all of the text. A line that `overtakes` does not end a run."""
    stream, texts, size = "", list[str](), 0
    last_event: Event = {}
    last_holder: Event = {}

    def joined() -> bytes:
        nonlocal size
        earlier = "".join(texts[:-1])
        # Some harnesses close a stream by sending the whole text again.
        last_holder[key] = earlier if len(texts) > 2 and earlier == texts[-1] else earlier + texts[-1]
        texts.clear()
        size = 0
        return msgspec.json.encode(last_event)

    for line in lines:
        event = parse_event(line) if may_be_piece.search(line) else None
        piece = find(event) if event else None
        if event and piece and isinstance(text := piece[1].get(key), str):
            if texts and (piece[0] != stream or size > LONGEST_JOIN):
                yield joined()
            (stream, last_holder), last_event = piece, event
            texts.append(text)
            size += len(text)
        elif line.strip():
            if texts and not overtakes.search(line):
                yield joined()
            yield line
    if texts:
        yield joined()
