import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { marked } from "../approval/Code";
import { call } from "../gateway/api";
import { signOut } from "../gateway/session";
import { t } from "../i18n";
import { announce } from "../state/announce";
import { reviews } from "../state/me";
import { chosenLanguage, shortcuts, theme } from "../state/preferences";
import { disablePush, enablePush, forgetPush, pushState } from "../state/push";
import { useTask } from "../ui/hooks";
import { Badge, Mark, PageHeader, Problem, Segmented } from "../ui/parts";
import { RowButton } from "../ui/RowButton";
import { FormSheet } from "../ui/Sheet";
import { fingerprint } from "./deviceParts";
import { Passkeys } from "./Passkeys";
import type { ViewProps } from "./places";

const PUSH_WORDS = {
  unknown: t("Checking…"),
  unsupported: t(
    "Not available in this browser. On an iPhone or iPad, add this page to the Home Screen and open it from there.",
  ),
  blocked: t("Blocked by this browser. Allow notifications in its site settings, then reload."),
  off: t("Hear of requests while this page is closed. A notification never shows the command."),
  lapsed: t("Off. This device’s subscription has ended, so no notification can reach it."),
  on: t("On for this device. A notification never shows the command."),
};

export function Setting({ name, detail, children }: { name: string; detail: string; children?: ComponentChildren }) {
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

export function Settings({ me, version }: ViewProps) {
  const push = useTask();
  const [leaving, setLeaving] = useState(false);
  const sendTest = async () => {
    await call("PushService/SendTestPush", {});
    announce(t("Test notification sent"), "good");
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
      <PageHeader title={t("Settings")} lead={t("These apply to this browser only.")} />
      <div class="row wrap panel">
        <Mark icon="person" tone="accent" />
        <div class="row-text">
          <span class="row-title">
            <bdi>{marked(me.name)}</bdi>{" "}
            <Badge>{me.admin ? t("Admin") : me.auditor ? t("Auditor") : t("Reviewer")}</Badge>
          </span>
          <span class="row-detail">
            {t("Fingerprint")} <code>{fingerprint(me.deviceId)}</code>
          </span>
        </div>
        <div class="row-actions">
          <button type="button" class="button small" onClick={() => setLeaving(true)}>
            {t("Sign out")}
          </button>
        </div>
      </div>
      <ul class="rows panel">
        {reviews(me) && (
          <Setting name={t("Notifications")} detail={PUSH_WORDS[pushState.value]}>
            {(pushState.value === "off" || pushState.value === "lapsed") &&
              pushButton(t("Turn on"), enablePush, "primary")}
            {pushState.value === "on" && pushButton(t("Send a test"), sendTest)}
            {pushState.value === "on" && pushButton(t("Turn off"), disablePush)}
          </Setting>
        )}
        <Setting name={t("Language")} detail={t("Follow the browser, or choose.")}>
          <Segmented
            label={t("Language")}
            value={chosenLanguage.value}
            options={[
              ["browser", t("Browser")],
              ["en", "English"],
              ["zh", "中文"],
            ]}
            onChange={(value) => {
              chosenLanguage.value = value;
            }}
          />
        </Setting>
        <Setting name={t("Theme")} detail={t("Follow the system, or choose.")}>
          <Segmented
            label={t("Theme")}
            value={theme.value}
            options={[
              ["system", t("System")],
              ["light", t("Light")],
              ["dark", t("Dark")],
            ]}
            onChange={(value) => {
              theme.value = value;
            }}
          />
        </Setting>
        <Setting name={t("Keyboard shortcuts")} detail={t("Press ? anywhere to list them.")}>
          <Segmented
            label={t("Keyboard shortcuts")}
            value={shortcuts.value}
            options={[
              ["on", t("On")],
              ["off", t("Off")],
            ]}
            onChange={(value) => {
              shortcuts.value = value;
            }}
          />
        </Setting>
      </ul>
      <Problem>{push.error}</Problem>
      {me.reviewer && reviews(me) && <Passkeys person={me.reviewer} />}
      <p class="hint">approvald {version}</p>
      {leaving && (
        <FormSheet
          title={t("Sign out?")}
          action={t("Sign out")}
          danger
          onSubmit={leave}
          onClose={() => setLeaving(false)}
        >
          <p>
            {t(
              "This signs out every tab and revokes the device, with the grants made on it. To come back you will need a new invite code.",
            )}
          </p>
        </FormSheet>
      )}
    </>
  );
}
