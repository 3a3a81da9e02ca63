import { useState } from "preact/hooks";
import { marked } from "../approval/Code";
import { call } from "../gateway/api";
import type { CreateInviteResponseJson, InviteJson } from "../gen/approvald/v1/admin_pb";
import { basePath } from "../router";
import { useQuery, useTask } from "../ui/hooks";
import { Badge, Copyable, Group, Mark, Problem, RelativeTime } from "../ui/parts";
import { RowButton } from "../ui/RowButton";
import { FormSheet, Sheet } from "../ui/Sheet";

export function ReviewerField({ label, required }: { label: string; required?: boolean }) {
  const known = useQuery(() => call("AdminService/ListReviewers", {}));
  return (
    <label class="field">
      {label}
      <input
        name="reviewer"
        list="reviewers"
        required={required}
        autofocus={required}
        maxLength={64}
        placeholder="A reviewer’s name, such as ana"
        autocomplete="off"
        autocapitalize="off"
      />
      <datalist id="reviewers">
        {known.data?.reviewers?.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </label>
  );
}

export function InviteSheet({ onClose }: { onClose(): void }) {
  const [made, setMade] = useState<CreateInviteResponseJson>();
  const create = async ({ reviewer, admin, lifetime }: Record<string, string>) =>
    setMade(await call("AdminService/CreateInvite", { reviewer: reviewer?.trim(), admin: !!admin, lifetime }));

  if (made) {
    return (
      <Sheet title={`Invite code for ${made.invite?.reviewer}`} onClose={onClose}>
        <div class="sheet-body">
          <Copyable text={made.code ?? ""} large />
          <p>
            They type it at <code>{`${location.origin}${basePath}/`}</code> or send it to the chat bot. It works once,
            expires <RelativeTime of={made.invite?.expireTime} />, and is not shown again.
          </p>
        </div>
        <div class="sheet-footer">
          <button type="button" class="button primary" onClick={onClose}>
            Done
          </button>
        </div>
      </Sheet>
    );
  }
  return (
    <FormSheet title="Invite someone" action="Create code" onSubmit={create} onClose={onClose} stayOpen>
      <ReviewerField label="Name" required />
      <label class="field">
        The code expires after
        <select name="lifetime">
          <option value="900s">15 minutes</option>
          <option value="86400s">1 day</option>
          <option value="604800s">7 days</option>
        </select>
      </label>
      <label class="check">
        <input type="checkbox" name="admin" />
        As an admin, who sees every request and manages devices
      </label>
    </FormSheet>
  );
}

export function Invitations({ invites, onChange }: { invites: InviteJson[]; onChange(): void }) {
  const task = useTask();
  const open = invites.filter((invite) => !invite.redeemedBy);
  const revoke = (id?: string) => task.run(() => call("AdminService/RevokeInvite", { id }).then(onChange));
  return (
    <>
      <Group
        title="Open invitations"
        rows={open.map((invite) => (
          <li key={invite.id} class="row" data-id={invite.id}>
            <Mark icon="person" />
            <div class="row-text">
              <span class="row-title">
                <bdi>{marked(invite.reviewer)}</bdi> {invite.admin && <Badge>Admin</Badge>}
              </span>
              <span class="row-detail">
                Expires <RelativeTime of={invite.expireTime} />
              </span>
            </div>
            <RowButton class="deny" onClick={() => revoke(invite.id)}>
              Withdraw
            </RowButton>
          </li>
        ))}
      />
      <Problem>{task.error}</Problem>
    </>
  );
}
