"""Makes the calls of the scenarios in test/sdk: one JSON line in for each call, and one out for each event."""

import asyncio
import json
import signal
import sys
import time
from typing import Any

import httpx

import approvald

RENAMED = {"onceOnly": "once_only", "showsLink": "shows_link", "withdrawIfAbandoned": "withdraw_if_abandoned"}


def emit(event: str, **fields: Any) -> None:
    print(json.dumps({"event": event, **fields}), flush=True)


def start(client: Any, order: dict[str, Any]) -> Any:
    if order["op"] == "verify":
        return approvald.verify_webhook(order["body"], order["headers"], order["secret"]).approval
    if order["op"] == "withdraw":
        return client.withdraw(order["request"]["id"], order["body"])
    request = {RENAMED.get(name, name): value for name, value in order["request"].items()}
    if "timeoutMs" in request:
        request["timeout"] = request.pop("timeoutMs") / 1000
    request.update(on_pending=lambda approval: emit("pending", id=approval.id), on_outage=lambda _: emit("outage"))
    return getattr(client, order["op"])(**request)


async def settle(value: Any) -> Any:
    return await value if asyncio.iscoroutine(value) else value


def compare(client: Any, finish: Any, order: dict[str, Any]) -> None:
    """Time a covered call against its two requests through bare httpx, by turns."""
    is_async = isinstance(client, approvald.AsyncClient)
    http = (httpx.AsyncClient if is_async else httpx.Client)(base_url=order["url"], headers=order["headers"])
    action = {"plugin": {"toolName": "search", "argumentsJson": '{"q":"a"}'}}

    async def bare() -> None:
        asked = await settle(http.post("/v1/approvals", json={"action": action, "useGrants": True}))
        path = f"/v1/approvals/{asked.json()['approval']['id']}/consume"
        (await settle(http.post(path, json={"action": action}))).raise_for_status()

    one_call = approvald.ask_async if is_async else approvald.ask
    ways = {
        "bare": bare,
        "client": lambda: client.ask(tool="search", args={"q": "a"}),
        "one-call": lambda: one_call(tool="search", args={"q": "a"}),
    }
    times: dict[str, list[float]] = {name: [] for name in ways}

    async def measure() -> None:
        for _ in range(order["rounds"]):
            for name, way in ways.items():
                began = time.perf_counter()
                await settle(way())
                times[name].append((time.perf_counter() - began) * 1000)

    finish(measure())
    emit("done", times=times)


def main() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    is_async = sys.argv[1] == "async"
    client = approvald.AsyncClient() if is_async else approvald.Client()
    runner = asyncio.Runner()  # It turns SIGINT into the cancellation of its task.
    for line in sys.stdin:
        order = json.loads(line)
        if order["op"] == "compare":
            compare(client, runner.run, order)
            continue
        try:
            started = start(client, order)
            approval = runner.run(settle(started)) if is_async else started
            emit("done", id=approval.id, note=approval.note, choices=approval.choices, text=approval.text)
        except KeyboardInterrupt:
            emit("failed", reason="aborted")
        except approvald.WebhookError as error:
            emit("failed", reason="webhook", message=str(error))
        except approvald.ApprovaldError as error:
            emit("failed", reason=error.reason, message=str(error), note=getattr(error, "note", ""))


main()
