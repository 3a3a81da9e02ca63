// The frame around every view of a signed-in device.

import { useSignalEffect } from "@preact/signals";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { marked } from "../approval/Code";
import { connection } from "../gateway/api";
import { t } from "../i18n";
import { approvalIdOf, cameFrom, route } from "../router";
import { followApprovals, live, waiting } from "../state/approvals";
import { awaitingAdmin, followDevices } from "../state/devices";
import { followChanges } from "../state/live";
import { reviews } from "../state/me";
import { closeNotifications, followPush } from "../state/push";
import { Icon } from "../ui/Icon";
import { Empty, Link, Logo } from "../ui/parts";
import { Approve } from "./Approve";
import { Menu } from "./Menu";
import { OfflineBanner } from "./OfflineBanner";
import { PLACES, type Place, type ViewProps } from "./places";
import { Shortcuts } from "./Shortcuts";

export function Shell({ me, version }: ViewProps) {
  const reviewer = reviews(me);
  const path = route.value.path === "/" && !reviewer ? "/history" : route.value.path;
  const approvalId = approvalIdOf(path);
  const place = PLACES.find((each) => each.path === path);
  const count = waiting.value.length;
  const main = useRef<HTMLElement>(null);

  // A plain effect would end only after the sign-in form has been painted beside the last announcement.
  useLayoutEffect(() => (reviewer ? followApprovals() : undefined), [reviewer]);
  useLayoutEffect(followChanges, []);
  useEffect(() => (me.admin ? followDevices() : undefined), [me.admin]);
  useEffect(() => (reviewer ? followPush() : undefined), [reviewer]);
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
        <Menu places={PLACES.filter((each) => each.for?.(me) ?? true)} current={path} counts={counts} />
        <div class="nav-foot">
          <Shortcuts />
          <span class="identity">
            <i class={(reviewer ? live : connection).value ? "dot good" : "dot warn"} />
            <bdi class="clip">{marked(me.name)}</bdi>
          </span>
        </div>
      </nav>
      <main ref={main} tabIndex={-1}>
        {approvalId && (
          <div class="top-bar">
            <WayBack count={count} home={reviewer ? "/" : "/history"} />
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

/** From a request to the list that it was opened from, at the same place, or else to the home view. */
function WayBack({ count, home }: { count: number; home: string }) {
  const from = PLACES.find((place) => place.path === (cameFrom() === "/" ? home : cameFrom()));
  const { path, name } = from ?? PLACES.find((place) => place.path === home) ?? {};
  const content = (
    <>
      <Icon name="back" />
      {name}
      {path === "/" && count > 0 && <span class="count">{count}</span>}
    </>
  );
  return from ? (
    <button type="button" class="button quiet" onClick={() => history.back()}>
      {content}
    </button>
  ) : (
    <Link to={home} class="button quiet">
      {content}
    </Link>
  );
}

function View({ place, ...props }: ViewProps & { place: Place }) {
  if (place.for && !place.for(props.me))
    return <Empty top icon="lock" title={t("Your role does not include this page")} />;
  return <place.view {...props} />;
}
