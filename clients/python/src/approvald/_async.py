import asyncio
import contextlib
from collections.abc import Coroutine
from typing import Self, Unpack, cast

import httpx

from ._approval import Approval
from ._config import Edges, FilePath, http_settings
from ._protocol import Call, Exchange, Result, Step, Steps, withdraw
from ._request import Action, Request


class AsyncClient:
    """Client for asyncio. It belongs to one event loop."""

    def __init__(self, url: str | None = None, *, token: str | None = None, token_file: FilePath | None = None) -> None:
        self._edges = Edges(url)
        self._http = httpx.AsyncClient(**http_settings(self._edges, token, token_file))

    async def ask(self, **request: Unpack[Request]) -> Approval:
        """See Client.ask. Cancelling the task withdraws the request."""
        exchange = Exchange(self._edges, request)
        try:
            return await self._run(exchange.ask())
        except (Exception, asyncio.CancelledError) as error:
            if exchange.must_withdraw(error):
                with contextlib.suppress(Exception):  # The deadline ends it then.
                    await self.withdraw(exchange.id)
            raise

    async def submit(self, **request: Unpack[Request]) -> Approval:
        """See Client.submit."""
        return await self._run(Exchange(self._edges, request).submit())

    async def wait(self, id: str, **action: Unpack[Action]) -> Approval:
        """See Client.wait."""
        return await self._run(Exchange(self._edges, {**action, "id": id}).wait())

    async def withdraw(self, id: str, note: str = "") -> Approval:
        """See Client.withdraw."""
        return await self._run(withdraw(self._edges, id, note))

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _run(self, steps: Steps[Approval]) -> Approval:
        result = None
        while True:
            try:
                step = steps.send(result)
            except StopIteration as end:
                return cast(Approval, end.value)
            result = await self._do(step)

    async def _do(self, step: Step) -> Result | None:
        if not isinstance(step, Call):
            await (step if isinstance(step, Coroutine) else asyncio.sleep(step))
            return None
        try:
            return await self._http.request(step.method, step.url, content=step.body, timeout=step.timeout)
        except httpx.RequestError as error:
            return error


def borrow_async(client: AsyncClient | None) -> contextlib.AbstractAsyncContextManager[AsyncClient]:
    """Use the given client and leave it open, or else one that lasts for the block."""
    return contextlib.nullcontext(client) if client else AsyncClient()


async def ask_async(**request: Unpack[Request]) -> Approval:
    """AsyncClient.ask, with the settings of the environment."""
    async with AsyncClient() as client:
        return await client.ask(**request)
