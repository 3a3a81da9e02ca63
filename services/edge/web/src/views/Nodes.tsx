import { marked } from "../approval/Code";
import { Facts } from "../approval/Request";
import { call } from "../gateway/api";
import type { NodeJson, SurfaceJson } from "../gen/approvald/v1/node_pb";
import { t, tn, tx } from "../i18n";
import { announce } from "../state/announce";
import { Icon } from "../ui/Icon";
import { Badge, Mark } from "../ui/parts";
import { RowButton } from "../ui/RowButton";
import { FormSheet } from "../ui/Sheet";
import { fingerprint, Presence, RejectButton, RenameSheet, type Sheets } from "./deviceParts";

const STATES = {
  NODE_STATE_UNSPECIFIED: undefined,
  NODE_STATE_APPROVED: undefined,
  NODE_STATE_PENDING_APPROVAL: <Badge tone="warn">{t("Waits for approval")}</Badge>,
  NODE_STATE_PENDING_REAPPROVAL: <Badge tone="warn">{t("Wants to offer more")}</Badge>,
  NODE_STATE_UNAPPROVED: <Badge>{t("Not approved")}</Badge>,
};

export function NodeRow({ node, sheets }: { node: NodeJson; sheets: Sheets }) {
  const { id: nodeId, name = "", pending } = node;
  const commands = node.surface?.commands ?? [];
  const review = <SurfaceSheet node={node} onClose={sheets.close} />;
  const rename = (
    <RenameSheet
      name={name}
      rename={(name) => call("NodeService/RenameNode", { nodeId, name })}
      onClose={sheets.close}
    />
  );
  const remove = (
    <FormSheet
      title={t("Remove this node?")}
      action={t("Remove")}
      danger
      onSubmit={() => call("NodeService/RemoveNode", { nodeId })}
      onClose={sheets.close}
    >
      <p>
        {tx("{name} is disconnected at once, and its queued work is dropped.", {
          name: <strong>{marked(name)}</strong>,
        })}
      </p>
    </FormSheet>
  );
  return (
    <li class="row wrap" data-node={nodeId}>
      <Mark icon="node" tone={pending ? "warn" : node.connected ? "good" : "plain"} />
      <div class="row-text">
        <span class="row-title">
          <bdi>{marked(name)}</bdi> {node.state && STATES[node.state]}
        </span>
        <span class="row-detail dotted">
          <code>{fingerprint(nodeId)}</code>
          <Presence of={node} />
        </span>
        {commands.length > 0 && (
          <details class="more">
            <summary>
              <Icon name="forward" />
              {tn(commands.length, "Offers {n} command", "Offers {n} commands")}
            </summary>
            <Names names={commands} known={commands} />
          </details>
        )}
      </div>
      <div class="row-actions">
        {pending ? (
          <>
            <RejectButton reject={() => call("NodeService/RejectSurface", { requestId: pending.id })} />
            <RowButton class="primary" onClick={() => sheets.open(review)}>
              {t("Review…")}
            </RowButton>
          </>
        ) : (
          <RowButton onClick={() => sheets.open(rename)}>{t("Rename")}</RowButton>
        )}
        <RowButton class="deny" onClick={() => sheets.open(remove)}>
          {t("Remove")}
        </RowButton>
      </div>
    </li>
  );
}

const permissionsOf = (surface?: SurfaceJson) =>
  Object.entries(surface?.permissions ?? {}).flatMap(([name, held]) => (held ? [name] : []));

/** Shows the request as it was when the sheet opened. A node that changes it gets a new id, which this cannot approve. */
function SurfaceSheet({ node, onClose }: { node: NodeJson; onClose(): void }) {
  const { pending, approved } = node;
  const wanted = pending?.surface;
  const approve = async () => {
    await call("NodeService/ApproveSurface", { requestId: pending?.id });
    announce(t("Node approved"), "good");
  };
  const list = (names: string[] = [], known: string[] = []) =>
    names.length > 0 && <Names names={names} known={approved ? known : names} />;
  return (
    <FormSheet title={t("Let this node offer these?")} action={t("Approve")} onSubmit={approve} onClose={onClose}>
      {wanted?.commands?.includes("system.run") && (
        <p class="notice warn">
          <Icon name="alert" />
          <span>{t("With system.run, commands can be run on that machine.")}</span>
        </p>
      )}
      <Facts
        rows={[
          [t("Node"), marked(node.name)],
          [t("Fingerprint"), <code>{fingerprint(node.id)}</code>],
          [t("Address"), pending?.remoteIp || t("This machine")],
          [t("Commands"), list(wanted?.commands, approved?.commands) || t("None")],
          [t("Capabilities"), list(wanted?.caps, approved?.caps)],
          [t("Permissions"), list(permissionsOf(wanted), permissionsOf(approved))],
        ]}
      />
    </FormSheet>
  );
}

function Names({ names, known }: { names: string[]; known: string[] }) {
  return (
    <ul class="names">
      {names.map((name) => (
        <li key={name}>
          <code>{marked(name)}</code> {!known.includes(name) && <Badge tone="warn">{t("New")}</Badge>}
        </li>
      ))}
    </ul>
  );
}
