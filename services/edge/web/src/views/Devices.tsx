import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { marked } from "../approval/Code";
import { Person } from "../approval/Related";
import { Facts } from "../approval/Request";
import { call } from "../gateway/api";
import type { DeviceJson, PairingRequestJson } from "../gen/approvald/v1/device_pb";
import { t, tx } from "../i18n";
import { announce } from "../state/announce";
import { askingToJoin, deviceList, nodeList, refreshDevices } from "../state/devices";
import { useLive } from "../state/live";
import { Badge, Group, Loading, Mark, PageHeader, Problem, RelativeTime } from "../ui/parts";
import { RowButton } from "../ui/RowButton";
import { FormSheet } from "../ui/Sheet";
import { fingerprint, Presence, RejectButton, RenameSheet, type Sheets } from "./deviceParts";
import { Invitations, InviteSheet, ReviewerField } from "./Invitations";
import { NodeRow } from "./Nodes";
import type { ViewProps } from "./places";

const nameOf = (device: DeviceJson) =>
  device.label || device.description?.displayName || device.description?.clientId || t("Unnamed device");

const scopeNames = (scopes: string[] = []) => scopes.map((scope) => scope.replace("operator.", "")).join(", ");

export function Devices({ me }: ViewProps) {
  const list = deviceList.state.value;
  const nodes = nodeList.state.value.data?.nodes ?? [];
  const invites = useLive("invites", ["invite", "reviewer"], () => call("AdminService/ListInvites", {}));
  const [sheet, setSheet] = useState<ComponentChildren>();
  useEffect(refreshDevices, []);

  const sheets: Sheets = {
    open: setSheet,
    close: () => {
      setSheet(undefined);
      refreshDevices();
    },
  };
  const devices = list.data?.devices ?? [];
  const onlyANode = (device: DeviceJson) => device.roles?.length === 1 && nodes.some((node) => node.id === device.id);

  return (
    <>
      <PageHeader title={t("Devices")} lead={t("Browsers, apps and nodes with access.")}>
        <button
          type="button"
          class="button small primary"
          onClick={() => setSheet(<InviteSheet onClose={sheets.close} />)}
        >
          {t("Invite someone")}
        </button>
      </PageHeader>
      <Problem>{list.error ?? nodeList.state.value.error ?? invites.error}</Problem>
      {!list.data && !list.error && <Loading />}
      <Group
        title={t("Asking to join")}
        rows={askingToJoin().map((request) => <PairingRow key={request.id} request={request} sheets={sheets} />)}
      />
      <Group title={t("Nodes")} rows={nodes.map((node) => <NodeRow key={node.id} node={node} sheets={sheets} />)} />
      <Group
        title={t("Paired")}
        rows={devices
          .filter((device) => !onlyANode(device))
          .map((device) => (
            <DeviceRow key={device.id} device={device} own={device.id === me.deviceId} sheets={sheets} />
          ))}
      />
      <Invitations invites={invites.data?.invites ?? []} onChange={invites.reload} />
      {sheet}
    </>
  );
}

function PairingRow({ request, sheets }: { request: PairingRequestJson; sheets: Sheets }) {
  const review = <ApproveSheet request={request} onClose={sheets.close} />;
  return (
    <li class="row wrap" data-id={request.id}>
      <Mark icon={request.roles?.includes("node") ? "node" : "device"} tone="warn" />
      <div class="row-text">
        <span class="row-title">
          <bdi>{marked(nameOf(request))}</bdi> {request.repair && <Badge tone="warn">{t("Wants more access")}</Badge>}
        </span>
        <span class="row-detail dotted">
          <code>{fingerprint(request.deviceId)}</code>
          <span>{request.remoteIp || t("This machine")}</span>
          <RelativeTime of={request.createTime} />
        </span>
      </div>
      <div class="row-actions">
        <RejectButton reject={() => call("DeviceService/RejectPairing", { requestId: request.id })} />
        <RowButton class="primary" onClick={() => sheets.open(review)}>
          {t("Approve…")}
        </RowButton>
      </div>
    </li>
  );
}

