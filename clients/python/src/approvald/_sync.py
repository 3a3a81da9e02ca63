import contextlib
import time
from collections.abc import Coroutine
from typing import Self, Unpack, cast

import httpx

from ._approval import Approval
from ._config import Edges, FilePath, http_settings
from ._protocol import Call, Exchange, Result, Step, Steps, withdraw
from ._request import Action, Request


class Client:
    """A connection to approvald, which threads may share. Settings default to APPROVALD_URL and APPROVALD_TOKEN_FILE."""

    def __init__(self, url: str | None = None, *, token: str | None = None, token_file: FilePath | None = None) -> None:
        self._edges = Edges(url)
        self._http = httpx.Client(**http_settings(self._edges, token, token_file))

    def ask(self, **request: Unpack[Request]) -> Approval:
        """Ask, wait for the answer and spend the allow. Act if, and only if, this returns.

        It asks again if approvald restarts, and withdraws the request if it is interrupted.
        """
        exchange = Exchange(self._edges, request)
        try:
            return self._run(exchange.ask())
        except BaseException as error:
            if exchange.must_withdraw(error):
                with contextlib.suppress(Exception):  # The deadline ends it then.
                    self.withdraw(exchange.id)
            raise

    def submit(self, **request: Unpack[Request]) -> Approval:
        """Store a durable request and return at once. That allows nothing: wait does, perhaps in another process."""
        return self._run(Exchange(self._edges, request).submit())

    def wait(self, id: str, **action: Unpack[Action]) -> Approval:
        """Wait for a submitted request and spend its allow on the action, which must be the one that was submitted.

        It withdraws nothing if it is interrupted, so that another wait can take over.
        """
        return self._run(Exchange(self._edges, {**action, "id": id}).wait())

    def withdraw(self, id: str, note: str = "") -> Approval:
        """Take a request off reviewers' screens, or give up its unspent allow."""
        return self._run(withdraw(self._edges, id, note))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, steps: Steps[Approval]) -> Approval:
        result = None
        while True:
            try:
                step = steps.send(result)
            except StopIteration as end:
                return cast(Approval, end.value)
            result = self._do(step)

    def _do(self, step: Step) -> Result | None:
        if isinstance(step, Coroutine):
            step.close()
            raise TypeError("an async on_pending or on_outage needs an AsyncClient")
        if not isinstance(step, Call):
            time.sleep(step)
            return None
        try:
            return self._http.request(step.method, step.url, content=step.body, timeout=step.timeout)
        except httpx.RequestError as error:
            return error


def borrow(client: Client | None) -> contextlib.AbstractContextManager[Client]:
    """Use the given client and leave it open, or else one that lasts for the block."""
    return contextlib.nullcontext(client) if client else Client()


def ask(**request: Unpack[Request]) -> Approval:
    """Client.ask, with the settings of the environment."""
    with Client() as client:
        return client.ask(**request)
