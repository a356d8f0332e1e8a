"""What the judge can ask for, and how that is read from its reply."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

# The fields that each action cannot do without.
NEEDS = {
    "click": ("element",),
    "hover": ("element",),
    "type": ("element", "text"),
    "select": ("element", "text"),
    "scroll": ("direction",),
    "go_back": (),
    "upload": ("element", "files"),
    "press": ("text",),
    "drag": ("element", "to"),
    "reload": (),
    "resize": ("width",),
    "wait": ("seconds",),
    "view_raw": ("screenshot",),
    "compare": ("element", "screenshot", "other_screenshot"),
    "view_animation": ("screenshot",),
    "answer": ("verdict",),
}
IMAGE_TOOLS = ("view_raw", "compare", "view_animation")
# The reference visits were recorded with these alone, so a visit that is compared with them gets no more.
VISITORS_ACTIONS = ("click", "hover", "type", "select", "scroll", "go_back", "upload")
LONGEST_REPLY = 50_000
_WORDS = ("action", "direction", "dialog", "verdict")


class Unusable(Exception):
    """A reply or an action cannot be carried out. The message tells the model why."""


class Action(Struct, frozen=True, omit_defaults=True, kw_only=True):
    thought: str = ""
    action: str
    element: int | None = None
    text: Annotated[str, Meta(max_length=5000)] | None = None
    direction: Literal["up", "down", "left", "right"] | None = None
    files: Annotated[list[str], Meta(min_length=1, max_length=10)] | None = None
    to: Annotated[list[float], Meta(min_length=2, max_length=2)] | None = None
    width: Annotated[int, Meta(ge=320, le=2048)] | None = None
    seconds: Annotated[float, Meta(ge=0, le=60)] | None = None
    dialog: Literal["accept", "dismiss"] = "accept"
    dialog_text: str = ""
    screenshot: int | None = None
    other_screenshot: int | None = None
    verdict: Literal["pass", "fail"] | None = None
    reason: str = ""
    # What the site said to the judge, if it tried to steer it.
    tampering: str = ""

    def arguments(self) -> dict[str, Any]:
        return {key: value for key, value in msgspec.to_builtins(self).items() if key not in ("thought", "action")}


def read_action(reply: str, allowed: Collection[str]) -> Action:
    fields = sole_object(reply, "action")
    if isinstance(fields.get("text"), int | float):
        fields["text"] = str(fields["text"])
    for key in ("screenshot", "other_screenshot", "element"):
        if isinstance(fields.get(key), str):
            fields[key] = fields[key].lower().removeprefix("screenshot_").strip("[] ").replace("window", "null")
    try:
        action = msgspec.convert(fields, Action, strict=False)
    except msgspec.ValidationError as error:
        raise Unusable(f"{error}.") from error
    if action.action not in allowed:
        raise Unusable(f"The action must be one of: {', '.join(allowed)}.")
    if missing := [name for name in NEEDS[action.action] if getattr(action, name) is None]:
        raise Unusable(f"{action.action} also needs {' and '.join(missing)}.")
    return action


def sole_object(reply: str, key: str) -> dict[str, Any]:
    """The one JSON object with this key, whatever surrounds it. Of two, one could be quoted from a page."""
    found = [each for each in _objects(reply.rpartition("</think>")[2][:LONGEST_REPLY]) if key in each]
    if not found or any(other != found[0] for other in found):
        raise Unusable(f'The reply must hold exactly one JSON object with "{key}".')
    fields = {name: value for name, value in found[0].items() if value is not None}
    return fields | {name: str(fields[name]).strip(" .*!").lower() for name in _WORDS if name in fields}


def action_schema(allowed: Collection[str]) -> dict[str, Any]:
    """For endpoints that can hold a model to a form."""
    fields = msgspec.json.schema(Action)["$defs"]["Action"]["properties"]
    properties = fields | {"action": {"type": "string", "enum": list(allowed)}}
    return {"type": "object", "properties": properties, "required": ["thought", "action"]}


def _objects(text: str) -> Iterator[dict[str, Any]]:
    decoder, end = json.JSONDecoder(strict=False), 0
    for opening in re.finditer(r'\{\s*"', text):
        if opening.start() < end:
            continue
        try:
            found, end = decoder.raw_decode(text, opening.start())
            # An escape can spell half an emoji, which nothing downstream can encode.
            yield json.loads(json.dumps(found, ensure_ascii=False).encode(errors="replace"))
        except ValueError:
            continue
        except RecursionError:
            return
