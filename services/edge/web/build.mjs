// Builds dist/, which edge embeds. The same sources and lock file always give the same bytes.

import { cp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const licences = await Promise.all(
  ["preact", "@preact/signals"].map(async (name) => {
    const text = await readFile(`node_modules/${name}/LICENSE`, "utf8");
    return `${name}: MIT licence, ${/Copyright.*/.exec(text)[0]}`;
  }),
);

const common = {
  bundle: true,
  minify: true,
  outdir: "dist",
  // The first browsers with Ed25519 in Web Crypto and light-dark() in CSS.
  target: ["chrome137", "firefox129", "safari17.5"],
};

await rm("dist", { recursive: true, force: true });
await cp("static", "dist", { recursive: true });
await build({
  ...common,
  format: "esm",
  // Gives admin.js, which is loaded on demand, and chunk.js, which it shares with app.js.
  splitting: true,
  chunkNames: "[name]",
  entryPoints: [
    { in: "src/main.tsx", out: "app" },
    { in: "src/styles/index.css", out: "app" },
  ],
  banner: { js: `/*! Includes ${licences.join("; ")} */` },
});
await build({ ...common, format: "iife", entryPoints: ["src/worker/sw.ts"] });

const phrases = {};
for (const name of (await readdir("src/zh")).sort()) {
  Object.assign(phrases, JSON.parse(await readFile(`src/zh/${name}`, "utf8")));
}
await writeFile("dist/zh.json", JSON.stringify(phrases));
