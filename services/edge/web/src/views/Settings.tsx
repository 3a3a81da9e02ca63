import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { marked } from "../approval/Code";
import { call } from "../gateway/api";
import { signOut } from "../gateway/session";
import type { WhoAmIResponseJson } from "../gen/approvald/v1/device_pb";
import { announce } from "../state/announce";
import { shortcuts, theme } from "../state/preferences";
import { disablePush, enablePush, forgetPush, pushState } from "../state/push";
import { useTask } from "../ui/hooks";
import { Badge, Mark, PageHeader, Problem, Segmented } from "../ui/parts";
import { RowButton } from "../ui/RowButton";
import { FormSheet } from "../ui/Sheet";
import { fingerprint } from "./deviceParts";

const PUSH_WORDS = {
  unknown: "Checking…",
  unsupported:
    "Not available in this browser. On an iPhone or iPad, add this page to the Home Screen and open it from there.",
  blocked: "Blocked by this browser. Allow notifications in its site settings, then reload.",
  off: "Hear of requests while this page is closed. A notification never shows the command.",
  on: "On for this device. A notification never shows the command.",
};

function Setting({ name, detail, children }: { name: string; detail: string; children?: ComponentChildren }) {
  return (
    <li class="row wrap">
      <div class="row-text">
        <span class="row-title">{name}</span>
        <span class="row-detail">{detail}</span>
      </div>
      <div class="row-actions">{children}</div>
    </li>
  );
}

export function Settings({ me, version }: { me: WhoAmIResponseJson; version: string }) {
  const push = useTask();
  const [leaving, setLeaving] = useState(false);
  const sendTest = async () => {
    await call("PushService/SendTestPush", {});
    announce("Test notification sent", "good");
  };
  const leave = async () => {
    forgetPush().catch(() => {});
    await signOut();
  };
  const pushButton = (label: string, task: () => Promise<void>, style = "") => (
    <RowButton class={style} off={push.busy} onClick={() => push.run(task)}>
      {label}
    </RowButton>
  );
  return (
    <>
      <PageHeader title="Settings" lead="These apply to this browser only." />
      <div class="row wrap panel">
        <Mark icon="person" tone="accent" />
        <div class="row-text">
          <span class="row-title">
            <bdi>{marked(me.name)}</bdi> <Badge>{me.admin ? "Admin" : "Reviewer"}</Badge>
          </span>
          <span class="row-detail">
            Fingerprint <code>{fingerprint(me.deviceId)}</code>
          </span>
        </div>
        <div class="row-actions">
          <button type="button" class="button small" onClick={() => setLeaving(true)}>
            Sign out
          </button>
        </div>
      </div>
      <ul class="rows panel">
        <Setting name="Notifications" detail={PUSH_WORDS[pushState.value]}>
          {pushState.value === "off" && pushButton("Turn on", enablePush, "primary")}
          {pushState.value === "on" && pushButton("Send a test", sendTest)}
          {pushState.value === "on" && pushButton("Turn off", disablePush)}
        </Setting>
        <Setting name="Theme" detail="Follow the system, or choose.">
          <Segmented
            label="Theme"
            value={theme.value}
            options={[
              ["system", "System"],
              ["light", "Light"],
              ["dark", "Dark"],
            ]}
            onChange={(value) => {
              theme.value = value;
            }}
          />
        </Setting>
        <Setting name="Keyboard shortcuts" detail="Press ? anywhere to list them.">
          <Segmented
            label="Keyboard shortcuts"
            value={shortcuts.value}
            options={[
              ["on", "On"],
              ["off", "Off"],
            ]}
            onChange={(value) => {
              shortcuts.value = value;
            }}
          />
        </Setting>
      </ul>
      <Problem>{push.error}</Problem>
      <p class="hint">approvald {version}</p>
      {leaving && (
        <FormSheet title="Sign out?" action="Sign out" danger onSubmit={leave} onClose={() => setLeaving(false)}>
          <p>
            This signs out every tab and revokes the device, with the grants made on it. To come back you will need a
            new invite code.
          </p>
        </FormSheet>
      )}
    </>
  );
}
