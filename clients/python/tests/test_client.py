"""What is particular to Python. test/sdk runs this against an approvald whose rules allow search and deny drop."""

import asyncio
import dataclasses
import datetime
import decimal
import functools
import importlib.util
import inspect
import json
import os
import pickle
import socket
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import approvald


def shown(approval):
    return json.loads(approval.raw["presentation"]["plugin"]["arguments"])


class Gate(unittest.TestCase):
    def test_a_tool_runs_only_after_an_allow(self):
        ran = []

        @approvald.gate
        def search(query: str, limit: int = 5):
            ran.append("search")
            return query

        @approvald.gate
        def drop():
            ran.append("drop")

        self.assertEqual(search("a"), "a")
        with self.assertRaisesRegex(approvald.Refused, "^denied by rule no-drop: Archive it.$") as caught:
            drop()
        self.assertEqual(ran, ["search"])
        self.assertEqual(list(inspect.signature(search).parameters), ["query", "limit"])
        self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).note, "Archive it.")

    def test_async_tools_stay_async_and_work_in_any_loop(self):
        @approvald.gate
        async def search():
            return 1

        @approvald.gate(tool="drop")
        async def rows():
            yield 1

        async def read():
            return [row async for row in rows()]

        self.assertTrue(inspect.iscoroutinefunction(search))
        self.assertEqual([asyncio.run(search()), asyncio.run(search())], [1, 1])
        self.assertRaises(approvald.Refused, asyncio.run, read())

    def test_reviewers_see_every_argument_that_is_not_omitted(self):
        class Tables:
            @approvald.gate(tool="drop", omit=["connection"])
            def drop(self, connection, name, *more, cascade=False): ...

        with self.assertRaises(approvald.Refused) as caught:
            Tables().drop(object(), "rides", "fares")
        self.assertEqual(shown(caught.exception.approval), {"name": "rides", "more": ["fares"], "cascade": False})

        @approvald.gate
        def drop(cls): ...

        with self.assertRaises(approvald.Refused) as caught:
            drop("economy")
        self.assertEqual(shown(caught.exception.approval), {"cls": "economy"})

    def test_different_functions_do_not_share_a_name(self):
        class Passwords:
            @approvald.gate
            def search(self): ...

        with self.assertRaises(approvald.Refused, msg="the rule for search is not about this method") as caught:
            Passwords().search()
        self.assertEqual(caught.exception.approval.raw["presentation"]["plugin"]["toolName"], "Passwords.search")
        for nameless in [lambda: None, functools.partial(shown)]:
            self.assertRaisesRegex(TypeError, "tool=", approvald.gate, nameless)


class Arguments(unittest.TestCase):
    def test_common_types_are_shown_by_value(self):
        @dataclasses.dataclass
        class Price:
            eur: decimal.Decimal

        args = {"price": Price(decimal.Decimal("0.10")), "day": datetime.date(2026, 1, 2), "id": 2**64 + 1}
        want = {"price": {"__class__": "Price", "eur": "0.10"}, "day": "2026-01-02", "id": 2**64 + 1}
        self.assertEqual(shown(approvald.ask(tool="search", args=args)), want)

    @unittest.skipUnless(importlib.util.find_spec("pydantic"), "this needs pydantic")
    def test_a_model_is_shown_as_the_class_that_it_really_has(self):
        import pydantic

        class Payment(pydantic.BaseModel):
            eur: int

        class Wire(Payment):
            bank: pydantic.HttpUrl
            pin: pydantic.SecretStr
            session: str = pydantic.Field(exclude=True)

        class Order(pydantic.BaseModel):
            payment: Payment

        order = Order(payment=Wire(eur=5, bank="https://bank.example/", pin="1234", session="s"))
        wire = {"__class__": "Wire", "eur": 5, "bank": "https://bank.example/", "pin": "*" * 10, "session": "*" * 10}
        self.assertEqual(shown(approvald.ask(tool="search", args=order)), {"__class__": "Order", "payment": wire})

    def test_what_cannot_be_shown_or_bound_is_refused(self):
        for request in [
            {"tool": "search", "args": {"db": object()}},
            {"tool": "search", "args": {"kind": dataclasses.make_dataclass("Delete", [])}},
            {"tool": "search", "args": {"n": float("nan")}},
            {"tool": "search", "arguments": {"q": "a"}},
            {"tool": "search", "command": "ls"},
            {"command": "ls", "args": ["-l"]},
            {"question": "Which?", "choices": "ab"},
            {"tool": "search", "timeout": 0},
        ]:
            with self.subTest(request), self.assertRaises((TypeError, ValueError)):
                approvald.ask(**request)

    def test_arguments_that_change_before_or_during_the_consume_do_not_match(self):
        for readings in [["/a", "/b"], ["/a", "/a", "/b"]]:
            moving = mock.MagicMock(spec=os.PathLike)
            moving.__fspath__.side_effect = readings
            with self.subTest(readings), self.assertRaises(approvald.APIError) as caught:
                approvald.ask(tool="search", args={"path": moving})
            self.assertEqual(caught.exception.reason, "binding-mismatch")


