"""The four media files that every site may use. Output folders point outside themselves for them, so we bring ours."""

from pathlib import Path

FOLDER = Path(__file__).parent / "placeholder"
NAMES = ("placeholder.png", "placeholder.mp4", "placeholder.mp3", "placeholder.pdf")


def stand_in(path: str) -> Path | None:
    """The file for a path that ends in one of the names, whatever comes before it."""
    return next((FOLDER / name for name in NAMES if path.lower().endswith(name)), None)
