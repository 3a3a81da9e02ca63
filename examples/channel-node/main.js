#!/usr/bin/env node
// approval-relay: an approvald worker for the small chat API that README.md describes.
import { BadSettings, Relay } from "./relay.js";

const description = {
  platform: "relay",
  title: "Relay",
  instructions: "Create a bot on your relay server, and copy its token.",
  settings: [
    { name: "APPROVALD_RELAY_API_URL", title: "server URL", help: "the relay server", required: true },
    { name: "APPROVALD_RELAY_TOKEN", title: "bot token", help: "the bot's token", secret: true, required: true },
  ],
};

try {
  switch (process.argv[2] ?? "serve") {
    case "describe":
      console.log(JSON.stringify(description));
      break;
    case "check":
      console.log(JSON.stringify({ name: await new Relay().name() }));
      break;
    case "serve":
      await (await import("./worker.js")).serve(new Relay());
      break;
    default:
      console.error("Usage: approval-relay [serve | describe | check]");
      process.exit(64);
  }
} catch (error) {
  console.error(error.message);
  process.exit(error instanceof BadSettings ? 78 : 1);
}
