// The frame around every view of a signed-in device.

import { useSignalEffect } from "@preact/signals";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { marked } from "../approval/Code";
import { reconnect } from "../gateway/session";
import type { WhoAmIResponseJson } from "../gen/approvald/v1/device_pb";
import { approvalIdOf, route } from "../router";
import { followApprovals, live, refusal, waiting } from "../state/approvals";
import { awaitingAdmin, followDevices } from "../state/devices";
import { closeNotifications, syncPush } from "../state/push";
import { Icon, type IconName, Spinner } from "../ui/Icon";
import { Empty, Link, Logo } from "../ui/parts";
import { Approve } from "./Approve";
import { Devices } from "./Devices";
import { Grants } from "./Grants";
import { History } from "./History";
import { Inbox } from "./Inbox";
import { Settings } from "./Settings";
import { Shortcuts } from "./Shortcuts";

const PLACES: [path: string, name: string, icon: IconName][] = [
  ["/", "Inbox", "inbox"],
  ["/history", "History", "clock"],
  ["/grants", "Grants", "grant"],
  ["/devices", "Devices", "device"],
  ["/settings", "Settings", "settings"],
];

// A break that is over this soon is not worth a banner.
const OFFLINE_GRACE_MS = 800;

interface Props {
  me: WhoAmIResponseJson;
  version: string;
}

export function Shell({ me, version }: Props) {
  const { path } = route.value;
  const approvalId = approvalIdOf(path);
  const count = waiting.value.length;
  const main = useRef<HTMLElement>(null);

  // A plain effect would end only after the sign-in form has been painted beside the last announcement.
  useLayoutEffect(followApprovals, []);
  useEffect(() => (me.admin ? followDevices() : undefined), [me.admin]);
  useEffect(() => void syncPush(), []);
  useSignalEffect(() => {
    const ids = new Set(waiting.value.map((entry) => entry.id));
    if (!live.value) return;
    navigator.setAppBadge?.(ids.size).catch(() => {});
    void closeNotifications((id) => ids.has(id));
  });
  useEffect(() => {
    const name = PLACES.find(([place]) => place === path)?.[1] ?? "Request";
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
      <nav class="nav" aria-label="Main">
        <span class="brand">
          <Logo /> approvald
        </span>
        {PLACES.filter(([place]) => me.admin || place !== "/devices").map(([place, name, icon]) => (
          <Link key={place} to={place} class="nav-link" current={place === path}>
            <Icon name={icon} />
            {name}
            {!!counts[place] && <span class="count">{counts[place]}</span>}
          </Link>
        ))}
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
              Inbox
              {count > 0 && <span class="count">{count}</span>}
            </Link>
            <span class="brand">
              <Logo /> approvald
            </span>
          </div>
        )}
        <OfflineBanner />
        {approvalId ? <Approve key={approvalId} id={approvalId} /> : <View path={path} me={me} version={version} />}
      </main>
    </div>
  );
}

function View({ path, me, version }: Props & { path: string }) {
  if (path === "/history") return <History />;
  if (path === "/grants") return <Grants />;
  if (path === "/settings") return <Settings me={me} version={version} />;
  if (path !== "/devices") return <Inbox />;
  return me.admin ? <Devices ownId={me.deviceId} /> : <Empty top icon="lock" title="Only admins manage devices" />;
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
        <strong>Reconnecting.</strong> What you see may be out of date.
      </span>
      <button type="button" class="button small" onClick={reconnect}>
        Try again
      </button>
    </div>
  );
}
