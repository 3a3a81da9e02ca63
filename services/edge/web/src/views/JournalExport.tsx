// An export comes over the signed-in socket and is saved from memory, so no address carries a credential.

import { useEffect, useState } from "preact/hooks";
import { call, readStream } from "../gateway/api";
import { t, tx } from "../i18n";
import { announce } from "../state/announce";
import { startOf } from "../ui/filters";
import { useTask } from "../ui/hooks";
import { Busy, Problem, Segmented } from "../ui/parts";
import { FormSheet } from "../ui/Sheet";

const URL_LIFETIME_MS = 60_000;

function save(name: string, parts: BlobPart[]): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), URL_LIFETIME_MS);
  announce(t("Downloading {name}", { name }));
}

export function ExportSheet({ from, onClose }: { from?: string; onClose(): void }) {
  const [format, setFormat] = useState<"jsonl" | "csv">("jsonl");
  const [closing] = useState(() => new AbortController());
  useEffect(() => () => closing.abort(), []);
  const key = useTask();
  const saveKey = async () => save("approvald.pub", [(await call("AuditService/GetJournalKey", {})).publicKey ?? ""]);
  // Nothing is saved until the stream has ended well, since a CSV file that was cut short would look whole.
  const submit = async (fields: Record<string, string>) => {
    const parts: Blob[] = [];
    const request = { since: startOf(fields.from), csv: format === "csv" };
    const add = ({ lines = "" }) => parts.push(new Blob([lines]));
    await readStream("AuditService/ExportJournal", request, add, closing.signal);
    save(`journal.${format}`, parts);
  };
  return (
    <FormSheet title={t("Export the journal")} action={t("Download")} onSubmit={submit} onClose={onClose}>
      <Segmented<typeof format>
        label={t("Format")}
        value={format}
        options={[
          ["jsonl", t("Signed JSON lines")],
          ["csv", "CSV"],
        ]}
        onChange={setFormat}
      />
      <label class="field">
        {t("First day")}
        <input type="date" name="from" defaultValue={from} />
        <span class="hint">{t("It holds every entry from that day on, whatever the filters. No day means all.")}</span>
      </label>
      <p class="hint">
        {tx("CSV has no signature. Check JSON lines with {command}", {
          command: <code>{"approvalctl audit verify journal.jsonl --key approvald.pub"}</code>,
        })}
      </p>
      <Busy busy={key.busy} onClick={() => key.run(saveKey)}>
        {t("Save the public key")}
      </Busy>
      <Problem>{key.error}</Problem>
    </FormSheet>
  );
}
