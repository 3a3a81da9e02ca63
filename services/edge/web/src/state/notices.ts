// Notices need no answer and are not kept by approvald, so a tab has only those that came while it was open.

import { signal } from "@preact/signals";
import type { NoticeJson } from "../gen/approvald/v1/approval_pb";
import { t } from "../i18n";
import { announce } from "./announce";

const KEPT = 10;

export const notices = signal<NoticeJson[]>([]);

export function addNotice(notice: NoticeJson): void {
  notices.value = [notice, ...notices.peek()].slice(0, KEPT);
  const start = [...(notice.text ?? "")];
  announce(
    t("Notice from {name}: {text}", {
      name: notice.requesterName,
      text: start.slice(0, 120).join("") + (start.length > 120 ? " …" : ""),
    }),
    "plain",
  );
}
