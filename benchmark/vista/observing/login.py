"""Signs in with VISTA's seeded account: by the app's form, else by its API, else by faking a session."""

import json
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from benchmark.browser.session import Session
from benchmark.browser.tab import LOAD_HORIZON_MS, PageFault, Tab
from benchmark.sandbox.app import RunningApp
from benchmark.vista.observing.source import storage_keys
from benchmark.vista.observing.visits import USUAL_WIDTH, Outline, outline_of, twice_if_need_be, visit
from benchmark.vista.record import Visitor
from benchmark.vista.words import SIGN_IN, local_address

ACCOUNT = {"email": "admin@test.com", "password": "Admin1234!"}
USUAL_PAGES = ("/login", "/signin", "/sign-in")
USUAL_ENDPOINTS = ("/api/auth/login", "/api/login", "/api/auth/signin", "/api/v1/auth/login", "/auth/login", "/login")
FAKE_ANSWER = {"token": "anchorboard", "user": {"id": 1, "email": ACCOUNT["email"], "name": "Admin", "role": "admin"}}
SIGNED_OUT = Session()


@dataclass(frozen=True)
class Login:
    session: Session
    visitor: Visitor
    note: str
    # Where the form that worked is.
    form_url: str = ""


NO_LOGIN = Login(SIGNED_OUT, "signed out", "No sign-in was found.")


async def sign_in(tab: Tab, app: RunningApp, workspace: Path, home: Outline, listed_pages: list[str]) -> Login:
    """`home` is `/` as a stranger sees it; `listed_pages` are the README's addresses of the task's sign-in pages."""
    urls = [*listed_pages, *(link for link in home.links if link.startswith(app.url) and SIGN_IN.search(link))]
    if home.asks_password or home.is_sign_in:
        urls.append(home.view.url)
    elif home.is_blank and not urls:
        return NO_LOGIN
    has_form = False
    for url in list(dict.fromkeys(urls or (app.url + path for path in USUAL_PAGES)))[:4]:
        with suppress(PageFault):
            outline = await visit(tab, url, SIGNED_OUT)
            if outline.view.status < 400 and (url in urls or outline.asks_password):
                has_form = True
                if session := await twice_if_need_be(tab, partial(_use_form, tab, url)):
                    return Login(session, "signed in", f"Signed in with the form at {local_address(url)}.", url)
    with suppress(PageFault):
        await visit(tab, app.url + "/", SIGNED_OUT)
        async with tab.watched():
            endpoints = [origin + path for origin in app.urls for path in USUAL_ENDPOINTS]
            answer = await tab.call("postSignIn", endpoints, ACCOUNT)
            session = await tab.session()
        if answer is not None:
            return Login(_with_tokens(session, answer, workspace), "signed in", "Signed in through the app's API.")
        if has_form:
            return Login(_with_tokens(session, FAKE_ANSWER, workspace), "faked", "The seeded account was refused.")
    return NO_LOGIN


class Doorkeeper:
    """Holds each tab's session. One that is lost, to a sign-out or a single-use token, is got again in that tab."""

    def __init__(self, login: Login, sign_in_again: Callable[[Tab], Awaitable[Login]]) -> None:
        self.login = login
        self._sign_in_again = sign_in_again
        self._renewed: dict[Tab, Session] = {}

    def session(self, tab: Tab, visitor: Visitor) -> Session:
        return SIGNED_OUT if visitor == "signed out" else self._renewed.get(tab, self.login.session)

    async def renew(self, tab: Tab, visitor: Visitor) -> bool:
        if visitor != "signed in" or (login := await self._sign_in_again(tab)).visitor != "signed in":
            return False
        self._renewed[tab] = login.session
        return True

    async def visit(self, tab: Tab, url: str, visitor: Visitor, width: int = USUAL_WIDTH) -> Outline:
        outline = await visit(tab, url, self.session(tab, visitor), width)
        if outline.is_bounce_from(url) and await self.renew(tab, visitor):
            return await visit(tab, url, self.session(tab, visitor), width)
        return outline


async def _use_form(tab: Tab, url: str) -> Session | None:
    """Some forms ask for the name first and the password on a second step."""
    if not tab.is_open:
        await tab.load(url, SIGNED_OUT, USUAL_WIDTH)
    before = await tab.session()
    for _ in range(2):
        step = await tab.call("fillSignIn", ACCOUNT)
        if step is None:
            return None
        tab.begin_action()
        await (tab.click(*step["spot"]) if step["spot"] else tab.page.keyboard.press("Enter"))
        await tab.settle(2 * LOAD_HORIZON_MS)
        if step["gave_password"]:
            after = await tab.session()
            remembers = (after.state, after.local, after.session) != (before.state, before.local, before.session)
            outline = await outline_of(tab)
            has_token = len(after.local | after.session) > len(before.local | before.session)
            return after if remembers and (has_token or not (outline.asks_password and outline.is_sign_in)) else None
    return None


def _with_tokens(session: Session, answer: Any, workspace: Path) -> Session:
    """Stores a sign-in answer under the keys that the app's source reads."""
    fields = answer if isinstance(answer, dict) else {}
    if isinstance(fields.get("data"), dict):
        fields = fields | fields["data"]
    tokens = (value for key, value in fields.items() if re.fullmatch(r"(?i)(access|auth)?_?token|jwt|access", key))
    token = str(next(tokens, ""))
    stored = {}
    for key in ["token", *storage_keys(workspace)]:
        if token and re.search(r"(?i)token|jwt|auth|session", key):
            stored[key] = token
        elif "user" in key.lower() and "user" in fields:
            stored[key] = json.dumps(fields["user"])
    return replace(session, local=session.local | stored, session=session.session | stored)