class Callbacks(unittest.TestCase):
    def test_an_async_one_is_awaited_or_refused(self):
        async def give_up(approval):
            async with approvald.AsyncClient() as client:
                await client.withdraw(approval.id, "Seen.")

        request = {"tool": "pay", "shows_link": True, "timeout": 30, "on_pending": give_up}
        self.assertRaisesRegex(approvald.Refused, "Seen.", asyncio.run, approvald.ask_async(**request))
        self.assertRaisesRegex(TypeError, "AsyncClient", approvald.ask, **request)


class Webhooks(unittest.TestCase):
    def test_a_parsed_body_is_named_as_the_fault(self):
        self.assertRaisesRegex(TypeError, "as it arrived", approvald.verify_webhook, {}, {}, "A" * 32)


class Settings(unittest.TestCase):
    def test_a_token_file_may_be_saved_by_any_editor(self):
        token = Path(os.environ["APPROVALD_TOKEN_FILE"]).read_text().strip()
        for encoding in ["utf-8-sig", "utf-16"]:
            with tempfile.NamedTemporaryFile() as file:
                Path(file.name).write_bytes(f"{token}\r\n".encode(encoding))
                with approvald.Client(os.environ["APPROVALD_URL"] + "/", token_file=file.name) as client:
                    self.assertTrue(client.ask(tool="search").spent)

    def test_bad_settings_are_named_without_the_token(self):
        for settings, words in [
            ({"url": "http://approvals.example"}, "in the clear"),
            ({"url": "https://a.example,http://b.example"}, "b.example in the clear"),
            ({"url": "https://a.example,"}, "APPROVALD_URL"),
            ({"url": "localhost:18789"}, "APPROVALD_URL"),
            ({"url": "https://ana:hunter2@approvals.example"}, "APPROVALD_URL"),
            ({"token": "hunter2\nmore"}, "more than one word"),
            ({"token_file": "no-such-file"}, "no-such-file"),
            ({"token_file": "apv_" + "hunter2" * 5}, "looks like a token"),
        ]:
            with self.subTest(words), self.assertRaisesRegex(approvald.ConfigError, words) as caught:
                approvald.Client(**settings)
            self.assertNotIn("hunter2", str(caught.exception))

    def test_a_wrong_path_is_a_fault_of_the_settings(self):
        with approvald.Client(os.environ["APPROVALD_URL"] + "/v1") as client:
            self.assertRaisesRegex(approvald.ConfigError, "without /v1", client.ask, tool="search")

    def test_the_local_token_is_found_and_stays_on_this_machine(self):
        with mock.patch.dict(os.environ, APPROVALD_TOKEN_FILE=""):
            self.assertTrue(approvald.ask(tool="search").spent)
            for url in ["https://approvals.example", os.environ["APPROVALD_URL"] + ",https://approvals.example"]:
                self.assertRaisesRegex(approvald.ConfigError, "no token", approvald.Client, url)

    def test_an_edge_that_is_down_is_passed_over(self):
        with socket.socket() as down:
            down.bind(("127.0.0.1", 0))
            urls = f"http://127.0.0.1:{down.getsockname()[1]}, {os.environ['APPROVALD_URL']}"
            outages = []
            with approvald.Client(urls) as client:
                submitted = client.submit(tool="pay", shows_link=True, on_outage=outages.append)
                self.assertTrue(client.ask(tool="search", on_outage=outages.append).spent)
            self.assertEqual(len(outages), 1)
            with approvald.Client(urls) as client:
                self.assertEqual(client.withdraw(submitted.id).status, "cancelled")
