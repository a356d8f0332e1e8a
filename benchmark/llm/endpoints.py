"""An endpoint that a command's user names in place of a provider's own."""

import os
from urllib.parse import urlsplit

from benchmark.faults import BadInput


def endpoint_key(variable: str = "ANCHORBOARD_MODEL_KEY") -> str:
    return os.environ.get(variable, "").strip()


def check_endpoint(url: str, flag: str = "--api-base") -> None:
    if url and not is_address(url, "http", "https"):
        raise BadInput(f"{flag} must look like https://HOST/PATH, not “{url}”.")


def is_address(url: str, *schemes: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in schemes and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
