"""Connections are tried only against listeners that these tests start. Other ranges meet the pure classifier."""

import asyncio
import shutil
import socket
from contextlib import suppress

import pytest
from playwright.async_api import Error

from benchmark.browser import addresses, guard
from benchmark.browser.chromium import find_chromium, guarded_chromium
from benchmark.browser.options import BrowserOptions
from benchmark.faults import PlatformFault
from tests.support.scoring import back_end

ATTEMPTS = """async (port) => {
  const settled = (start) => new Promise((done) => start(done));
  const tries = ["127.0.0.1", "localhost"].flatMap((host) => [
    fetch(`http://${host}:${port}/fetch`, { mode: "no-cors" }),
    settled((done) => Object.assign(new Image(), { src: `http://${host}:${port}/image`, onerror: done, onload: done })),
    settled((done) => (new WebSocket(`ws://${host}:${port}/socket`).onerror = done)),
  ]);
  const code = `fetch("http://127.0.0.1:${port}/worker", { mode: "no-cors" }).finally(() => postMessage(1))`;
  tries.push(settled((done) => (new Worker(URL.createObjectURL(new Blob([code]))).onmessage = done)));
  tries.push(fetch("/redirect", { mode: "no-cors" }));
  const address = `http://127.0.0.1:${port}`;
  tries.push(settled((done) => (new EventSource(`${address}/events`).onerror = done)));
  const frame = Object.assign(document.createElement("iframe"), { src: `${address}/frame` });
  tries.push(settled((done) => (document.body.appendChild(frame).onload = done)));
  await navigator.serviceWorker.register("/service.js");
  tries.push(settled(async (done) => {
    navigator.serviceWorker.onmessage = done;
    (await navigator.serviceWorker.ready).active.postMessage(`${address}/service`);
  }));
  await Promise.allSettled(tries);
  return (await fetch("/own")).text();
}"""
SERVICE_WORKER = """onmessage = (event) => event.waitUntil(
  fetch(event.data, { mode: "no-cors" }).catch(() => {}).then(() => event.source.postMessage(1)))"""


@pytest.mark.parametrize(
    "address",
    ["127.0.0.1", "127.8.9.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.169.254", "100.64.0.1",
     "224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1", "fc00::1", "fec0::1", "ff02::1", "::ffff:10.0.0.1",
     "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "168.63.129.16", "198.18.0.1", "192.0.0.170", "2001::1"],
)  # fmt: skip
def test_local_and_private_addresses_are_not_public(address):
    assert not addresses.is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:4700::1111", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"])
def test_public_addresses_are(address):
    assert addresses.is_public(address)


def neighbour_hears(options):
    """The paths that a second server on loopback is asked for, when the app's page tries every way to reach it."""
    heard = []

    async def visit(app_url, port):
        async with guarded_chromium(options, [app_url]) as browser:
            page = await browser.new_page()
            await page.goto(app_url)
            return await page.evaluate(ATTEMPTS, port)

    with back_end(lambda request: heard.append(request.path) or "neighbour") as neighbour:
        answers = {
            "/redirect": (302, "", {"Location": f"{neighbour}/redirected"}),
            "/service.js": (200, SERVICE_WORKER, {"Content-Type": "text/javascript"}),
        }
        with back_end(lambda request: answers.get(request.path, "own")) as app:
            assert asyncio.run(visit(app, neighbour.rpartition(":")[2])) == "own"
    return set(heard)


@pytest.mark.parametrize("internet", [True, False])
def test_a_page_reaches_its_own_app_and_no_other_local_port(internet):
    assert neighbour_hears(BrowserOptions(internet=internet)) == set()


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("chromium"), reason="full Chromium is not installed")
def test_full_chromium_is_guarded_too():
    assert neighbour_hears(BrowserOptions(executable="chromium", internet=False)) == set()


