import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { marked } from "../approval/Code";
import { Facts } from "../approval/Request";
import { call } from "../gateway/api";
import type { DeviceJson, PairingRequestJson } from "../gen/approvald/v1/device_pb";
import { announce } from "../state/announce";
import { deviceChanges } from "../state/devices";
import { useQuery, useTask } from "../ui/hooks";
import { Badge, Loading, Mark, PageHeader, Problem, RelativeTime } from "../ui/parts";
import { FormSheet } from "../ui/Sheet";
import { fingerprint } from "./Gates";
import { Invitations, InviteSheet, ReviewerField } from "./Invitations";

const nameOf = (device: DeviceJson) =>
  device.label || device.description?.displayName || device.description?.clientId || "Unnamed device";

const scopeNames = (scopes: string[] = []) => scopes.map((scope) => scope.replace("operator.", "")).join(", ");

export function Devices({ ownId }: { ownId?: string }) {
  const list = useQuery(() => call("DeviceService/ListDevices", {}));
  const invites = useQuery(() => call("AdminService/ListInvites", {}));
  const [sheet, setSheet] = useState<ComponentChildren>();
  const reload = () => {
    list.reload();
    invites.reload();
  };
  useEffect(reload, [deviceChanges.value]);
  const close = () => {
    setSheet(undefined);
    reload();
  };
  const { pending = [], devices = [] } = list.data ?? {};

  return (
    <>
      <PageHeader title="Devices" lead="The browsers, apps and machines that may connect.">
        <button type="button" class="button small primary" onClick={() => setSheet(<InviteSheet onClose={close} />)}>
          Invite someone
        </button>
      </PageHeader>
      <Problem>{list.error ?? invites.error}</Problem>
      {!list.data && !list.error && <Loading />}
      {pending.length > 0 && (
        <section class="group">
          <h2>Asking to join</h2>
          <ul class="rows panel">
            {pending.map((request) => (
              <PairingRow
                key={request.id}
                request={request}
                onReview={() => setSheet(<ApproveSheet request={request} onClose={close} />)}
              />
            ))}
          </ul>
        </section>
      )}
      {devices.length > 0 && (
        <section class="group">
          <h2>Paired</h2>
          <ul class="rows panel">
            {devices.map((device) => (
              <DeviceRow key={device.id} device={device} own={device.id === ownId} open={setSheet} onClose={close} />
            ))}
          </ul>
        </section>
      )}
      <Invitations invites={invites.data?.invites ?? []} onChange={reload} />
      {sheet}
    </>
  );
}

function PairingRow({ request, onReview }: { request: PairingRequestJson; onReview(): void }) {
  const task = useTask();
  const reject = () => task.run(() => call("DeviceService/RejectPairing", { requestId: request.id }));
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
        <Problem>{task.error}</Problem>
      </div>
      <div class="row-actions">
        <button type="button" class="button small deny" onClick={reject}>
          Reject
        </button>
        <button type="button" class="button small primary" onClick={onReview}>
          Approve…
        </button>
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

function DeviceRow(props: { device: DeviceJson; own: boolean; open(sheet: ComponentChildren): void; onClose(): void }) {
  const { device, own, open, onClose } = props;
  const deviceId = device.id;
  const rename = (
    <FormSheet
      title="Rename device"
      action="Rename"
      onSubmit={({ label }) => call("DeviceService/RenameDevice", { deviceId, label })}
      onClose={onClose}
    >
      <label class="field">
        Name
        <input name="label" required maxLength={64} defaultValue={nameOf(device)} autofocus />
      </label>
    </FormSheet>
  );
  const revoke = (
    <FormSheet
      title="Revoke this device?"
      action="Revoke"
      danger
      onSubmit={() => call("DeviceService/RemoveDevice", { deviceId })}
      onClose={onClose}
    >
      <p>
        <strong>{marked(nameOf(device))}</strong> is disconnected at once, and has to be paired again to return.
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
          {device.connected ? (
            <span>Online</span>
          ) : (
            <span>
              {device.lastSeenTime ? (
                <>
                  Seen <RelativeTime of={device.lastSeenTime} />
                </>
              ) : (
                "Not seen yet"
              )}
            </span>
          )}
        </span>
      </div>
      <div class="row-actions">
        <button type="button" class="button small" onClick={() => open(rename)}>
          Rename
        </button>
        <button type="button" class="button small deny" onClick={() => open(revoke)}>
          Revoke
        </button>
      </div>
    </li>
  );
}
