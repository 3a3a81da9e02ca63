import type { Approval } from "./approval.js";

/** The action must not be done. Every error of a call to approvald is one of these. */
export class ApprovaldError extends Error {
  /** A stable word for programs. */
  readonly reason: string;
  /** What a person can do about it, if anything. */
  readonly nextStep: string;

  constructor(message: string, reason = "", nextStep = "") {
    super(message);
    this.name = new.target.name;
    this.reason = reason;
    this.nextStep = nextStep;
  }
}

/** The address or the token is missing or unusable. */
export class ConfigError extends ApprovaldError {}

const refusals: Record<string, string> = {
  timeout: "expired: nobody answered in time",
  "no-route": "denied: no reviewer could be reached",
  "malformed-verdict": "denied: the reviewer's answer could not be understood",
  "run-aborted": "cancelled: the request was withdrawn",
  "gateway-restart": "cancelled: approvald restarted",
};

/** The request was denied, expired or was cancelled. Its message suits a person or a model, and has the note. */
export class Refused extends ApprovaldError {
  readonly approval: Approval;
  readonly status: Approval["status"];
  readonly note: string;
  readonly by: string;

  constructor(approval: Approval, nextStep = "") {
    const { status, reason, note, by } = approval;
    const who = reason === "rule" ? `rule ${approval.rule}` : by;
    const text = refusals[reason] ?? (who ? `${status} by ${who}` : status);
    super(note ? `${text}: ${note}` : text, reason, nextStep);
    this.approval = approval;
    this.status = status;
    this.note = note;
    this.by = by;
  }
}

/** The call was turned down, with a reason such as unauthenticated, already-consumed or binding-mismatch. */
export class APIError extends ApprovaldError {}

/** approvald gave no clear reply. */
export class Unreachable extends APIError {}

/** The request was allowed, but spending the allow got no clear reply. A rival may have used it. */
export class Unconfirmed extends APIError {}

/** The message is not a fresh webhook that was signed with this secret. */
export class WebhookError extends Error {
  override name = "WebhookError";
}
