"""Chat messages, in the form that LiteLLM takes for every provider."""

import base64
from typing import Any

Message = dict[str, Any]
Part = dict[str, Any]


def text_part(text: str) -> Part:
    return {"type": "text", "text": text}


def image_part(image: bytes, media_type: str = "image/jpeg") -> Part:
    return {"type": "image_url", "image_url": {"url": f"data:{media_type};base64,{base64.b64encode(image).decode()}"}}


def parts_of(message: Message) -> list[Part]:
    content = message.get("content") or []
    return [text_part(content)] if isinstance(content, str) else list(content)
