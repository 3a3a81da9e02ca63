// The frame around every view of a signed-in device.

import { useSignalEffect } from "@preact/signals";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { marked } from "../approval/Code";
import { reconnect } from "../gateway/session";
import { t } from "../i18n";
import { approvalIdOf, route } from "../router";
import { followApprovals, live, refusal, waiting } from "../state/approvals";
import { awaitingAdmin, followDevices } from "../state/devices";
import { followChanges } from "../state/live";
import { closeNotifications, syncPush } from "../state/push";
import { Icon, Spinner } from "../ui/Icon";
import { Empty, Link, Logo } from "../ui/parts";
import { Approve } from "./Approve";
import { Menu } from "./Menu";
import { PLACES, type Place, type ViewProps } from "./places";
import { Shortcuts } from "./Shortcuts";

// A break that is over this soon is not worth a banner.
const OFFLINE_GRACE_MS = 800;

export function Shell({ me, version }: ViewProps) {
  const { path } = route.value;
  const approvalId = approvalIdOf(path);
  const place = PLACES.find((each) => each.path === path);
  const count = waiting.value.length;
  const main = useRef<HTMLElement>(null);

  // A plain effect would end only after the sign-in form has been painted beside the last announcement.
  useLayoutEffect(followApprovals, []);
  useLayoutEffect(followChanges, []);
  useEffect(() => (me.admin ? followDevices() : undefined), [me.admin]);
  useEffect(() => void syncPush(), []);
  useSignalEffect(() => {
    const ids = new Set(waiting.value.map((entry) => entry.id));
    if (!live.value) return;
    navigator.setAppBadge?.(ids.size).catch(() => {});
    void closeNotifications((id) => ids.has(id));
  });
  useEffect(() => {
    const name = place?.name ?? t("Request");
    document.title = `${count ? `(${count}) ` : ""}${name} · approvald`;
    return () => {
      document.title = "approvald";
    };
  }, [path, count]);
  // A screen reader has to start afresh on each view.
  useEffect(() => {
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [path]);

  const counts: Record<string, number> = { "/": count, "/devices": awaitingAdmin.value };
  return (
    <div class={approvalId ? "shell focused" : "shell"}>
      <nav class="nav" aria-label={t("Main")}>
        <span class="brand">
          <Logo /> approvald
        </span>
        <Menu places={PLACES.filter((each) => each.for?.(me) ?? true)} counts={counts} />
        <div class="nav-foot">
          <Shortcuts />
          <span class="identity">
            <i class={live.value ? "dot good" : "dot warn"} />
            <bdi class="clip">{marked(me.name)}</bdi>
          </span>
        </div>
      </nav>
      <main ref={main} tabIndex={-1}>
        {approvalId && (
          <div class="top-bar">
            <Link to="/" class="button quiet">
              <Icon name="back" />
              {t("Inbox")}
              {count > 0 && <span class="count">{count}</span>}
            </Link>
            <span class="brand">
              <Logo /> approvald
            </span>
          </div>
        )}
        <OfflineBanner />
        {approvalId ? (
          <Approve key={approvalId} id={approvalId} />
        ) : (
          place && <View place={place} me={me} version={version} />
        )}
      </main>
    </div>
  );
}

function View({ place, ...props }: ViewProps & { place: Place }) {
  if (place.for && !place.for(props.me))
    return <Empty top icon="lock" title={t("Your role does not include this page")} />;
  return <place.view {...props} />;
}

function OfflineBanner() {
  const down = !live.value && !refusal.value;
  const [overdue, setOverdue] = useState(false);
  useEffect(() => {
    setOverdue(false);
    if (!down) return;
    const timer = setTimeout(() => setOverdue(true), OFFLINE_GRACE_MS);
    return () => clearTimeout(timer);
  }, [down]);
  if (!down || !overdue) return null;
  return (
    <div class="notice warn offline" role="alert" data-state="connection-error">
      <Spinner />
      <span>
        <strong>{t("Reconnecting.")}</strong> {t("What you see may be out of date.")}
      </span>
      <button type="button" class="button small" onClick={reconnect}>
        {t("Try again")}
      </button>
    </div>
  );
}
