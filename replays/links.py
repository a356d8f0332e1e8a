"""Lets a higher layer put links on a replay's page and on its steps, without this app knowing what they lead to."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from django.http import HttpRequest

from replays.models import Trajectory


class Link(NamedTuple):
    label: str
    url: str
    # None puts it in the page's header.
    step: int | None = None
    # Shown on hover.
    title: str = ""


# It is asked on every step, so it should be quick, and must leave out what the request's user may not see.
Provider = Callable[[HttpRequest, Trajectory], Iterable[Link]]
PROVIDERS: list[Provider] = []


def register(provider: Provider) -> Provider:
    if provider not in PROVIDERS:
        PROVIDERS.append(provider)
    return provider


def links_for(request: HttpRequest, trajectory: Trajectory) -> list[Link]:
    return [link for provider in PROVIDERS for link in provider(request, trajectory)]
