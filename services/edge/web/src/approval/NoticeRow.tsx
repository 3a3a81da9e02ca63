import type { NoticeJson } from "../gen/approvald/v1/approval_pb";
import { tx } from "../i18n";
import { Mark, RelativeTime } from "../ui/parts";
import { marked } from "./Code";
import { originOf } from "./words";

export function NoticeRow({ notice: { text, requesterName, context, createTime } }: { notice: NoticeJson }) {
  const origin = originOf(context);
  return (
    <li class="row told">
      <Mark icon="bell" />
      <span class="row-text">
        <span class="row-head">
          <bdi class="row-title clip">{marked(requesterName)}</bdi>
          <RelativeTime of={createTime} />
        </span>
        <span class="lines">{marked(text)}</span>
        {origin && <span class="row-detail">{tx("Says it is {origin}", { origin: marked(origin) })}</span>}
        {context?.task && (
          <span class="row-detail">{tx("Says its task is {task}", { task: marked(context.task) })}</span>
        )}
      </span>
    </li>
  );
}
