from dataclasses import dataclass


@dataclass(frozen=True)
class BrowserOptions:
    # Empty: the first Chromium on PATH.
    executable: str = ""
    # Real apps load remote images and fonts. Local and private addresses are closed either way.
    internet: bool = True
    tabs: int = 4
    # Ports of the app that pages ask for on localhost, each with the loopback port that answers for it.
    forwarded_ports: tuple[tuple[int, int], ...] = ()
