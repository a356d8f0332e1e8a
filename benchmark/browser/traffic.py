"""What a tab has asked the network for, and what went wrong."""

import asyncio
import re
import time
from collections import Counter
from contextlib import suppress

from playwright.async_api import ConsoleMessage, Page, Request, Response

# These stay open for as long as the page does.
STREAMS = {"eventsource", "websocket", "media", "ping"}
# A request is waited for this long.
PATIENCE_SECONDS = 6
MAX_FAULTS = 20
MAX_FAULT_LENGTH = 300


class LongPolls:
    """Learns which endpoints keep their requests open. One slow answer, as on a cold start, is not enough."""

    def __init__(self) -> None:
        self.kept_open: Counter[str] = Counter()
        self.answered: Counter[str] = Counter()

    def __contains__(self, request: Request) -> bool:
        endpoint = _endpoint(request)
        return self.kept_open[endpoint] >= 2 and 4 * self.kept_open[endpoint] > self.answered[endpoint]


class Traffic:
    def __init__(self, page: Page, long_polls: LongPolls) -> None:
        self.requests_started = 0
        self.scripts_started = 0
        self.gave_up = False
        self.console_errors: list[str] = []
        self.failed_requests: list[str] = []
        self._long_polls = long_polls
        self._open: dict[Request, float] = {}
        self._ended = asyncio.Event()
        page.on("request", self._on_request)
        page.on("requestfinished", self._on_end)
        page.on("requestfailed", self._on_failure)
        page.on("response", self._on_response)
        page.on("console", self._on_console)
        page.on("pageerror", lambda error: _note(self.console_errors, f"Uncaught {error.name}: {error.message}"))

    @property
    def is_idle(self) -> bool:
        return not self._open

    def forget_faults(self) -> None:
        self.console_errors, self.failed_requests, self.gave_up = [], [], False

    def leave_document(self) -> None:
        """The requests of a document that has been replaced never report their end."""
        self._open.clear()
        self._ended.set()

    async def idle(self) -> None:
        while self._open:
            request, started = next(iter(self._open.items()))
            if (remaining := started + PATIENCE_SECONDS - time.monotonic()) <= 0:
                self._long_polls.kept_open[_endpoint(request)] += 1
                self.gave_up = True
                del self._open[request]
                continue
            self._ended.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ended.wait(), remaining)

    def _on_request(self, request: Request) -> None:
        kind = request.resource_type
        if kind in STREAMS or request.is_navigation_request() or request in self._long_polls:
            return
        self.requests_started += 1
        self.scripts_started += kind == "script"
        self._open[request] = time.monotonic()

    def _on_end(self, request: Request) -> None:
        if self._open.pop(request, None) and not request.failure:
            self._long_polls.answered[_endpoint(request)] += 1
        self._ended.set()

    def _on_failure(self, request: Request) -> None:
        self._on_end(request)
        reason = request.failure or "failed"
        if "ERR_ABORTED" not in reason:
            _note(self.failed_requests, f"{request.method} {request.url[:200]}: {plain_failure(reason)}")

    def _on_response(self, response: Response) -> None:
        if response.status >= 400:
            # Chromium reports no end for a body that the page never reads, and error bodies often go unread.
            self._on_end(response.request)
            _note(self.failed_requests, f"{response.request.method} {response.url[:200]}: HTTP {response.status}")

    def _on_console(self, message: ConsoleMessage) -> None:
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            _note(self.console_errors, message.text)


def plain_failure(error: str) -> str:
    is_guard = "SOCKS" in error or "PROXY" in error
    return "outside the app, blocked or unreachable" if is_guard else error.splitlines()[0].rpartition("net::")[2]


def _endpoint(request: Request) -> str:
    """The method and the address, with the query's names but not its values."""
    return f"{request.method} {re.sub('=[^&]*', '', request.url)}"


def _note(faults: list[str], text: str) -> None:
    text = text[:MAX_FAULT_LENGTH].encode(errors="replace").decode()
    if len(faults) < MAX_FAULTS and text not in faults:
        faults.append(text)
