/** A request and, once it is settled, its answer. */
export interface Approval {
  id: string;
  status: "pending" | "allowed" | "denied" | "expired" | "cancelled";
  /** The link for a reviewer. It is only a path unless the operator has set a public URL. */
  url: string;
  created: Date;
  expires: Date;
  /** Why it was settled, such as user, grant, rule, timeout or no-route. */
  reason: string;
  by: string;
  note: string;
  rule: string;
  /** The choices that the reviewer picked for a question. */
  choices: string[];
  /** The reviewer's own answer to a question. */
  text: string;
  spent: boolean;
  /** The whole record, as REST gives it. */
  raw: RawApproval;
}

export interface RawApproval {
  id: string;
  status: string;
  createTime: string;
  expireTime: string;
  url?: string;
  urlPath?: string;
  outcome?: {
    reason?: string;
    note?: string;
    rule?: string;
    consumeTime?: string;
    resolver?: { name?: string };
    answer?: { choices?: string[]; text?: string };
  };
  [field: string]: unknown;
}

/** Turns an enum's name, such as REASON_NO_ROUTE, into its word, no-route. */
export function word(name: string, prefix: string): string {
  return name.slice(prefix.length).toLowerCase().replaceAll("_", "-");
}

export function approvalOf(raw: RawApproval): Approval {
  const { outcome } = raw;
  return {
    id: raw.id,
    status: word(raw.status, "STATUS_") as Approval["status"],
    url: raw.url || raw.urlPath || "",
    created: new Date(raw.createTime),
    expires: new Date(raw.expireTime),
    reason: word(outcome?.reason ?? "", "REASON_"),
    by: outcome?.resolver?.name ?? "",
    note: outcome?.note ?? "",
    rule: outcome?.rule ?? "",
    choices: outcome?.answer?.choices ?? [],
    text: outcome?.answer?.text ?? "",
    spent: Boolean(outcome?.consumeTime),
    raw,
  };
}
