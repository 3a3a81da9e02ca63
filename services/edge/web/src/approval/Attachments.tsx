// The files that belong to a request.

import { useMemo, useState } from "preact/hooks";
import { call } from "../gateway/api";
import type { ApprovalJson, AttachmentPresentationJson } from "../gen/approvald/v1/approval_pb";
import { t, tn, tx } from "../i18n";
import { useTask } from "../ui/hooks";
import { Busy, Problem } from "../ui/parts";
import { Code, marked, textLines } from "./Code";

const FOLDED_LINES = 40;
const FOLDED_CHARACTERS = 4000;
/** Beyond this, an element for each line would stall a phone. */
const MOST_LINES = 5000;

const startOf = (text = "") => text.slice(0, FOLDED_CHARACTERS).split("\n", FOLDED_LINES).join("\n");
const isLong = ({ preview = "", truncated }: AttachmentPresentationJson) =>
  truncated || startOf(preview).trimEnd() !== preview.trimEnd();

async function readWhole(id: string | undefined, index: number): Promise<string> {
  let text = "";
  let offset: number | undefined;
  do {
    const piece = await call("ApprovalService/ReadAttachment", { id, index, offset });
    text += piece.text ?? "";
    offset = piece.nextOffset;
  } while (offset);
  return text;
}

/** Holds the whole texts, once they have been asked for. Until then `folded` says whether any is out of sight. */
export function useAttachments({ id, presentation }: ApprovalJson) {
  const files = presentation?.attachments ?? [];
  const [texts, setTexts] = useState<(string | undefined)[]>();
  const { run, busy, error } = useTask();
  const read = () => Promise.all(files.map((file, i) => (file.truncated ? readWhole(id, i) : file.preview)));
  return {
    files,
    texts,
    busy,
    error,
    folded: !texts && files.some(isLong),
    unfold: () => run(() => read().then(setTexts)),
  };
}

export type Attached = ReturnType<typeof useAttachments>;

export function Attachments({ attached: { files, texts, busy, error, unfold } }: { attached: Attached }) {
  return (
    <>
      {files.map((file, i) => (
        <div class="attachment">
          <p>
            <span class="muted">{file.script ? t("Script") : t("Attachment")}</span> <bdi>{marked(file.name)}</bdi>{" "}
            <span class="muted whole">{tn(Number(file.size ?? 0), "{n} byte", "{n} bytes")}</span>
          </p>
          {file.text ? (
            <Text text={texts?.[i] ?? startOf(file.preview)} />
          ) : (
            <p class="muted">
              {tx("Its content is not shown. SHA-256 {digest}", { digest: <code>{file.sha256}</code> })}
            </p>
          )}
          {!texts && isLong(file) && (
            <Busy class="quiet" busy={busy} onClick={unfold}>
              {t("This is only its start. Show all")}
            </Busy>
          )}
        </div>
      ))}
      <Problem>{error}</Problem>
    </>
  );
}

function Text({ text }: { text: string }) {
  return useMemo(
    () => (
      <Code
        lines={text.split("\n", MOST_LINES).length < MOST_LINES ? textLines(text) : [{ parts: marked(text, true) }]}
      />
    ),
    [text],
  );
}
