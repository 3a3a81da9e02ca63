// What devices and nodes have in common.

import type { ComponentChildren } from "preact";
import { explain } from "../gateway/api";
import { t, tx } from "../i18n";
import { announce } from "../state/announce";
import { RelativeTime } from "../ui/parts";
import { RowButton } from "../ui/RowButton";
import { FormSheet } from "../ui/Sheet";

/** A view keeps its one open sheet itself, so that a row that changes or leaves does not take the sheet along. */
export interface Sheets {
  open(sheet: ComponentChildren): void;
  close(): void;
}

/** Enough of a device id to compare by eye, and too much to forge while a request waits. */
export const fingerprint = (deviceId = "") =>
  deviceId
    .slice(0, 16)
    .toUpperCase()
    .replace(/(.{4})(?=.)/g, "$1 ");

export function Presence({ of }: { of: { connected?: boolean; lastSeenTime?: string } }) {
  if (of.connected || !of.lastSeenTime) return <span>{of.connected ? t("Online") : t("Not seen yet")}</span>;
  return <span>{tx("Seen {time}", { time: <RelativeTime of={of.lastSeenTime} /> })}</span>;
}

export function RejectButton({ reject }: { reject(): Promise<unknown> }) {
  const run = () => reject().catch((error) => announce(explain(error), "bad"));
  return <RowButton onClick={run}>{t("Reject")}</RowButton>;
}

interface RenameProps {
  name: string;
  rename(name?: string, reviewer?: string): Promise<unknown>;
  onClose(): void;
  children?: ComponentChildren;
}

export function RenameSheet(props: RenameProps) {
  return (
    <FormSheet
      title={t("Rename")}
      action={t("Rename")}
      onSubmit={({ label, reviewer }) => props.rename(label, reviewer)}
      onClose={props.onClose}
    >
      <label class="field">
        {t("Name")}
        <input name="label" required maxLength={64} defaultValue={props.name} autofocus />
      </label>
      {props.children}
    </FormSheet>
  );
}
