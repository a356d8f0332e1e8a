"""Harbor's Agent Trajectory Interchange Format, versions 1.0 to 1.8."""

import io
from contextlib import suppress
from typing import Any, get_args

from PIL import Image

from replays.formats.reader import Reader
from replays.formats.steps import Kind, Mark, Outcome, Step, Tokens
from replays.formats.tools import BROWSER_ACTIONS, call_step
from replays.formats.values import (
    Event,
    count_of,
    exit_code_of,
    first_text,
    from_iso,
    number_of,
    object_of,
    objects_of,
    text_of,
)

# Our exports keep what ATIF has no field for under this key of `extra`.
OUR_EXTRA = "anchorboard"
KINDS: dict[str, Kind] = {"system": "notice", "user": "prompt", "agent": "message"}
DEEPEST_SUBAGENT = 20
IMAGE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


def _ours(holder: Event) -> Event:
    return object_of(object_of(holder.get("extra")).get(OUR_EXTRA))


def _tokens(metrics: Event, prefix: str = "") -> Tokens:
    extra = object_of(metrics.get("extra"))
    written = count_of(extra.get(f"{prefix}cache_creation_input_tokens"))
    prompt, cached, output = (
        count_of(metrics.get(f"{prefix}{key}_tokens")) for key in ("prompt", "cached", "completion")
    )
    return Tokens.from_prompt(prompt, cached, output, written)


