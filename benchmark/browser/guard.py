"""Keeps submitted pages away from local and private addresses.

Chromium reaches the app's own addresses directly and everything else through this SOCKS proxy. The check is thus
made on the address that is really dialled, whether a redirect, a web socket, a worker or a name led there.
Chromium can look up no name itself, but for the app's own, which also lead to the ports that the app really has.
"""

import asyncio
import re
import socket
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, closing, suppress
from functools import cache
from urllib.parse import urlsplit

from benchmark.browser.addresses import is_public, is_this_machine
from benchmark.browser.options import BrowserOptions

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
CONNECT_SECONDS = 5
SOCKS_CONNECTED = b"\x05\x00\x00\x01" + bytes(6)
SOCKS_REFUSED = b"\x05\x02\x00\x01" + bytes(6)

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]


def own_addresses(urls: Iterable[str]) -> list[str]:
    """`host:port` for each of an app's URLs, under every name that loopback goes by."""
    addresses: list[str] = []
    for url in map(urlsplit, urls):
        host = f"[{url.hostname}]" if ":" in (url.hostname or "") else url.hostname
        port = url.port or (443 if url.scheme == "https" else 80)
        addresses += (f"{name}:{port}" for name in (LOOPBACK_NAMES if host in LOOPBACK_NAMES else [host]))
    return addresses


@asynccontextmanager
async def network_guard(app_urls: Iterable[str], options: BrowserOptions) -> AsyncIterator[list[str]]:
    """Runs the proxy, and gives the Chromium flags that leave no way around it."""

    # Every probe loads its page again, so each name is looked up only once.
    lookup = cache(lambda host: asyncio.create_task(_public_addresses(host)))

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, ValueError, asyncio.CancelledError):
            host, port = await _read_request(reader, writer)
            remote = await _dial(await lookup(host), port)
            writer.write(SOCKS_CONNECTED if remote else SOCKS_REFUSED)
            if remote:
                await asyncio.gather(_pipe(reader, remote[1]), _pipe(remote[0], writer))

    # A name that starts with * stands for many, all on loopback.
    own = {address: re.sub(r"^\*[^:]*", "127.0.0.1", address) for address in own_addresses(app_urls)}
    own |= {
        f"{name}:{asked}": f"127.0.0.1:{real}" for asked, real in options.forwarded_ports for name in LOOPBACK_NAMES
    }
    with closing(await asyncio.start_server(serve, "127.0.0.1", 0)) as server:
        # With the internet closed, a proxy that cannot be found fails every request without a connection.
        proxy = f"127.0.0.1:{server.sockets[0].getsockname()[1]}" if options.internet else "closed.invalid:1"
        routes = own | ({proxy: proxy} if options.internet else {}) | {"*": "~NOTFOUND"}
        yield [
            f"--proxy-server=socks5://{proxy}",
            "--proxy-bypass-list=" + ";".join(["<-loopback>", *own]),
            "--host-resolver-rules=" + ", ".join(f"MAP {asked} {real}" for asked, real in routes.items()),
            # WebRTC sends UDP past any proxy. The headless shell and full Chromium spell the cure differently.
            "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
            "--webrtc-ip-handling-policy=disable_non_proxied_udp",
            "--disable-quic",
        ]


async def _read_request(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> tuple[str, int]:
    _, method_count = await reader.readexactly(2)
    await reader.readexactly(method_count)
    writer.write(b"\x05\x00")
    # Chromium always sends the host as a name, even when that spells an IP address.
    *_, name_length = await reader.readexactly(5)
    host = (await reader.readexactly(name_length)).decode("ascii")
    return host, int.from_bytes(await reader.readexactly(2))


async def _public_addresses(host: str) -> list[str]:
    """None at all if any of the name's addresses is local or private."""
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    addresses = [str(entry[4][0]) for entry in found]
    return addresses if all(map(is_public, addresses)) and not any(map(is_this_machine, addresses)) else []


async def _dial(addresses: list[str], port: int) -> Stream | None:
    for address in addresses:
        with suppress(OSError):
            return await asyncio.wait_for(asyncio.open_connection(address, port), CONNECT_SECONDS)
    return None


async def _pipe(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with closing(sink):
        while data := await source.read(1 << 16):
            sink.write(data)
            await sink.drain()
