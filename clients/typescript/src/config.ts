import { readFileSync } from "node:fs";
import { isIPv4 } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { ConfigError } from "./errors.js";

const defaultURL = "http://127.0.0.1:18789";

/** What is left out comes from APPROVALD_URL and APPROVALD_TOKEN_FILE. */
export interface Settings {
  url?: string;
  token?: string;
  tokenFile?: string;
}

export interface Endpoint {
  /** The addresses of approval-edge. Each ends in a slash. */
  bases: string[];
  /** Calls stay with one of them until it fails. */
  current: number;
  token: string;
}

export function endpointOf(settings: Settings): Endpoint {
  const urls = (settings.url || process.env.APPROVALD_URL || defaultURL).split(",").map(urlOf);
  const token = (settings.token ?? findToken(settings.tokenFile, urls.every(isLocal))).trim();
  if (!/^[!-~]+$/.test(token)) {
    throw new ConfigError("the token is empty or is more than one word; `approvalctl token create NAME` makes one");
  }
  return { bases: urls.map((url) => url.origin + url.pathname.replace(/\/?$/, "/")), current: 0, token };
}

function urlOf(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new ConfigError(`APPROVALD_URL must be the address of approval-edge, such as ${defaultURL}`);
  }
  if (url.protocol === "http:" && !isLocal(url) && process.env.APPROVALD_ALLOW_PLAINTEXT !== "1") {
    throw new ConfigError(
      `the token would travel to ${url.hostname} in the clear; use https, or set APPROVALD_ALLOW_PLAINTEXT=1`,
    );
  }
  return url;
}

function isLocal({ hostname: host }: URL): boolean {
  return host === "localhost" || host === "[::1]" || (isIPv4(host) && host.startsWith("127."));
}

function findToken(file: string | undefined, local: boolean): string {
  const { env } = process;
  const path = file || env.APPROVALD_TOKEN_FILE;
  if (path) return readSecret(path.replace(/^~(?=\/)/, homedir));
  if (env.APPROVALD_TOKEN) return env.APPROVALD_TOKEN;
  // This machine's own token is never sent to another.
  if (!local) throw new ConfigError("no token; set APPROVALD_TOKEN_FILE to a file that holds an agent token");
  const state = env.APPROVALD_STATE_DIR || join(env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "approvald");
  return readSecret(join(state, "tokens", "agent.token"));
}

function readSecret(path: string): string {
  try {
    const content = readFileSync(path);
    return new TextDecoder(content[0] === 0xff ? "utf-16le" : content[0] === 0xfe ? "utf-16be" : "utf-8").decode(
      content,
    );
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    // The error may reach a log or a model, and the token itself is easily given in place of its file.
    const named = /^[^/\\.]{24,}$/.test(path) ? "a file whose name looks like a token" : path;
    throw new ConfigError(
      `cannot read the token in ${named}: ${code}; set APPROVALD_TOKEN_FILE to an agent token's file`,
    );
  }
}
