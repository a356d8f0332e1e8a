from charset_normalizer import from_bytes


def decode_text(data: bytes) -> str:
    """The text of a file that a person saved. Short files mislead an open guess, so the choices are few."""
    return str(from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best() or "")
