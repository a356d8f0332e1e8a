"""The folder that holds a site's state."""

import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


def prepare_home(path: str) -> Path:
    home = Path(path).expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def stored_secret_key(home: Path) -> str:
    """The site's key, made on first use. A hard link makes it appear whole to processes that start together."""
    key_file = home / "secret_key"
    if not key_file.exists():
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            key_file.hardlink_to(draft.name)
    return key_file.read_text()