function ApproveSheet({ request, onClose }: { request: PairingRequestJson; onClose(): void }) {
  const approve = async ({ reviewer }: Record<string, string>) => {
    await call("DeviceService/ApprovePairing", { requestId: request.id, reviewer: reviewer?.trim() });
    announce(t("Device approved"), "good");
  };
  return (
    <FormSheet title={t("Let this device in?")} action={t("Approve")} onSubmit={approve} onClose={onClose}>
      <p class="fingerprint">{fingerprint(request.deviceId)}</p>
      <p>{t("Anyone can ask, under any name. Approve only if the device’s owner gives you this fingerprint.")}</p>
      <Facts
        rows={[
          [t("Calls itself"), marked(nameOf(request))],
          [t("Address"), request.remoteIp || t("This machine")],
          [t("Origin"), request.origin && marked(request.origin)],
          [t("Roles"), request.roles?.join(", ")],
          [t("Access"), scopeNames(request.scopes)],
        ]}
      />
      {request.roles?.includes("operator") && <ReviewerField label={t("Answers as (optional)")} />}
    </FormSheet>
  );
}

function DeviceRow({ device, own, sheets }: { device: DeviceJson; own: boolean; sheets: Sheets }) {
  const { open, close: onClose } = sheets;
  const deviceId = device.id;
  const rename = (
    <RenameSheet
      name={nameOf(device)}
      rename={(label, reviewer) => call("DeviceService/RenameDevice", { deviceId, label, reviewer })}
      onClose={onClose}
    >
      {!device.reviewer && device.roles?.includes("operator") && <ReviewerField label={t("Answers as (optional)")} />}
    </RenameSheet>
  );
  const revoke = (
    <FormSheet
      title={t("Revoke this device?")}
      action={t("Revoke")}
      danger
      onSubmit={() => call("DeviceService/RemoveDevice", { deviceId })}
      onClose={onClose}
    >
      <Facts
        rows={[
          [t("Answers as"), device.reviewer && marked(device.reviewer)],
          [t("Fingerprint"), <code>{fingerprint(deviceId)}</code>],
        ]}
      />
      <p>
        {tx("{name} is disconnected at once, and has to be paired again to return. The grants made on it end.", {
          name: <strong>{marked(nameOf(device))}</strong>,
        })}{" "}
        {own && t("It is the one that you are using.")}
      </p>
    </FormSheet>
  );
  const revoked = !!device.tokens?.length && device.tokens.every((token) => token.revokeTime);
  return (
    <li class="row wrap" data-id={deviceId}>
      <Mark icon={device.roles?.includes("node") ? "node" : "device"} tone={device.connected ? "good" : "plain"} />
      <div class="row-text">
        <span class="row-title">
          <bdi>{marked(nameOf(device))}</bdi> {own && <Badge tone="accent">{t("This device")}</Badge>}{" "}
          {device.scopes?.includes("operator.admin") && <Badge>{t("Admin")}</Badge>}{" "}
          {device.roles?.includes("node") && <Badge>{t("Node")}</Badge>}{" "}
          {revoked && <Badge tone="bad">{t("Token revoked")}</Badge>}
        </span>
        <span class="row-detail dotted">
          {device.reviewer && <Person name={device.reviewer} />}
          <code>{fingerprint(deviceId)}</code>
          <Presence of={device} />
          <span>{tx("Paired {time}", { time: <RelativeTime of={device.approveTime} /> })}</span>
          {device.remoteIp && <span>{device.remoteIp}</span>}
        </span>
      </div>
      <div class="row-actions">
        <RowButton onClick={() => open(rename)}>{t("Rename")}</RowButton>
        <RowButton class="deny" onClick={() => open(revoke)}>
          {t("Revoke")}
        </RowButton>
      </div>
    </li>
  );
}
