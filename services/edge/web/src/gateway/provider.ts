// Signing in through the OpenID Connect provider: the way there, and what comes back.

import { t } from "../i18n";
import { basePath, route } from "../router";
import { explain } from "./errors";

const CALLBACK_PATH = "/signin/callback";
// Not sessionStorage, since a provider may send its answer to a new tab.
const STORAGE_KEY = `approvald-sign-in${basePath}`;

async function ask(step: string, method: string): Promise<Record<string, string>> {
  const response = await fetch(`${basePath}/signin/${step}`, { method }).catch(() => undefined);
  const body = await response?.json().catch(() => undefined);
  if (response?.ok && body) return body;
  throw new Error(
    body ? [body.message, body.nextStep ?? ""].filter(Boolean).map(explain).join(" ") : t("Cannot reach approvald"),
  );
}

/** Empty if there is no provider. */
export const providerName = async () => (await ask("provider", "GET")).name;

/** Leaves for the provider. The ticket stays in this browser, so only it can finish the sign-in. */
export async function goToProvider(): Promise<void> {
  const { url = "", ticket } = await ask("begin", "POST");
  localStorage.setItem(STORAGE_KEY, JSON.stringify({ ticket, from: location.pathname + location.search }));
  location.assign(url);
}

/**
 * Returns the handshake's code if the provider has just sent the browser back, and throws if it has refused.
 * Either way the address becomes the one at which the sign-in began.
 */
export function takeProviderAnswer(): string | undefined {
  const { path, query } = route.peek();
  if (path !== CALLBACK_PATH) return undefined;
  const { ticket, from = `${basePath}/` } = JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "{}");
  localStorage.removeItem(STORAGE_KEY);
  history.replaceState(null, "", from);
  dispatchEvent(new PopStateEvent("popstate"));
  // Anybody can write such a link, so none of its words are shown.
  if (!ticket) throw new Error(t("That sign-in did not begin in this browser. Sign in again."));
  if (!query.code) throw new Error(t("The provider did not sign you in. Try again, or ask an admin."));
  return `oidc:${new URLSearchParams({ ticket, state: query.state ?? "", code: query.code })}`;
}
