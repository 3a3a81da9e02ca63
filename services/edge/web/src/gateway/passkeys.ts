// WebAuthn ceremonies. approvald speaks the standard's JSON forms, which Safari converts by itself only from 18.4 on.

import type { BeginPasskeyAssertionRequestJson } from "../gen/approvald/v1/passkey_pb";
import { t } from "../i18n";
import { call } from "./api";

const decode = (text: string) =>
  Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (character) => character.charCodeAt(0));

const encode = (bytes: ArrayBuffer) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes)))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");

const withId = (named: { id: string }) => ({ ...named, id: decode(named.id) });

function optionsOf({ options = "", origin }: { options?: string; origin?: string }) {
  if (origin !== location.origin) throw new Error(t("Passkeys work only at {origin}. Sign in there.", { origin }));
  const parsed = JSON.parse(options);
  return {
    publicKey: {
      ...parsed,
      challenge: decode(parsed.challenge),
      user: parsed.user && withId(parsed.user),
      allowCredentials: parsed.allowCredentials?.map(withId),
      excludeCredentials: parsed.excludeCredentials?.map(withId),
    },
  };
}

/** A browser does not say why a prompt ended, lest a site learn which passkeys there are. */
async function prompt<Response>(ceremony: Promise<Credential | null>, fields: (response: Response) => object) {
  const credential = (await ceremony.catch((error: DOMException) => {
    if (error.name === "InvalidStateError") throw new Error(t("This device or key already holds a passkey of yours."));
    if (error.name !== "NotAllowedError") throw error;
    throw new Error(t("The passkey prompt was dismissed, timed out, or could not verify you."));
  })) as PublicKeyCredential;
  const { id, type, response } = credential;
  const clientDataJSON = encode(response.clientDataJSON);
  return JSON.stringify({ id, rawId: id, type, response: { clientDataJSON, ...fields(response as Response) } });
}

/** Has the person sign for one purpose, and returns the assertion. */
export async function assertPasskey(purpose: BeginPasskeyAssertionRequestJson): Promise<string> {
  const options = optionsOf(await call("PasskeyService/BeginPasskeyAssertion", purpose));
  return prompt(navigator.credentials.get(options), (response: AuthenticatorAssertionResponse) => ({
    authenticatorData: encode(response.authenticatorData),
    signature: encode(response.signature),
  }));
}

/** Adds a passkey on the strength of an admin's code or, without one, of a passkey that the person has. */
export async function addPasskey(name: string, code: string): Promise<void> {
  const proof = code ? { code } : { assertion: await assertPasskey({ addPasskey: true }) };
  const options = optionsOf(await call("PasskeyService/BeginPasskeyRegistration", proof));
  const credential = await prompt(navigator.credentials.create(options), (made: AuthenticatorAttestationResponse) => ({
    attestationObject: encode(made.attestationObject),
    transports: made.getTransports(),
  }));
  await call("PasskeyService/FinishPasskeyRegistration", { credential, name });
}
