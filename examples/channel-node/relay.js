// The platform's side: all that another chat system would replace.
import { readFileSync } from "node:fs";

const maxText = 4000;

// An error that only the operator can cure.
export class BadSettings extends Error {}

// Reads the variable, or else the file that NAME_FILE points to.
export function secret(name) {
  const file = process.env[`${name}_FILE`];
  try {
    const value = (process.env[name] || (file ? readFileSync(file, "utf8") : "")).trim();
    if (/^[!-~]+$/.test(value)) return value;
  } catch (error) {
    throw new BadSettings(`${name}_FILE: ${error.message}`);
  }
  throw new BadSettings(`set ${name} or ${name}_FILE to a token`);
}

export class Relay {
  #url = process.env.APPROVALD_RELAY_API_URL ?? "";
  #token = secret("APPROVALD_RELAY_TOKEN");

  async #call(method, path, body, signal = AbortSignal.timeout(30_000)) {
    if (!URL.canParse(this.#url)) throw new BadSettings("set APPROVALD_RELAY_API_URL to the relay server's URL");
    const headers = { authorization: `Bearer ${this.#token}` };
    const response = await fetch(this.#url + path, { method, headers, body: JSON.stringify(body), signal, redirect: "error" });
    if (response.status === 401) throw new BadSettings("the relay server does not know that bot token");
    if (!response.ok) {
      const permanent = response.status < 500 && response.status !== 429;
      throw Object.assign(new Error(`the relay server answered ${response.status}`), { permanent });
    }
    return response.json();
  }

  async name() {
    return (await this.#call("GET", "/me")).name;
  }

  // Posts a card, or puts it in place of the message with that id. Returns the receipt.
  async show(chat, whole, id) {
    // A card is never cut here: approvald's short form says that it is cut, and has no Allow.
    const card = whole.fallbackText.length > maxText && whole.shortForm ? whole.shortForm : whole;
    const buttons = card.buttons.map(({ label, data, url }) => (url ? { label, url } : { label, data }));
    const message = { chat: chat.id, text: card.fallbackText, buttons };
    const sent = await this.#call(id ? "PUT" : "POST", id ? `/messages/${id}` : "/messages", message);
    return { messageKey: sent.id, partial: card !== whole };
  }

  nextEvent(signal) {
    return this.#call("GET", "/events", undefined, signal);
  }

  // Takes an event off the queue, and shows its sender the alert, if there is one.
  finishEvent(id, alert) {
    return this.#call("POST", `/events/${id}`, { alert });
  }
}
