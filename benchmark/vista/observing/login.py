"""Signs in with VISTA's seeded account: by the app's form, else by its API, else by faking a session."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmark.browser.session import Session
from benchmark.browser.tab import LOAD_HORIZON_MS, PageFault, Tab
from benchmark.sandbox.app import RunningApp
from benchmark.vista.observing.source import storage_keys
from benchmark.vista.observing.visits import USUAL_WIDTH, Outline, outline_of, visit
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
            async with tab.watched():
                await tab.load(url, SIGNED_OUT, USUAL_WIDTH)
                outline = await outline_of(tab)
                if outline.view.status >= 400 or not (url in urls or outline.asks_password):
                    continue
                has_form = True
                if session := await _use_form(tab):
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


async def sign_in_again(tab: Tab, login: Login) -> Login:
    """For when a probe has ended the session on the server."""
    if login.form_url:
        await tab.load(login.form_url, SIGNED_OUT, USUAL_WIDTH)
        return replace(login, session=await _use_form(tab) or login.session)
    return login


async def _use_form(tab: Tab) -> Session | None:
    """Some forms ask for the name first and the password on a second step."""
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
    fields = (
        {**answer, **answer["data"]} if isinstance(answer, dict) and isinstance(answer.get("data"), dict) else answer
    )
    fields = fields if isinstance(fields, dict) else {}
    tokens = (value for key, value in fields.items() if re.fullmatch(r"(?i)(access|auth)?_?token|jwt|access", key))
    token = str(next(tokens, ""))
    stored = {}
    for key in ["token", *storage_keys(workspace)]:
        if token and re.search(r"(?i)token|jwt|auth|session", key):
            stored[key] = token
        elif "user" in key.lower() and "user" in fields:
            stored[key] = json.dumps(fields["user"])
    return replace(session, local=session.local | stored, session=session.session | stored)
