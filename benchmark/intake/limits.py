from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """Each is an environment variable too: `zip_bytes` is ANCHORBOARD_MAX_ZIP_BYTES."""

    zip_bytes: int = 2 << 30
    # Without the folders that are skipped.
    unpacked_bytes: int = 8 << 30
    ratio: int = 200
    # With them: listing a zip costs time and memory for every entry.
    files: int = 250_000
    image_pixels: int = 80_000_000
    runs_per_zip: int = 200
    uploads_per_hour: int = 30
    runs_per_day: int = 300
