import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { marked } from "../approval/Code";
import { call, reasonOf } from "../gateway/api";
import type { HoldingJson, HoldingKindJson, RemovalJson } from "../gen/approvald/v1/admin_pb";
import type { WhoAmIResponseJson } from "../gen/approvald/v1/device_pb";
import type { CreatePasskeyCodeResponseJson } from "../gen/approvald/v1/passkey_pb";
import { t, tx } from "../i18n";
import { announce } from "../state/announce";
import { useLive } from "../state/live";
import { Icon } from "../ui/Icon";
import { Copyable, Empty, Link, Loading, PageHeader, Problem, RelativeTime } from "../ui/parts";
import { RowButton } from "../ui/RowButton";
import { FormSheet, Sheet } from "../ui/Sheet";
import { countsOf, Holdings, PEOPLE_TOPICS } from "./Holdings";

const TOPICS = [...PEOPLE_TOPICS, "grant", "approval"];

const REVOKERS: Partial<Record<HoldingKindJson, (id?: string) => Promise<unknown>>> = {
  HOLDING_KIND_DEVICE: (deviceId) => call("DeviceService/RemoveDevice", { deviceId }),
  HOLDING_KIND_TOKEN: (token) => call("AdminService/RevokeToken", { token }),
  HOLDING_KIND_PASSKEY: (id) => call("PasskeyService/RemovePasskey", { id }),
  HOLDING_KIND_INVITE: (id) => call("AdminService/RevokeInvite", { id }),
};

const findPerson = (name: string) =>
  call("AdminService/GetReviewer", { name }).catch((error) => {
    if (!["ERROR_REASON_NOT_FOUND", "ERROR_REASON_INVALID_REQUEST"].includes(reasonOf(error) ?? "")) throw error;
    return { reviewer: undefined };
  });

interface SheetProps {
  name: string;
  onClose(): void;
}

export function Person({ name: asked, me }: { name: string; me: WhoAmIResponseJson }) {
  const { data, error, reload } = useLive(`person ${asked}`, TOPICS, () => findPerson(asked));
  const [sheet, setSheet] = useState<ComponentChildren>();
  const person = data?.reviewer;
  const name = person?.name ?? asked;
  const onClose = () => {
    setSheet(undefined);
    void reload();
  };
  const revokeButton = (held: HoldingJson) =>
    held.kind &&
    REVOKERS[held.kind] &&
    held.createTime && (
      <RowButton class="deny" onClick={() => setSheet(<RevokeSheet held={held} onClose={onClose} />)}>
        {t("Revoke")}
      </RowButton>
    );
  const button = (label: string, opens: ComponentChildren, tone = "") => (
    <button type="button" class={`button small ${tone}`} onClick={() => setSheet(opens)}>
      {label}
    </button>
  );
  return (
    <>
      <PageHeader title={<bdi>{marked(name)}</bdi>}>
        <Link to="/people" class="button small quiet">
          <Icon name="back" />
          {t("People")}
        </Link>
      </PageHeader>
      <Problem>{error}</Problem>
      {!data && !error && <Loading />}
      {data && !person && <Empty icon="person" title={t("Nobody has this name")} state="not-found" />}
      {person?.removal && <Removed removal={person.removal} />}
      {person && (
        <div class="person-actions">
          <Link to="/history" query={{ reviewer: name }} class="button small">
            {t("Their answers")}
          </Link>
          {person.removal ? (
            button(t("Reinstate…"), <ReinstateSheet name={name} onClose={onClose} />)
          ) : (
            <>
              {button(t("Passkey code…"), <PasskeyCodeSheet name={name} onClose={onClose} />)}
              {button(t("Remove…"), <RemoveSheet name={name} own={me.reviewer === name} onClose={onClose} />, "deny")}
            </>
          )}
        </div>
      )}
      {person && <Holdings groups={person.groups} holdings={person.holdings} action={revokeButton} />}
      {sheet}
    </>
  );
}

function Removed({ removal }: { removal: RemovalJson }) {
  return (
    <p class="notice warn" role="status" data-state="removed">
      <Icon name="info" />
      <span>
        {tx("Removed {time} by {name}", { time: <RelativeTime of={removal.time} />, name: marked(removal.by) })}
        {removal.stillConfigured && ` · ${t("The configuration file still names them, to no effect.")}`}
      </span>
    </p>
  );
}

function RemoveSheet({ name, own, onClose }: SheetProps & { own: boolean }) {
  const preview = useLive(`removal ${name}`, TOPICS, () => call("AdminService/RemoveReviewer", { name, dryRun: true }));
  const title = t("Remove {name}?", { name });
  if (!preview.data) {
    return (
      <Sheet title={title} onClose={onClose}>
        <div class="sheet-body">{preview.error ? <Problem>{preview.error}</Problem> : <Loading />}</div>
      </Sheet>
    );
  }
  const remove = async () => {
    await call("AdminService/RemoveReviewer", { name });
    announce(t("Removed {name}", { name }), "good");
  };
  return (
    <FormSheet title={title} action={t("Remove person")} danger onSubmit={remove} onClose={onClose}>
      <p>
        {t(
          "All of this ends at once. Neither signing in nor the configuration file lets them back in until an admin reinstates them.",
        )}{" "}
        {own && <strong>{t("This is you: you will be signed out.")}</strong>}
      </p>
      <p class="dotted">
        {countsOf(preview.data.ended ?? []).map((text) => (
          <strong key={text}>{text}</strong>
        ))}
      </p>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll a long list. */}
      <div tabIndex={0}>
        <Holdings groups={preview.data.groups} holdings={preview.data.ended} />
      </div>
    </FormSheet>
  );
}

function ReinstateSheet({ name, onClose }: SheetProps) {
  const reinstate = () => call("AdminService/ReinstateReviewer", { name });
  return (
    <FormSheet
      title={t("Reinstate {name}?", { name })}
      action={t("Reinstate person")}
      onSubmit={reinstate}
      onClose={onClose}
    >
      <p>
        {t(
          "They can sign in again, and what the configuration file lists for them counts again. All else stays ended.",
        )}
      </p>
    </FormSheet>
  );
}

function RevokeSheet({ held, onClose }: { held: HoldingJson; onClose(): void }) {
  const revoke = async () => held.kind && REVOKERS[held.kind]?.(held.id);
  return (
    <FormSheet title={t("Revoke this?")} action={t("Revoke")} danger onSubmit={revoke} onClose={onClose}>
      <Holdings holdings={[held]} />
      <p>{t("It stops working at once, and what rests on it ends too.")}</p>
    </FormSheet>
  );
}

function PasskeyCodeSheet({ name, onClose }: SheetProps) {
  const [made, setMade] = useState<CreatePasskeyCodeResponseJson>();
  const title = t("Passkey code for {name}", { name });
  if (!made) {
    const create = async () => setMade(await call("PasskeyService/CreatePasskeyCode", { person: name }));
    return (
      <FormSheet title={title} action={t("Create code")} onSubmit={create} onClose={onClose} stayOpen>
        <p>{t("With the code they can add one passkey. Give it to them only once you are sure who is asking.")}</p>
      </FormSheet>
    );
  }
  return (
    <Sheet title={title} onClose={onClose}>
      <div class="sheet-body">
        <Copyable text={made.code ?? ""} large />
        <p>
          {tx("They type it under Settings. It works once, expires {time}, and is not shown again.", {
            time: <RelativeTime of={made.expireTime} />,
          })}
        </p>
      </div>
    </Sheet>
  );
}
