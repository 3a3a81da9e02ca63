import { useState } from "preact/hooks";
import { marked } from "../approval/Code";
import { call } from "../gateway/api";
import { addPasskey } from "../gateway/passkeys";
import type { PasskeyJson } from "../gen/approvald/v1/passkey_pb";
import { t, tx } from "../i18n";
import { announce } from "../state/announce";
import { useLive } from "../state/live";
import { Badge, Group, Mark, Problem, RelativeTime } from "../ui/parts";
import { RowButton } from "../ui/RowButton";
import { FormSheet } from "../ui/Sheet";

/** The signed-in person's own passkeys. */
export function Passkeys({ person }: { person?: string }) {
  const { data, error, reload } = useLive("own passkeys", ["passkey"], () => call("PasskeyService/ListPasskeys", {}));
  const [adding, setAdding] = useState(false);
  const [removing, setRemoving] = useState<PasskeyJson>();
  if (!data) return <Problem>{error}</Problem>;
  const { passkeys = [], origin } = data;
  const worksHere = origin === location.origin;
  const isUsable = ({ relyingParty }: PasskeyJson) => !!origin && relyingParty === new URL(origin).hostname;
  const canVouch = passkeys.some(isUsable);

  const add = async ({ name = "", code = "" }: Record<string, string>) => {
    await addPasskey(name, code.trim());
    announce(t("Passkey added"), "good");
    await reload();
  };
  const remove = () => call("PasskeyService/RemovePasskey", { id: removing?.id }).then(reload);

  let detail = t("Some requests can be allowed only with a passkey. It is yours, in any browser.");
  if (!origin) detail = t("Passkeys cannot work at this address. An admin can run approvalctl doctor.");
  else if (!worksHere) detail = t("Passkeys work only at {origin}. Sign in there.", { origin });

  const rows = passkeys.map((passkey) => (
    <li key={passkey.id} class="row" data-id={passkey.id}>
      <Mark icon="lock" />
      <div class="row-text">
        <span class="row-title">
          <bdi>{marked(passkey.name)}</bdi>{" "}
          {!isUsable(passkey) && <Badge tone="warn">{t("Only for {host}", { host: passkey.relyingParty })}</Badge>}
        </span>
        <span class="row-detail">
          {passkey.lastUseTime
            ? tx("Passkey, last used {time}", { time: <RelativeTime of={passkey.lastUseTime} /> })
            : tx("Passkey, added {time}", { time: <RelativeTime of={passkey.createTime} /> })}
        </span>
      </div>
      <RowButton class="deny" onClick={() => setRemoving(passkey)}>
        {t("Remove")}
      </RowButton>
    </li>
  ));
  rows.push(
    <li key="add" class="row wrap">
      <div class="row-text">
        <span class="row-detail">{detail}</span>
      </div>
      <div class="row-actions">
        {worksHere && <RowButton onClick={() => setAdding(true)}>{t("Add a passkey")}</RowButton>}
      </div>
    </li>,
  );
  return (
    <>
      <Group title={t("Your passkeys")} rows={rows} />
      {adding && (
        <FormSheet title={t("Add a passkey")} action={t("Add passkey")} onSubmit={add} onClose={() => setAdding(false)}>
          <label class="field">
            {t("Passkey code")}
            <input name="code" required={!canVouch} autocomplete="off" autocapitalize="characters" spellcheck={false} />
          </label>
          <p class="hint">
            {tx("An admin gets it from {command}.", { command: <code>{`approvalctl passkeys code ${person}`}</code> })}{" "}
            {canVouch && t("Or leave it empty, and confirm with a passkey that you have.")}
          </p>
          <label class="field">
            {t("What to call it")}
            <input name="name" maxLength={64} placeholder={t("Such as work laptop")} autocomplete="off" />
          </label>
        </FormSheet>
      )}
      {removing && (
        <FormSheet
          title={t("Remove this passkey?")}
          action={t("Remove")}
          danger
          onSubmit={remove}
          onClose={() => setRemoving(undefined)}
        >
          <p>
            {t(
              "Its votes on waiting requests end with it. If it is your last, you will need a new code from an admin.",
            )}
          </p>
        </FormSheet>
      )}
    </>
  );
}
