import { computed } from "@preact/signals";
import { session } from "../gateway/session";
import type { WhoAmIResponseJson } from "../gen/approvald/v1/device_pb";

export const me = computed<WhoAmIResponseJson>(() => (session.value.phase === "signed-in" ? session.value.me : {}));

/** False for an auditor, who has no inbox. */
export const reviews = ({ scopes }: WhoAmIResponseJson) => !!scopes?.includes("operator.approvals");

/** True for admins and auditors. */
export const audits = ({ admin, auditor }: WhoAmIResponseJson) => !!(admin || auditor);
