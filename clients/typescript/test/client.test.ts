// What is particular to TypeScript. test/sdk runs this against an approvald whose rules allow search and "make test",
// and deny drop.
import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { ask, Client, gate, type Request, verifyWebhook } from "approvald";
import plugin from "../src/openclaw.js";

test("a tool runs only after an allow", async () => {
  const ran: string[] = [];
  const tables = {
    name: "rides",
    search: gate("search", function (this: { name: string }, n: number) {
      return this.name + n;
    }),
  };
  assert.equal(await tables.search(1), "rides1");
  const drop = gate("drop", (name: string, _: Map<string, string>) => ran.push(name), { args: (name) => ({ name }) });
  await assert.rejects(drop("rides", new Map()), { name: "Refused", message: "denied by rule no-drop: Archive it." });
  assert.deepEqual(ran, []);
});

test("what cannot be shown or bound is refused", async () => {
  for (const request of [
    { tool: "search", args: { ids: new Set([1]) } },
    { tool: "search", args: { n: Number.NaN } },
    { tool: "search", args: { run() {} } },
    { tool: "search", arguments: { q: "a" } },
    { tool: "search", command: "ls" },
    { tool: "search", timeout: 5 },
  ]) {
    await assert.rejects(ask(request as Request), TypeError);
  }
});

test("arguments that change before the consume do not match", async () => {
  const args = { eur: 5 };
  const asked = ask({ tool: "search", args });
  args.eur = 500;
  await assert.rejects(asked, { reason: "binding-mismatch" });
});

test("nor do those that change during it, or behind what a gate has picked", async () => {
  const readings = [5, 5, 500];
  await assert.rejects(ask({ tool: "search", args: { toJSON: () => readings.shift() } }), {
    reason: "binding-mismatch",
  });

  const order = { eur: 5 };
  const search = gate("search", (_: typeof order) => assert.fail("it ran"), { args: ({ eur }) => ({ eur }) });
  const asked = search(order);
  order.eur = 500;
  await assert.rejects(asked, { reason: "binding-mismatch" });
});

test("a list of arguments is not taken for one argument that is a list", async () => {
  const drop = gate("drop", (..._: unknown[]) => {});
  const shown = (...args: unknown[]) =>
    drop(...args).catch((error) => error.approval.raw.presentation.plugin.arguments);
  assert.notEqual(await shown("a", "b"), await shown(["a", "b"]));
});

test("a parsed body of a webhook is named as the fault", () => {
  assert.throws(() => verifyWebhook(JSON.parse("{}"), {}, "A".repeat(32)), /as it arrived/);
});

test("a token file may be saved by any editor", async (t) => {
  const dir = mkdtempSync(join(tmpdir(), "token"));
  t.after(() => rmSync(dir, { recursive: true }));
  const tokenFile = join(dir, "agent");
  for (const encoding of ["utf8", "utf16le"] as const) {
    writeFileSync(
      tokenFile,
      `\ufeff${readFileSync(process.env.APPROVALD_TOKEN_FILE ?? "", "utf8").trim()}\r\n`,
      encoding,
    );
    assert.ok((await new Client({ url: `${process.env.APPROVALD_URL}/`, tokenFile }).ask({ tool: "search" })).spent);
  }
});

test("bad settings are named", async () => {
  await assert.rejects(new Client({ url: `${process.env.APPROVALD_URL}/v1` }).ask({ tool: "search" }), /without \/v1/);
  assert.throws(() => new Client({ url: "http://127.0.0.1.example" }), /in the clear/);
  assert.throws(() => new Client({ url: "https://a.example,http://b.example" }), /b.example in the clear/);
  assert.throws(() => new Client({ url: "https://a.example," }), /APPROVALD_URL/);
  assert.throws(() => new Client({ url: "localhost:18789" }), /APPROVALD_URL/);
  assert.throws(() => new Client({ token: "one\ntwo" }), /more than one word/);
  assert.throws(() => new Client({ tokenFile: "no-such-file" }), /no-such-file/);
  assert.throws(
    () => new Client({ tokenFile: `apv_${"hunter2".repeat(5)}` }),
    ({ message }) => message.includes("looks like a token") && !message.includes("hunter2"),
  );
});

test("the local token is found and stays on this machine", async (t) => {
  const { env } = process;
  t.after(() => Object.assign(process, { env }));
  process.env = { ...env, APPROVALD_TOKEN_FILE: "" };
  assert.ok((await ask({ tool: "search" })).spent);
  assert.throws(() => new Client({ url: "https://approvals.example" }), /no token/);
  assert.throws(() => new Client({ url: `${env.APPROVALD_URL},https://approvals.example` }), /no token/);
});

test("an edge that is down is passed over", async (t) => {
  const down = createServer((_, response) => response.writeHead(502).end()).listen(0, "127.0.0.1");
  t.after(() => down.close());
  await once(down, "listening");
  const url = `http://127.0.0.1:${(down.address() as AddressInfo).port}, ${process.env.APPROVALD_URL}`;
  const client = new Client({ url });
  const onOutage = t.mock.fn();
  const { id } = await client.submit({ tool: "pay", showsLink: true, onOutage });
  assert.ok((await client.ask({ tool: "search", onOutage })).spent);
  assert.equal(onOutage.mock.callCount(), 1);
  assert.equal((await new Client({ url }).withdraw(id)).status, "cancelled");
});

type PluginAPI = Parameters<typeof plugin.register>[0];

async function runsInOpenClaw(
  toolName: string,
  params: Record<string, unknown>,
  pluginConfig?: PluginAPI["pluginConfig"],
) {
  let verdict: Promise<object | undefined> = Promise.reject(new Error("no handler"));
  verdict.catch(() => {});
  plugin.register({
    pluginConfig,
    on(_, handler, { timeoutMs }) {
      assert.ok(timeoutMs > 540_000);
      verdict = handler({ toolName, params }, { sessionKey: "agent:someone-else:main" });
    },
  });
  return !("block" in ((await verdict) ?? {}));
}

test("the OpenClaw plugin lets a rule cover only a plain command, and blocks on any fault", async () => {
  assert.ok(await runsInOpenClaw("exec", { command: "make test", workdir: "/srv", yieldMs: 5, elevated: false }));
  assert.ok(!(await runsInOpenClaw("exec", { command: "make test", workdir: "/srv", elevated: true })));
  assert.ok(!(await runsInOpenClaw("exec", { command: "make test", workdir: "../other" })));
  assert.ok(!(await runsInOpenClaw("drop", {})));
  assert.ok(await runsInOpenClaw("drop", {}, { skip: ["drop"] }));
  assert.ok(!(await runsInOpenClaw("search", {}, { tokenFile: "no-such-file" })));
});
