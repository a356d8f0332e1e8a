"""Connections are tried only against listeners that these tests start. Other ranges meet the pure classifier."""

import asyncio
import shutil

import pytest

from benchmark.browser import guard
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
  await Promise.allSettled(tries);
  return (await fetch("/own")).text();
}"""


@pytest.mark.parametrize(
    "address",
    ["127.0.0.1", "127.8.9.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.169.254", "100.64.0.1",
     "224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1", "fc00::1", "fec0::1", "ff02::1", "::ffff:10.0.0.1",
     "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"],
)  # fmt: skip
def test_local_and_private_addresses_are_not_public(address):
    assert not guard.is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:4700::1111", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"])
def test_public_addresses_are(address):
    assert guard.is_public(address)


def neighbour_hears(options):
    """The paths that a second server on loopback is asked for, when the app's page tries every way to reach it."""
    heard = []

    async def visit(app_url, port):
        async with guarded_chromium(options, [app_url]) as browser:
            page = await browser.new_page()
            await page.goto(app_url)
            return await page.evaluate(ATTEMPTS, port)

    with back_end(lambda request: heard.append(request.path) or "neighbour") as neighbour:
        redirect = (302, "", {"Location": f"{neighbour}/redirected"})
        with back_end(lambda request: redirect if request.path == "/redirect" else "own") as app:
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
    monkeypatch.setattr(guard, "is_public", lambda address: address in ("127.0.0.1", "::1"))
    assert neighbour_hears(BrowserOptions(internet=True)) == {"/fetch", "/image", "/socket", "/worker", "/redirected"}


def test_a_missing_browser_is_our_fault_and_names_the_setting():
    with pytest.raises(PlatformFault, match="ANCHORBOARD_CHROMIUM"):
        find_chromium("/nowhere/chromium")
