import { useState } from "preact/hooks";
import { marked } from "../approval/Code";
import { call } from "../gateway/api";
import type { CreateInviteResponseJson, InviteJson } from "../gen/approvald/v1/admin_pb";
import { t, tx } from "../i18n";
import { basePath } from "../router";
import { msUntil } from "../state/clock";
import { useQuery, useTask } from "../ui/hooks";
import { Badge, Copyable, Group, Mark, Problem, RelativeTime } from "../ui/parts";
import { RowButton } from "../ui/RowButton";
import { FormSheet, Sheet } from "../ui/Sheet";

/** A name has no spaces or capitals, so "Ana Lopez" becomes "ana-lopez" as it is typed. */
function joinWords(event: Event): void {
  const field = event.currentTarget as HTMLInputElement;
  const joined = field.value
    .trimStart()
    .replace(/\s+(?=\S)/g, "-")
    .toLowerCase();
  if ((event as InputEvent).isComposing || joined === field.value) return;
  const caret = field.selectionStart;
  field.value = joined;
  field.setSelectionRange(caret, caret);
}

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
        maxLength={254}
        placeholder={t("A reviewer’s name, such as ana")}
        autocomplete="off"
        autocapitalize="off"
        onInput={joinWords}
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
  const create = async ({ reviewer, role, lifetime }: Record<string, string>) =>
    setMade(
      await call("AdminService/CreateInvite", {
        reviewer: reviewer?.trim(),
        admin: role === "admin",
        auditor: role === "auditor",
        lifetime,
      }),
    );

  if (made) {
    return (
      <Sheet title={t("Invite code for {name}", { name: made.invite?.reviewer })} onClose={onClose}>
        <div class="sheet-body">
          <Copyable text={made.code ?? ""} large />
          {made.reinstated && <p>{t("They had been removed, and are now reinstated.")}</p>}
          <p>
            {tx(
              "They type it at {address} or send it to the chat bot. It works once, expires {time}, and is not shown again.",
              {
                address: <code>{`${location.origin}${basePath}/`}</code>,
                time: <RelativeTime of={made.invite?.expireTime} />,
              },
            )}
          </p>
        </div>
        <div class="sheet-footer">
          <button type="button" class="button primary" onClick={onClose}>
            {t("Done")}
          </button>
        </div>
      </Sheet>
    );
  }
  return (
    <FormSheet title={t("Invite someone")} action={t("Create code")} onSubmit={create} onClose={onClose} stayOpen>
      <ReviewerField label={t("Name")} required />
      <label class="field">
        {t("The code expires after")}
        <select name="lifetime">
          <option value="900s">{t("15 minutes")}</option>
          <option value="86400s">{t("1 day")}</option>
          <option value="604800s">{t("7 days")}</option>
        </select>
      </label>
      <label class="field">
        {t("Invite as")}
        <select name="role">
          <option value="reviewer">{t("Reviewer: answers what is routed to them")}</option>
          <option value="auditor">{t("Auditor: reads everything, answers nothing")}</option>
          <option value="admin">{t("Admin: sees every request, manages people")}</option>
        </select>
      </label>
    </FormSheet>
  );
}

export function Invitations({ invites, onChange }: { invites: InviteJson[]; onChange(): void }) {
  const task = useTask();
  const open = invites.filter((invite) => !invite.redeemedBy && msUntil(invite.expireTime) > 0);
  const revoke = (id?: string) => task.run(() => call("AdminService/RevokeInvite", { id }).then(onChange));
  return (
    <>
      <Group
        title={t("Open invitations")}
        rows={open.map((invite) => (
          <li key={invite.id} class="row" data-id={invite.id}>
            <Mark icon="person" />
            <div class="row-text">
              <span class="row-title">
                <bdi>{marked(invite.reviewer)}</bdi> {invite.admin && <Badge>{t("Admin")}</Badge>}
                {invite.auditor && <Badge>{t("Auditor")}</Badge>}
              </span>
              <span class="row-detail">{tx("Expires {time}", { time: <RelativeTime of={invite.expireTime} /> })}</span>
            </div>
            <RowButton class="deny" onClick={() => revoke(invite.id)}>
              {t("Withdraw")}
            </RowButton>
          </li>
        ))}
      />
      <Problem>{task.error}</Problem>
    </>
  );
}
