import functools
import inspect
from collections.abc import AsyncIterator, Callable, Collection
from typing import Any, TypeVar, Unpack, cast, overload

from ._async import AsyncClient, borrow_async
from ._request import Options, Request
from ._sync import Client, borrow

Tool = TypeVar("Tool", bound=Callable[..., Any])


@overload
def gate(function: Tool, /) -> Tool: ...
@overload
def gate(
    *,
    tool: str | None = None,
    omit: Collection[str] = (),
    client: Client | AsyncClient | None = None,
    **options: Unpack[Options],
) -> Callable[[Tool], Tool]: ...
def gate(
    function: Callable[..., Any] | None = None,
    /,
    *,
    tool: str | None = None,
    omit: Collection[str] = (),
    client: Client | AsyncClient | None = None,
    **options: Unpack[Options],
) -> Any:
    """Make each call of a function, sync or async, wait for an allow. Anything else raises, and it does not run.

    Reviewers see tool, or else the function's name after that of its class. They see every argument but a method's
    self or cls, and those named in omit.
    """
    left_out = {omit} if isinstance(omit, str) else set(omit)

    def decorate(function: Tool) -> Tool:
        signature = inspect.signature(function)
        if not left_out <= signature.parameters.keys():
            raise TypeError(f"omit names something that is not a parameter: {', '.join(sorted(left_out))}")
        name = tool or _name_of(function)
        # Outside a class, cls is an argument like any other.
        first = list(signature.parameters)[:1] if "." in _local_name(function) else []
        hidden = left_out | {"self", "cls"}.intersection(first)

        def request(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Request:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            shown = {key: value for key, value in bound.arguments.items() if key not in hidden}
            return cast(Request, {**options, "tool": name, "args": shown})

        if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
            if isinstance(client, Client):
                raise TypeError("an async function needs an AsyncClient")
            return cast(Tool, _gate_async(function, request, client))
        if isinstance(client, AsyncClient):
            raise TypeError("a function that is not async needs a Client")

        @functools.wraps(function)
        def gated(*args: Any, **kwargs: Any) -> Any:
            with borrow(client) as connected:
                connected.ask(**request(args, kwargs))
            return function(*args, **kwargs)

        return cast(Tool, gated)

    return decorate(function) if function else decorate


def _local_name(function: Callable[..., Any]) -> str:
    return str(getattr(function, "__qualname__", "")).rpartition("<locals>.")[2]


def _name_of(function: Callable[..., Any]) -> str:
    """Grants and rules go by the name, so Cache.clear must not share one with Database.clear."""
    name = _local_name(function)
    if not name or name.endswith("<lambda>"):
        raise TypeError("this function has no name for reviewers; give it one with gate(tool=...)")
    return name


def _gate_async(
    function: Callable[..., Any],
    request: Callable[[tuple[Any, ...], dict[str, Any]], Request],
    client: AsyncClient | None,
) -> Callable[..., Any]:
    async def start(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        async with borrow_async(client) as connected:
            await connected.ask(**request(args, kwargs))
        return function(*args, **kwargs)

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        return await (await start(args, kwargs))

    async def generator(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        async for item in await start(args, kwargs):
            yield item

    gated: Callable[..., Any] = generator if inspect.isasyncgenfunction(function) else coroutine
    return functools.wraps(function)(gated)
