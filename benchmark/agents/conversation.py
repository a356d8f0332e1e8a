"""The built-in agent's messages, kept within what a model can take."""

import json
from typing import Any

from benchmark.llm.messages import Message, image_part, text_part

# Providers limit the pictures in a request. Half go at a time, as each change spoils the prompt cache.
MOST_PICTURES = 20
LONGEST_OLD_TEXT = 300
LEFT_OUT = "[left out to save room]"


class Conversation:
    def __init__(self, system_prompt: str, task: str) -> None:
        self.messages: list[Message] = [{"role": "system", "content": system_prompt}, {"role": "user", "content": task}]
        self._pictures: list[Message] = []

    @property
    def has_pictures(self) -> bool:
        return bool(self._pictures)

    def add_result(self, call_id: str, text: str) -> None:
        self.messages.append({"role": "tool", "tool_call_id": call_id, "content": text or "(no output)"})

    def add_picture(self, caption: str, jpeg: bytes) -> None:
        """As the user's, because few providers take one in a tool's result."""
        self._pictures.append({"role": "user", "content": [text_part(caption), image_part(jpeg)]})
        self.messages.append(self._pictures[-1])

    def limit_pictures(self, new: int) -> None:
        """The `new` ones have yet to be seen."""
        if len(self._pictures) > MOST_PICTURES:
            self.drop_pictures(keep=max(MOST_PICTURES // 2, min(new, MOST_PICTURES)))

    def drop_pictures(self, keep: int, note: str = LEFT_OUT) -> None:
        while len(self._pictures) > keep:
            message = self._pictures.pop(0)
            message["content"] = f"{message['content'][0]['text']} {note}"

    def shorten(self) -> bool:
        """Cuts the older half of the long results, arguments and pictures. False if there are none left."""
        long: list[tuple[dict[str, Any], str]] = []
        for message in self.messages:
            places = [(call["function"], "arguments") for call in message.get("tool_calls") or []]
            places += [(message, "content")] if message["role"] == "tool" else []
            long += [(holder, key) for holder, key in places if len(holder[key]) > 2 * LONGEST_OLD_TEXT]
        if not long and not self._pictures:
            return False
        self.drop_pictures(keep=len(self._pictures) // 2)
        for holder, key in long[: (len(long) + 1) // 2]:
            if key == "content":
                holder[key] = f"{holder[key][:LONGEST_OLD_TEXT]} {LEFT_OUT}"
            else:
                holder[key] = json.dumps({"began": holder[key][:80], "rest": LEFT_OUT})
        return True
