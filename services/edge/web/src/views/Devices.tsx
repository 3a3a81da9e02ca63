import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { marked } from "../approval/Code";
import { Facts } from "../approval/Request";
import { call } from "../gateway/api";
import type { DeviceJson, PairingRequestJson } from "../gen/approvald/v1/device_pb";
import { announce } from "../state/announce";
import { deviceList, nodeList, refreshDevices } from "../state/devices";
import { useQuery } from "../ui/hooks";
import { Badge, Group, Loading, Mark, PageHeader, Problem, RelativeTime } from "../ui/parts";
import { RowButton } from "../ui/RowButton";
import { FormSheet } from "../ui/Sheet";
import { fingerprint, Presence, RejectButton, RenameSheet, type Sheets } from "./deviceParts";
import { Invitations, InviteSheet, ReviewerField } from "./Invitations";
import { NodeRow } from "./Nodes";

const nameOf = (device: DeviceJson) =>
  device.label || device.description?.displayName || device.description?.clientId || "Unnamed device";

const scopeNames = (scopes: string[] = []) => scopes.map((scope) => scope.replace("operator.", "")).join(", ");

export function Devices({ ownId }: { ownId?: string }) {
  const list = deviceList.state.value;
  const nodes = nodeList.state.value.data?.nodes ?? [];
  const invites = useQuery(() => call("AdminService/ListInvites", {}));
  const [sheet, setSheet] = useState<ComponentChildren>();
  useEffect(refreshDevices, []);
  // A new device may have used up an invitation.
  useEffect(invites.reload, [list.data]);
  const sheets: Sheets = {
    open: setSheet,
    close: () => {
      setSheet(undefined);
      refreshDevices();
    },
  };
  const { pending = [], devices = [] } = list.data ?? {};
  const onlyANode = (device: DeviceJson) => device.roles?.length === 1 && nodes.some((node) => node.id === device.id);

  return (
    <>
      <PageHeader title="Devices" lead="Browsers, apps and nodes with access.">
        <button
          type="button"
          class="button small primary"
          onClick={() => setSheet(<InviteSheet onClose={sheets.close} />)}
        >
          Invite someone
        </button>
      </PageHeader>
      <Problem>{list.error ?? nodeList.state.value.error ?? invites.error}</Problem>
      {!list.data && !list.error && <Loading />}
      <Group
        title="Asking to join"
        rows={pending.map((request) => <PairingRow key={request.id} request={request} sheets={sheets} />)}
      />
      <Group title="Nodes" rows={nodes.map((node) => <NodeRow key={node.id} node={node} sheets={sheets} />)} />
      <Group
        title="Paired"
        rows={devices
          .filter((device) => !onlyANode(device))
          .map((device) => <DeviceRow key={device.id} device={device} own={device.id === ownId} sheets={sheets} />)}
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
          <bdi>{marked(nameOf(request))}</bdi> {request.repair && <Badge tone="warn">Wants more access</Badge>}
        </span>
        <span class="row-detail dotted">
          <code>{fingerprint(request.deviceId)}</code>
          <span>{request.remoteIp || "This machine"}</span>
          <RelativeTime of={request.createTime} />
        </span>
      </div>
      <div class="row-actions">
        <RejectButton reject={() => call("DeviceService/RejectPairing", { requestId: request.id })} />
        <RowButton class="primary" onClick={() => sheets.open(review)}>
          Approve…
        </RowButton>
      </div>
    </li>
  );
}

function ApproveSheet({ request, onClose }: { request: PairingRequestJson; onClose(): void }) {
  const approve = async ({ reviewer }: Record<string, string>) => {
    await call("DeviceService/ApprovePairing", { requestId: request.id, reviewer: reviewer?.trim() });
    announce("Device approved", "good");
  };
  return (
    <FormSheet title="Let this device in?" action="Approve" onSubmit={approve} onClose={onClose}>
      <p class="fingerprint">{fingerprint(request.deviceId)}</p>
      <p>Anyone can ask, under any name. Approve only if the device’s owner gives you this fingerprint.</p>
      <Facts
        rows={[
          ["Calls itself", marked(nameOf(request))],
          ["Address", request.remoteIp || "This machine"],
          ["Origin", request.origin && marked(request.origin)],
          ["Roles", request.roles?.join(", ")],
          ["Access", scopeNames(request.scopes)],
        ]}
      />
      {request.roles?.includes("operator") && <ReviewerField label="Answers as (optional)" />}
    </FormSheet>
  );
}

function DeviceRow({ device, own, sheets }: { device: DeviceJson; own: boolean; sheets: Sheets }) {
  const { open, close: onClose } = sheets;
  const deviceId = device.id;
  const rename = (
    <RenameSheet
      name={nameOf(device)}
      rename={(label) => call("DeviceService/RenameDevice", { deviceId, label })}
      onClose={onClose}
    />
  );
  const revoke = (
    <FormSheet
      title="Revoke this device?"
      action="Revoke"
      danger
      onSubmit={() => call("DeviceService/RemoveDevice", { deviceId })}
      onClose={onClose}
    >
      <Facts
        rows={[
          ["Answers as", device.reviewer && marked(device.reviewer)],
          ["Fingerprint", <code>{fingerprint(deviceId)}</code>],
        ]}
      />
      <p>
        <strong>{marked(nameOf(device))}</strong> is disconnected at once, and has to be paired again to return. The
        grants made on it end.
        {own && " It is the one that you are using."}
      </p>
    </FormSheet>
  );
  const revoked = !!device.tokens?.length && device.tokens.every((token) => token.revokeTime);
  return (
    <li class="row wrap" data-id={deviceId}>
      <Mark icon={device.roles?.includes("node") ? "node" : "device"} tone={device.connected ? "good" : "plain"} />
      <div class="row-text">
        <span class="row-title">
          <bdi>{marked(nameOf(device))}</bdi> {own && <Badge tone="accent">This device</Badge>}{" "}
          {device.scopes?.includes("operator.admin") && <Badge>Admin</Badge>}{" "}
          {device.roles?.includes("node") && <Badge>Node</Badge>} {revoked && <Badge tone="bad">Token revoked</Badge>}
        </span>
        <span class="row-detail dotted">
          {device.reviewer && <bdi>{marked(device.reviewer)}</bdi>}
          <code>{fingerprint(deviceId)}</code>
          <Presence of={device} />
        </span>
      </div>
      <div class="row-actions">
        <RowButton onClick={() => open(rename)}>Rename</RowButton>
        <RowButton class="deny" onClick={() => open(revoke)}>
          Revoke
        </RowButton>
      </div>
    </li>
  );
}
