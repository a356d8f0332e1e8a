"""A trajectory as ATIF, and its files as a zip. Both come in pieces, so that a large one never sits in memory."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from replays.bodies import Replay
from replays.formats.atif import DEEPEST_SUBAGENT, OUR_EXTRA
from replays.formats.steps import Step, Tokens
from replays.formats.values import parse_event
from replays.models import Trajectory
from replays.store.layout import IMAGE_TYPES

SOURCES = {"prompt": "user", "notice": "system", "unknown": "system"}
Fields = dict[str, Any]


def _known(**fields: Any) -> Fields:
    return {key: value for key, value in fields.items() if value is not None}


def _metrics(tokens: Tokens, prefix: str = "") -> Fields:
    counts = _known(prompt_tokens=tokens.prompt, cached_tokens=tokens.cache_read, completion_tokens=tokens.output)
    metrics: Fields = {prefix + key: count for key, count in counts.items()}
    if tokens.cache_write is not None:
        metrics["extra"] = {f"{prefix}cache_creation_input_tokens": tokens.cache_write}
    return metrics


class AtifExport:
    """Each of our steps is one ATIF step, and each sub-agent an embedded trajectory."""

    def __init__(self, replay: Replay, image_path: Callable[[str], str]) -> None:
        self.replay, self.image_path = replay, image_path
        self.children: dict[int | None, list[int]] = defaultdict(list)
        for row in replay.rows:
            self.children[row.parent if row.depth <= DEEPEST_SUBAGENT else None].append(row.number)
        trajectory = replay.trajectory
        self.agent = _known(
            name=trajectory.harness or "unknown",
            version=trajectory.harness_version or "unknown",
            model_name=trajectory.model or None,
        )

    def __iter__(self) -> Iterator[bytes]:
        trajectory, totals = self.replay.trajectory, self.replay.index.totals
        # ATIF cannot mark a cost as an estimate, so only a reported one goes there.
        is_reported = trajectory.cost_kind == Trajectory.CostKind.REPORTED
        final = _metrics(totals.tokens, "total_") | _known(total_cost_usd=trajectory.cost_usd if is_reported else None)
        ours = _known(
            root=totals.root,
            outcome=totals.outcome,
            wall_seconds=totals.wall_seconds,
            tool_calls=totals.tool_calls,
            tokens_partial=totals.tokens_partial,
            undivided_tokens=totals.undivided_tokens,
        )
        notes = " ".join(trajectory.notes) or None
        yield from self._trajectory(None, _known(notes=notes, final_metrics=final, extra={OUR_EXTRA: ours}))
        yield b"\n"

    def _trajectory(self, parent: int | None, fields: Fields) -> Iterator[bytes]:
        yield msgspec.json.encode({"schema_version": "ATIF-v1.8", "agent": self.agent, **fields})[:-1] + b',"steps":['
        numbers = self.children[parent]
        for step_id, number in enumerate(numbers, 1):
            yield (b",\n" if step_id > 1 else b"\n") + msgspec.json.encode(
                self._step(step_id, self.replay.step(number))
            )
        if not numbers:
            # ATIF wants at least one.
            yield b'{"step_id":1,"source":"system","message":""}'
        yield b"]"
        if delegating := [number for number in numbers if number in self.children]:
            yield b',"subagent_trajectories":['
            for position, number in enumerate(delegating):
                yield b"," if position else b""
                yield from self._trajectory(number, {"trajectory_id": f"subagent-{number}"})
            yield b"]"
        yield b"}"

    def _step(self, step_id: int, step: Step) -> Fields:
        source = SOURCES.get(step.kind, "agent")
        ours = _known(
            seconds=step.seconds, work=step.work or None, failed=step.failed or None, exit_code=step.exit_code
        )
        fields: Fields = {"step_id": step_id, "source": source, "message": "", "extra": {OUR_EXTRA: ours}}
        result: Fields = {}
        if step.kind == "call":
            call_id, arguments = f"call-{step.number}", _arguments(step)
            fields["tool_calls"] = [{"tool_call_id": call_id, "function_name": step.tool, "arguments": arguments}]
            fields["message"] = "" if step.text in arguments.values() else step.text
            if step.output is not None:
                result = {"source_call_id": call_id, "content": self._content(step.output, step.images)}
        elif step.kind == "reasoning":
            fields["reasoning_content"] = step.text
        else:
            text = "\n\n".join(filter(None, [step.text or step.title, step.output]))
            fields["message"] = self._content(text, step.images)
        if step.number in self.children:
            result["subagent_trajectory_ref"] = [{"trajectory_id": f"subagent-{step.number}"}]
        if result:
            fields["observation"] = {"results": [result]}
        if step.usage and source == "agent":
            fields["metrics"] = _metrics(step.usage)
        return fields

    def _content(self, text: str, images: list[str]) -> str | list[Fields]:
        sources = [
            {"media_type": IMAGE_TYPES[name.rpartition(".")[2]], "path": self.image_path(name)} for name in images
        ]
        parts: list[Fields] = [{"type": "image", "source": source} for source in sources]
        return [{"type": "text", "text": text}, *parts] if parts else text


def _arguments(step: Step) -> Fields:
    arguments = parse_event(step.arguments) or {}
    # Cursor gives an edited file's content in the result, for which ATIF has only text.
    if "streamContent" in arguments and step.changes and (change := step.changes[0]).after is not None:
        arguments |= {"content": change.after}
    return arguments


class _Pipe(io.RawIOBase):
    """It cannot seek, which tells zipfile not to go back to what has been sent."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, data: Any) -> int:
        self.pieces.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        data, self.pieces = b"".join(self.pieces), []
        return data


def workspace_zip(replay: Replay, number: int) -> Iterator[bytes]:
    """The files as they stood after a step, where their content is known."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, text in replay.contents(replay.files_at(number)):
            archive.writestr(path, text)
            yield pipe.drain()
    yield pipe.drain()
