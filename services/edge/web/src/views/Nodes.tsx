import { marked } from "../approval/Code";
import { Facts } from "../approval/Request";
import { call } from "../gateway/api";
import type { NodeJson, SurfaceJson } from "../gen/approvald/v1/node_pb";
import { announce } from "../state/announce";
import { Icon } from "../ui/Icon";
import { Badge, Mark, plural } from "../ui/parts";
import { RowButton } from "../ui/RowButton";
import { FormSheet } from "../ui/Sheet";
import { fingerprint, Presence, RejectButton, RenameSheet, type Sheets } from "./deviceParts";

const STATES = {
  NODE_STATE_UNSPECIFIED: undefined,
  NODE_STATE_APPROVED: undefined,
  NODE_STATE_PENDING_APPROVAL: <Badge tone="warn">Waits for approval</Badge>,
  NODE_STATE_PENDING_REAPPROVAL: <Badge tone="warn">Wants to offer more</Badge>,
  NODE_STATE_UNAPPROVED: <Badge>Not approved</Badge>,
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
      title="Remove this node?"
      action="Remove"
      danger
      onSubmit={() => call("NodeService/RemoveNode", { nodeId })}
      onClose={sheets.close}
    >
      <p>
        <strong>{marked(name)}</strong> is disconnected at once, and its queued work is dropped.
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
              Offers {plural(commands.length, "command")}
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
              Review…
            </RowButton>
          </>
        ) : (
          <RowButton onClick={() => sheets.open(rename)}>Rename</RowButton>
        )}
        <RowButton class="deny" onClick={() => sheets.open(remove)}>
          Remove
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
    announce("Node approved", "good");
  };
  const list = (names: string[] = [], known: string[] = []) =>
    names.length > 0 && <Names names={names} known={approved ? known : names} />;
  return (
    <FormSheet title="Let this node offer these?" action="Approve" onSubmit={approve} onClose={onClose}>
      {wanted?.commands?.includes("system.run") && (
        <p class="notice warn">
          <Icon name="alert" />
          <span>With system.run, commands can be run on that machine.</span>
        </p>
      )}
      <Facts
        rows={[
          ["Node", marked(node.name)],
          ["Fingerprint", <code>{fingerprint(node.id)}</code>],
          ["Address", pending?.remoteIp || "This machine"],
          ["Commands", list(wanted?.commands, approved?.commands) || "None"],
          ["Capabilities", list(wanted?.caps, approved?.caps)],
          ["Permissions", list(permissionsOf(wanted), permissionsOf(approved))],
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
          <code>{marked(name)}</code> {!known.includes(name) && <Badge tone="warn">New</Badge>}
        </li>
      ))}
    </ul>
  );
}