class AtifReader(Reader):
    format = "atif"
    harness = ""
    is_document = True
    default_outcome = None

    @classmethod
    def recognises(cls, event: Any) -> bool:
        if not isinstance(event, dict):
            return False
        steps = objects_of(event.get("steps"))
        return first_text(event, "schema_version").startswith("ATIF-") or (bool(steps) and "step_id" in steps[0])

    def begin(self) -> None:
        self.subagents: dict[str, Event] = {}
        self.step_costs: list[float] = []
        self.depth = 0
        self.last_images: list[str] = []

    def read(self, event: Event) -> bool:
        totals, agent, ours = self.totals, object_of(event.get("agent")), _ours(event)
        totals.harness, totals.model = first_text(agent, "name"), first_text(agent, "model_name")
        totals.harness_version = first_text(agent, "version").removeprefix("unknown")
        self.set_root(ours.get("root"))
        self._trajectory(event)
        while self.subagents:
            step = Step("notice", title="A sub-agent that no step refers to")
            self.add(step, {})
            self._subagent(next(iter(self.subagents)), step.number)
        final = object_of(event.get("final_metrics"))
        if (stated := _tokens(final, "total_")) != Tokens():
            totals.tokens = stated
        totals.reported_cost_usd = number_of(final.get("total_cost_usd"))
        if totals.reported_cost_usd is None and self.step_costs:
            totals.reported_cost_usd = sum(self.step_costs)
        if ours:
            totals.wall_seconds, totals.tool_calls = (
                number_of(ours.get("wall_seconds")),
                count_of(ours.get("tool_calls")),
            )
            totals.undivided_tokens = count_of(ours.get("undivided_tokens"))
            totals.tokens_partial = ours.get("tokens_partial") is True
            totals.outcome = ours.get("outcome") if ours.get("outcome") in get_args(Outcome) else None
        return True

    def _trajectory(self, trajectory: Event) -> None:
        for number, child in enumerate(objects_of(trajectory.get("subagent_trajectories"))):
            self.subagents[first_text(child, "trajectory_id") or f"{self.step_count} {number}"] = child
        steps = trajectory.get("steps")
        for step in steps if isinstance(steps, list) else []:
            self.attempt(self._step, step)

    def _subagent(self, trajectory_id: str, parent: int) -> None:
        child = self.subagents.pop(trajectory_id, None)
        if child and self.depth < DEEPEST_SUBAGENT:
            outer, self.parent, self.depth = self.parent, parent, self.depth + 1
            self._trajectory(child)
            self.parent, self.depth = outer, self.depth - 1

    def _step(self, item: Event) -> bool:
        ours, metrics = _ours(item), object_of(item.get("metrics"))
        self.clock(from_iso(item.get("timestamp")))
        self.now = number_of(ours["seconds"]) if "seconds" in ours else self.now
        self.totals.model = self.totals.model or first_text(item, "model_name")
        if metrics and not item.get("is_copied_context"):
            self.use(_tokens(metrics))
            self.step_costs += [] if (cost := number_of(metrics.get("cost_usd"))) is None else [cost]
        rest = {key: value for key, value in item.items() if key not in ("tool_calls", "observation")}
        self.say("reasoning", item.get("reasoning_content"), excerpt=rest)
        results = objects_of(object_of(item.get("observation")).get("results"))
        calls = objects_of(item.get("tool_calls"))
        steps = [call_step(text_of(call["function_name"]), call.get("arguments")) for call in calls]
        if len(steps) == 1 and steps[0].action in BROWSER_ACTIONS:
            # A web agent's thought is about its one action, and the screenshots between them make one story.
            steps[0].text = self.content(item.get("message"), steps[0])
            self._mark(steps[0], object_of(ours.get("mark")))
            # A verdict leads to no page, so it shows the one that it was given on.
            steps[0].images += self.last_images if steps[0].action == "verdict" else []
        else:
            self.say(KINDS[item["source"]], item.get("message"), excerpt=rest)
        by_call: dict[str, list[Event]] = {text_of(call.get("tool_call_id")): [] for call in calls}
        loose: list[Event] = []
        for result in results:
            # A result that names no call belongs to the only one, if there is only one.
            call_id = first_text(result, "source_call_id") or (next(iter(by_call)) if len(calls) == 1 else "")
            by_call.get(call_id, loose).append(result)
        for step, call in zip(steps, calls, strict=True):
            self._call(step, call, by_call[text_of(call.get("tool_call_id"))], ours)
        for result in loose:
            step = Step("notice", title="Observation")
            step.output = self.content(result.get("content"), step)
            self.add(step, result)
            self._follow(result, step)
        return True

    def attach_image(self, step: Step, place: str, encoded: str = "") -> None:
        super().attach_image(step, place, encoded)
        self.last_images = step.images[-1:]

    def _mark(self, step: Step, mark: Event) -> None:
        place, label = first_text(mark, "image"), first_text(mark, "label")
        step.title = " · ".join(filter(None, [label, step.title]))
        if not (place and (name := self.keep_image(place))):
            return
        # A mark that cannot be drawn costs the step nothing else.
        with suppress(OSError, KeyError, TypeError, ValueError, Image.DecompressionBombError):
            across, down = Image.open(io.BytesIO(self.side_files(place) or b""), formats=IMAGE_FORMATS).size
            x, y, width, height = map(float, mark["box"])
            left, right = (min(max(100 * edge / across, 0), 100) for edge in (x, x + width))
            top, bottom = (min(max(100 * edge / down, 0), 100) for edge in (y, y + height))
            if left < right and top < bottom:
                step.mark = Mark(name, (left, top, right - left, bottom - top), label)

    def _call(self, step: Step, call: Event, results: list[Event], ours: Event) -> None:
        # Ids need only be unique within a step.
        self.start_call(None, step, {"tool_call": call, "results": results})
        for result in results:
            self._follow(result, step)
        if any(result.get("content") is not None for result in results):
            output = "\n".join(self.content(result.get("content"), step) for result in results)
            self.answer(step, output, failed=ours.get("failed") is True, exit_code=exit_code_of(ours.get("exit_code")))

    def _follow(self, result: Event, step: Step) -> None:
        for reference in objects_of(result.get("subagent_trajectory_ref")):
            self._subagent(first_text(reference, "trajectory_id"), step.number)
