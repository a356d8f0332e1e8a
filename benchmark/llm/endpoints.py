"""An endpoint that a command's user names in place of a provider's own."""

import os

from benchmark.faults import BadInput
from benchmark.text import is_address


def endpoint_key(variable: str = "ANCHORBOARD_MODEL_KEY") -> str:
    return os.environ.get(variable, "").strip()


def check_endpoint(url: str, flag: str = "--api-base") -> None:
    if url and not is_address(url, "http", "https"):
        raise BadInput(f"{flag} must look like https://HOST/PATH, not “{url}”.")
