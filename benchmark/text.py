from urllib.parse import urlsplit

from charset_normalizer import from_bytes


def decode_text(data: bytes) -> str:
    """The text of a file that a person saved. Short files mislead an open guess, so the choices are few."""
    return str(from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best() or "")


def storable(text: str) -> str:
    """Messages can quote a submitted page, and databases refuse NUL and half an emoji."""
    return text.replace("\0", "").encode(errors="replace").decode()


def as_text_cell(text: str) -> str:
    """For a CSV cell: a spreadsheet would run a text that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def is_address(url: str, *schemes: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in schemes and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
