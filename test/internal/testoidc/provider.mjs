// oidc-provider with one client, and accounts that the test puts at /accounts/<subject>.
// Its own sign-in form loads fonts from the internet, so this one stands in for it.

import { generateKeyPairSync, sign } from "node:crypto";
import { createServer } from "node:http";
import { json, text } from "node:stream/consumers";
import Provider from "oidc-provider";

const { clientId, clientSecret, redirectUrls } = JSON.parse(process.argv[2]);
const newKey = () => generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey;
const key = newKey();
const accounts = new Map();

const server = createServer();
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
const issuer = `http://127.0.0.1:${server.address().port}`;

const provider = new Provider(issuer, {
  clients: [
    { client_id: clientId, client_secret: clientSecret, redirect_uris: redirectUrls, id_token_signed_response_alg: "ES256" },
  ],
  jwks: { keys: [{ ...key.export({ format: "jwk" }), kid: "test" }] },
  cookies: { keys: ["test"] },
  pkce: { required: () => true },
  claims: { email: ["email", "email_verified"], groups: ["groups"] },
  features: { devInteractions: { enabled: false } },
  ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
  renderError: (context, problem) => (context.body = problem),
  findAccount: (_, sub) => accounts.has(sub) && { accountId: sub, claims: () => ({ ...accounts.get(sub).claims, sub }) },
});

provider.use(async (context, next) => {
  const [, section, name] = context.path.split("/");
  if (section === "accounts") {
    accounts.set(decodeURIComponent(name), await json(context.req));
    context.status = 204;
  } else if (section === "interaction") {
    await interact(context);
  } else {
    await next();
    if (context.body?.id_token) context.body.id_token = altered(context.body.id_token);
  }
});

async function interact(context) {
  const { params } = await provider.interactionDetails(context.req, context.res);
  if (context.method === "GET") {
    context.body = `<!doctype html><title>Provider</title><link rel="icon" href="/icon"><form method="post">
      <input name="account"><button>Continue</button><button name="decline" value="yes">Decline</button></form>`;
    return;
  }
  const form = new URLSearchParams(await text(context.req));
  const accountId = form.get("account");
  const grant = new provider.Grant({ accountId, clientId });
  grant.addOIDCScope(params.scope);
  const result = form.has("decline") ? { error: "access_denied" } : { login: { accountId }, consent: { grantId: await grant.save() } };
  context.status = 303;
  context.redirect(await provider.interactionResult(context.req, context.res, result));
}

/** Gives an ID token the claims and the signature that its account asks for. */
function altered(token) {
  const [header, body] = token.split(".");
  const claims = JSON.parse(Buffer.from(body, "base64url"));
  const { idToken, forged } = accounts.get(claims.sub);
  if (!idToken && !forged) return token;
  const signed = `${header}.${Buffer.from(JSON.stringify({ ...claims, ...idToken })).toString("base64url")}`;
  const signature = sign("sha256", Buffer.from(signed), { key: forged ? newKey() : key, dsaEncoding: "ieee-p1363" });
  return `${signed}.${signature.toString("base64url")}`;
}

server.on("request", provider.callback());
console.log(`issuer ${issuer} ready`);