def test_an_address_that_counts_as_public_is_relayed(monkeypatch):
    monkeypatch.setattr(guard, "is_this_machine", lambda address: False)
    monkeypatch.setattr(guard, "is_public", lambda address: address in ("127.0.0.1", "::1"))
    assert neighbour_hears(BrowserOptions(internet=True)) == {
        *("/fetch", "/image", "/socket", "/worker", "/redirected", "/events", "/frame", "/service")
    }


def test_this_machine_is_closed_even_where_its_address_is_public(monkeypatch):
    monkeypatch.setattr(guard, "is_public", lambda address: address in ("127.0.0.1", "::1"))
    assert neighbour_hears(BrowserOptions(internet=True)) == set()


def in_page(options, url, use):
    async def visit():
        async with guarded_chromium(options, [url]) as browser:
            page = await browser.new_page()
            await page.goto(url)
            return await use(page)

    return asyncio.run(visit())


def port_of(url):
    return int(url.rpartition(":")[2])


def test_a_name_that_resolves_to_loopback_is_refused_after_its_lookup(monkeypatch):
    asked, heard, lookup = [], [], socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest: asked.append(host) or lookup("127.0.0.1", *rest))
    with back_end(lambda request: heard.append(request.path) or "") as neighbour, back_end(lambda _: "own") as app:
        attempt = f"fetch('http://rebound.test:{port_of(neighbour)}', {{mode: 'no-cors'}}).catch(() => 'refused')"
        assert in_page(BrowserOptions(), app, lambda page: page.evaluate(attempt)) == "refused"
    assert "rebound.test" in asked and not heard


def test_the_app_answers_at_the_port_that_it_expects_whoever_really_has_that_port():
    with back_end(lambda request: request.headers["Host"]) as app, back_end(lambda _: "a stranger") as holder:
        expected = [f"{name}:{port_of(holder)}" for name in guard.LOOPBACK_NAMES]

        async def read_all(page):
            return [await (await page.goto(f"http://{address}")).text() for address in expected]

        options = BrowserOptions(internet=False, forwarded_ports=((port_of(holder), port_of(app)),))
        assert in_page(options, f"http://{expected[0]}", read_all) == expected


def test_a_page_reads_no_file_and_sends_no_datagram(tmp_path):
    (secret := tmp_path / "secret.js").write_text("window.secret = 1")
    attempts = """async ([file, port]) => {
      const script = Object.assign(document.createElement("script"), { src: file });
      await new Promise((done) => Object.assign(document.body.appendChild(script), { onload: done, onerror: done }));
      document.body.append(Object.assign(document.createElement("iframe"), { src: file }));
      open(file);
      location.href = file;
      const peer = new RTCPeerConnection({ iceServers: [{ urls: `stun:127.0.0.1:${port}` }] });
      peer.createDataChannel("");
      await peer.setLocalDescription();
      await new Promise((done) => setTimeout(done, 300));
      const read = (url) => fetch(url).then(() => "read", () => "refused");
      return [window.secret, await read(file), await read("/redirect")];
    }"""

    async def attempt(page):
        found = await page.evaluate(attempts, [secret.as_uri(), listener.getsockname()[1]])
        with suppress(Error):
            await page.goto(f"{app}/redirect")
        return found, [frame.url for tab in page.context.pages for frame in tab.frames]

    redirect = (302, "", {"Location": secret.as_uri()})
    with (
        socket.socket(type=socket.SOCK_DGRAM) as listener,
        back_end(lambda request: redirect if request.path == "/redirect" else "own") as app,
    ):
        listener.bind(("127.0.0.1", 0))
        found, frames = in_page(BrowserOptions(), app, attempt)
        with pytest.raises(BlockingIOError):
            listener.recv(1, socket.MSG_DONTWAIT)
    assert found == [None, "refused", "refused"] and not any(url.startswith("file:") for url in frames)


def test_a_missing_browser_is_our_fault_and_names_the_setting():
    with pytest.raises(PlatformFault, match="ANCHORBOARD_CHROMIUM"):
        find_chromium("/nowhere/chromium")
