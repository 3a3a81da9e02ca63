import { t } from "../i18n";
import { dismiss, type Entry } from "../state/approvals";
import { useDraft } from "../state/drafts";
import { Icon } from "../ui/Icon";
import { RowButton } from "../ui/RowButton";
import { marked } from "./Code";
import { describeEnding } from "./words";

/** Says that a request ended another way while this reviewer was answering it, and keeps what they had written. */
export function Overtaken({ entry: { id, approval, overtaken }, alone }: { entry: Entry; alone?: boolean }) {
  const [{ note, answer }] = useDraft(id);
  const written = [answer?.text, note].filter(Boolean).join("\n");
  const late =
    overtaken?.decision === "DECISION_DENY" ? t("Your denial came too late.") : t("Your answer came too late.");
  return (
    <div class="overtaken" data-state="overtaken">
      <p class="notice warn" role="alert">
        <Icon name="alert" />
        <span>
          <strong>{overtaken?.decision ? late : t("This ended before you answered.")}</strong>{" "}
          {marked(describeEnding(approval))}
        </span>
      </p>
      {written && (
        <figure class="quote">
          <figcaption>{t("What you wrote, which the requester did not get")}</figcaption>
          <blockquote class="lines" dir="auto">
            {written}
          </blockquote>
        </figure>
      )}
      {!alone && <RowButton onClick={() => dismiss(id)}>{t("Dismiss")}</RowButton>}
    </div>
  );
}
