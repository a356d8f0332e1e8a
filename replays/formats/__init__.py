"""One reader for each log format. Nothing here imports Django."""

from replays.formats.reading import Identity, identify, read_log, totals_of
from replays.formats.source import HEAD_BYTES
from replays.formats.steps import EmptyLog, LogError

__all__ = ["HEAD_BYTES", "EmptyLog", "Identity", "LogError", "identify", "read_log", "totals_of"]
