from dataclasses import dataclass


@dataclass(frozen=True)
class BrowserOptions:
    # Empty: the first Chromium on PATH.
    executable: str = ""
    # Real apps load remote images and fonts. Local and private addresses are closed either way.
    internet: bool = True
    tabs: int = 4
