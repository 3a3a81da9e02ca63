// What stands between a visitor and the inbox. The address stays as it is, so signing in leads to the link.

import type { ComponentChildren } from "preact";
import { literal } from "../approval/Code";
import { cancelPairing, reconnect, requestPairing, signInWithCode } from "../gateway/session";
import { signOutPending } from "../gateway/signout";
import { t, tx } from "../i18n";
import { approvalIdOf, route } from "../router";
import { useTask } from "../ui/hooks";
import { Icon, Spinner } from "../ui/Icon";
import { Busy, Copyable, Empty, Logo, Problem } from "../ui/parts";
import { fingerprint } from "./deviceParts";
import { ProviderButton, useProviderName } from "./ProviderButton";

function Gate({ state, title, children }: { state: string; title: string; children: ComponentChildren }) {
  return (
    <div class="gate" data-state={state}>
      <Logo />
      <h1>{title}</h1>
      {children}
    </div>
  );
}

export function SignIn({ notice }: { notice?: string }) {
  const byCode = useTask();
  const byAdmin = useTask();
  const provider = useProviderName();
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    const code = String(new FormData(event.target as HTMLFormElement).get("code")).trim();
    byCode.run(() => signInWithCode(code));
  };
  return (
    <Gate
      state="sign-in"
      title={approvalIdOf(route.value.path) ? t("Sign in to see this request") : t("Sign in to approvald")}
    >
      <p>
        {provider
          ? t("Use your work account, or an invite code.")
          : t("Enter an invite code once, and this browser stays signed in.")}
      </p>
      {notice && (
        <p class="notice warn" role="status">
          <Icon name="info" />
          <span>{notice}</span>
        </p>
      )}
      {signOutPending.value && (
        <p class="notice warn" role="status" data-state="signing-out">
          <Spinner />
          <span>{t("This browser’s key is destroyed. Waiting for approvald to revoke the device…")}</span>
        </p>
      )}
      {provider && <ProviderButton name={provider} />}
      {/* POST, so that the code could not reach a URL even if the browser ever submitted the form itself. */}
      <form class="panel stack" method="post" onSubmit={submit}>
        <label class="field">
          {t("Invite code")}
          <input
            class="code-input"
            name="code"
            required
            pattern=".*\S.*"
            maxLength={64}
            placeholder="XXXX-XXXX-XX"
            autocomplete="one-time-code"
            autocapitalize="characters"
            spellcheck={false}
            aria-invalid={!!byCode.error}
            ref={focusOnDesktop}
          />
        </label>
        <Problem>{byCode.error}</Problem>
        <Busy busy={byCode.busy} class={provider ? "large" : "primary large"}>
          {t("Sign in")}
        </Busy>
        <p class="hint">
          {tx("{up} prints a code on its first start. For another, run {invite}.", {
            up: literal("approvalctl up"),
            invite: literal("approvalctl invite NAME"),
          })}
        </p>
      </form>
      <Busy busy={byAdmin.busy} class="quiet" onClick={() => byAdmin.run(requestPairing)}>
        {t("No code? Ask an admin to let you in")}
      </Busy>
      <Problem>{byAdmin.error}</Problem>
    </Gate>
  );
}

function focusOnDesktop(input: HTMLInputElement | null): void {
  if (!matchMedia("(pointer: coarse)").matches) input?.focus();
}

export function Pairing({ requestId, deviceId }: { requestId: string; deviceId: string }) {
  return (
    <Gate state="pairing" title={t("Waiting for an admin")}>
      <p>
        {t(
          "An admin can let this browser in under Devices. Tell them its fingerprint, so that they pick the right one.",
        )}
      </p>
      <div class="panel stack">
        <p class="fingerprint">{fingerprint(deviceId)}</p>
        <p class="hint">{t("Or they can run:")}</p>
        <Copyable text={`approvalctl devices approve ${requestId}`} />
      </div>
      <p class="waiting" role="status">
        <Spinner /> {t("This page continues by itself.")}
      </p>
      <button type="button" class="button quiet" onClick={cancelPairing}>
        {t("Use a code instead")}
      </button>
    </Gate>
  );
}

export function Insecure() {
  const port = location.port || "80";
  return (
    <Gate state="insecure" title={t("This page needs HTTPS")}>
      <p>
        {t(
          "Away from localhost, a browser creates the key that identifies this device only over HTTPS. Any of these works:",
        )}
      </p>
      <ul class="panel stack ways">
        <li>
          <h2>{t("Give approvald a certificate")}</h2>
          <p class="hint">
            {tx("Set {certificate} and {key}.", {
              certificate: literal("APPROVALD_EDGE_TLS_CERT_FILE"),
              key: literal("APPROVALD_EDGE_TLS_KEY_FILE"),
            })}
          </p>
        </li>
        <li>
          <h2>{t("Put an HTTPS proxy in front")}</h2>
          <p class="hint">
            {tx("Use Caddy, nginx or {tailscale}, and name its address in {setting}.", {
              tailscale: literal("tailscale serve"),
              setting: literal("APPROVALD_EDGE_TRUSTED_PROXIES"),
            })}
          </p>
        </li>
        <li>
          <h2>{t("Tunnel to localhost")}</h2>
          <Copyable text={`ssh -L ${port}:localhost:${port} ${location.hostname}`} />
        </li>
      </ul>
      <p class="hint">
        {tx("With HTTPS, also set {setting} to the new address.", { setting: literal("APPROVALD_PUBLIC_URL") })}
      </p>
    </Gate>
  );
}

export function Unsupported({ cause }: { cause: string }) {
  return (
    <Gate state="unsupported" title={t("This browser cannot keep a device key")}>
      <p>{t("The page needs site storage to be allowed, and Chrome 137, Firefox 129, Safari 17.5 or later.")}</p>
      <Problem>{cause}</Problem>
    </Gate>
  );
}

export function Unreachable({ cause, onRetry }: { cause?: string; onRetry?: () => void }) {
  const task = useTask();
  return (
    <Empty top icon="offline" tone="warn" title={t("Cannot reach approvald")} state="connection-error">
      <p role="alert">{cause ?? t("Check your connection. This page keeps trying by itself.")}</p>
      <Busy busy={task.busy} class="primary" onClick={() => task.run(() => reconnect().then(onRetry))}>
        {t("Try again")}
      </Busy>
    </Empty>
  );
}
