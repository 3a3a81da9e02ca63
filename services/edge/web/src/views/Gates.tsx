// What stands between a visitor and the inbox. The address stays as it is, so signing in leads to the link.

import type { ComponentChildren } from "preact";
import { cancelPairing, reconnect, requestPairing, signInWithCode } from "../gateway/session";
import { signOutPending } from "../gateway/signout";
import { approvalIdOf, route } from "../router";
import { useTask } from "../ui/hooks";
import { Icon, Spinner } from "../ui/Icon";
import { Busy, Copyable, Empty, Logo, Problem } from "../ui/parts";
import { fingerprint } from "./deviceParts";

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
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    const code = String(new FormData(event.target as HTMLFormElement).get("code")).trim();
    byCode.run(() => signInWithCode(code));
  };
  return (
    <Gate
      state="sign-in"
      title={approvalIdOf(route.value.path) ? "Sign in to see this request" : "Sign in to approvald"}
    >
      <p>Enter an invite code once, and this browser stays signed in.</p>
      {notice && (
        <p class="notice warn" role="status">
          <Icon name="info" />
          <span>{notice}</span>
        </p>
      )}
      {signOutPending.value && (
        <p class="notice warn" role="status" data-state="signing-out">
          <Spinner />
          <span>This browser’s key is destroyed. Waiting for approvald to revoke the device…</span>
        </p>
      )}
      {/* POST, so that the code could not reach a URL even if the browser ever submitted the form itself. */}
      <form class="panel stack" method="post" onSubmit={submit}>
        <label class="field">
          Invite code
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
        <Busy busy={byCode.busy} class="primary large">
          Sign in
        </Busy>
        <p class="hint">
          <code>approvalctl up</code> prints a code on its first start. For another, run{" "}
          <code>approvalctl invite NAME</code>.
        </p>
      </form>
      <Busy busy={byAdmin.busy} class="quiet" onClick={() => byAdmin.run(requestPairing)}>
        No code? Ask an admin to let you in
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
    <Gate state="pairing" title="Waiting for an admin">
      <p>An admin can let this browser in under Devices. Tell them its fingerprint, so that they pick the right one.</p>
      <div class="panel stack">
        <p class="fingerprint">{fingerprint(deviceId)}</p>
        <p class="hint">Or they can run:</p>
        <Copyable text={`approvalctl devices approve ${requestId}`} />
      </div>
      <p class="waiting" role="status">
        <Spinner /> This page continues by itself.
      </p>
      <button type="button" class="button quiet" onClick={cancelPairing}>
        Use a code instead
      </button>
    </Gate>
  );
}

export function Insecure() {
  const port = location.port || "80";
  return (
    <Gate state="insecure" title="This page needs HTTPS">
      <p>
        Away from localhost, a browser creates the key that identifies this device only over HTTPS. Any of these works:
      </p>
      <ul class="panel stack ways">
        <li>
          <h2>Give approvald a certificate</h2>
          <p class="hint">
            Set <code>APPROVALD_EDGE_TLS_CERT_FILE</code> and <code>APPROVALD_EDGE_TLS_KEY_FILE</code>.
          </p>
        </li>
        <li>
          <h2>Put an HTTPS proxy in front</h2>
          <p class="hint">
            Use Caddy, nginx or <code>tailscale serve</code>, and name its address in{" "}
            <code>APPROVALD_EDGE_TRUSTED_PROXIES</code>.
          </p>
        </li>
        <li>
          <h2>Tunnel to localhost</h2>
          <Copyable text={`ssh -L ${port}:localhost:${port} ${location.hostname}`} />
        </li>
      </ul>
      <p class="hint">
        With HTTPS, also set <code>APPROVALD_PUBLIC_URL</code> to the new address.
      </p>
    </Gate>
  );
}

export function Unsupported({ cause }: { cause: string }) {
  return (
    <Gate state="unsupported" title="This browser cannot keep a device key">
      <p>The page needs site storage to be allowed, and Chrome 137, Firefox 129, Safari 17.5 or later.</p>
      <Problem>{cause}</Problem>
    </Gate>
  );
}

export function Unreachable({ cause, onRetry }: { cause?: string; onRetry?: () => void }) {
  const task = useTask();
  return (
    <Empty top icon="offline" tone="warn" title="Cannot reach approvald" state="connection-error">
      <p role="alert">{cause ?? "Check your connection. This page keeps trying by itself."}</p>
      <Busy busy={task.busy} class="primary" onClick={() => task.run(() => reconnect().then(onRetry))}>
        Try again
      </Busy>
    </Empty>
  );
}
