import type { ErrorReasonJson } from "../gen/approvald/v1/errors_pb";
import { language, lookUp, t } from "../i18n";
import { GatewayError } from "./socket";

const REASONS: Partial<Record<ErrorReasonJson, string>> = {
  ERROR_REASON_INVALID_REQUEST: t("approvald cannot use that input."),
  ERROR_REASON_TOO_LARGE: t("That is too large."),
  ERROR_REASON_LIMIT_REACHED: t("Too many, or too fast. Wait a little and try again."),
  ERROR_REASON_FORBIDDEN: t("You may not do this."),
  ERROR_REASON_NOT_FOUND: t("It no longer exists, or you may not see it."),
  ERROR_REASON_ALREADY_EXISTS: t("That name is already in use."),
  ERROR_REASON_NOT_OFFERED: t("This request does not offer that."),
  ERROR_REASON_SHUTTING_DOWN: t("approvald is stopping. Try again in a moment."),
  ERROR_REASON_STORAGE: t("approvald cannot write its ledger, so nothing was changed."),
  ERROR_REASON_STEP_UP_REQUIRED: t("This takes a passkey. Add one under Settings, with a code from an admin."),
  ERROR_REASON_PASSKEY_REFUSED: t("The passkey was not accepted. Try again."),
  ERROR_REASON_CONFLICT: t("That does not fit the present state."),
};

export const reasonOf = (error: unknown) => (error instanceof GatewayError ? error.details.reason : undefined);

const sentence = (text: string) =>
  text.replace(/^(?!approvald|approvalctl)./, (first) => first.toUpperCase()).replace(/(?<![.。])$/, ".");

/** The cause and the next step, as sentences. A refusal with no translation is led by what kind of refusal it is. */
export function explain(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  const nextStep = error instanceof GatewayError ? error.details.nextStep : undefined;
  const sentences = [message, nextStep ?? ""].filter(Boolean).map((text) => lookUp(text) ?? sentence(text));
  const reason = reasonOf(error);
  if (reason && language !== "en" && !lookUp(message))
    sentences.unshift(REASONS[reason] ?? t("approvald could not do this."));
  return sentences.join(" ");
}
