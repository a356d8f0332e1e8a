import asyncio
from collections.abc import Awaitable, Iterable


async def finish_all(work: Iterable[Awaitable[None]]) -> None:
    """One failure cancels nothing, since the others' calls are paid for. It is raised when all have ended."""
    for outcome in await asyncio.gather(*work, return_exceptions=True):
        if outcome:
            raise outcome
