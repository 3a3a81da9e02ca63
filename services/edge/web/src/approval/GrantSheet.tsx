import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { call } from "../gateway/api";
import type { ApprovalJson, GrantOfferJson } from "../gen/approvald/v1/approval_pb";
import type { GrantTermsJson } from "../gen/approvald/v1/grant_pb";
import { lookUp, t } from "../i18n";
import { useQuery } from "../ui/hooks";
import { Busy, Problem, Segmented } from "../ui/parts";
import { Sheet } from "../ui/Sheet";
import { useSteady } from "../ui/steady";
import { marked } from "./Code";
import { summaryOf } from "./grantWords";

const LIFETIMES: [string, string][] = [
  ["900s", t("15 min")],
  ["3600s", t("1 hour")],
  ["86400s", t("1 day")],
  ["604800s", t("1 week")],
  ["", t("No end")],
];

interface Props {
  approval: ApprovalJson;
  frozen: boolean;
  onConfirm(terms?: GrantTermsJson): void;
  onClose(): void;
}

const NO_GRANT = t(
  "This requester keeps its own allowlist and decides what “always” covers. approvald stores no grant for it, so it cannot be revoked from this page.",
);

/** Shapes the grant. It can be confirmed only beside approvald's own words for exactly these terms. */
export function GrantSheet({ approval, frozen, onConfirm, onClose }: Props) {
  const offer = approval.presentation?.grantOffer;
  const [terms, setTerms] = useState(firstTerms(offer));
  const preview = useQuery(
    async () =>
      offer ? summaryOf(await call("GrantService/PreviewGrant", { approvalId: approval.id, terms })) : NO_GRANT,
    JSON.stringify(terms),
  );
  const lastWords = useRef(t("Working out what this covers…"));
  lastWords.current = preview.data ?? lastWords.current;
  const footer = useRef<HTMLDivElement>(null);
  const guard = useSteady(footer);
  return (
    <Sheet title={t("Allow always")} onClose={onClose}>
      {offer && (
        <div class="sheet-body">
          <Terms offer={offer} exec={approval.kind === "KIND_EXEC"} terms={terms} onChange={setTerms} />
        </div>
      )}
      <div class="sheet-footer" ref={footer}>
        <p class="grant-preview" aria-live="polite">
          {preview.data
            ? marked(preview.data)
            : !preview.error && <span class="muted">{marked(lastWords.current)}</span>}
        </p>
        <Problem>{preview.error}</Problem>
        <div class="pair">
          <button type="button" class="button" onClick={onClose}>
            {t("Cancel")}
          </button>
          <Busy
            class="primary"
            busy={false}
            off={frozen || !guard.steady || !preview.data}
            onClick={() => guard.holds() && onConfirm(offer && terms)}
          >
            {t("Allow always")}
          </Busy>
        </div>
      </div>
    </Sheet>
  );
}

/** The suggestion comes first. It is wider than the request, so it starts out limited to the session. */
function firstTerms(offer?: GrantOfferJson): GrantTermsJson {
  return offer?.suggestion ? { suggested: true, sessionOnly: !!offer.suggestion.sessionSummary } : {};
}

function Terms(props: {
  offer: GrantOfferJson;
  exec: boolean;
  terms: GrantTermsJson;
  onChange(terms: GrantTermsJson): void;
}) {
  const { offer, terms } = props;
  const set = (change: GrantTermsJson) => props.onChange({ ...terms, ...change });
  // Picking what to allow never lifts the limit to the session unasked.
  const pick = (what: GrantTermsJson) =>
    props.onChange({ lifetime: terms.lifetime, sessionOnly: terms.sessionOnly, ...what });
  const prefix = offer.prefixArguments ?? [];
  const prefixLength = terms.prefixLength ?? 0;
  const widened = prefixLength > 0 || !!terms.wholeTool;
  return (
    <>
      <fieldset>
        <legend>{t("What to allow")}</legend>
        <div class="choices">
          {offer.suggestion && (
            <Choice checked={!!terms.suggested} onPick={() => pick({ suggested: true })}>
              <span class="suggested">
                {t("Suggested:")}{" "}
                {offer.suggestion.subjects?.map((subject) => (
                  <code key={subject}>{marked(lookUp(subject) ?? subject)}</code>
                ))}
              </span>
            </Choice>
          )}
          {terms.suggested && offer.suggestion?.sessionSummary && (
            <div class="choice-detail">
              <Segmented
                label={t("Reach of the suggestion")}
                value={terms.sessionOnly ? "session" : "project"}
                options={[
                  ["session", t("This session")],
                  ["project", t("This project")],
                ]}
                onChange={(reach) => set({ sessionOnly: reach === "session" })}
              />
            </div>
          )}
          {terms.suggested && offer.suggestion?.partial && (
            <p class="choice-detail">{t("This leaves out part of the line, so the same line would ask again.")}</p>
          )}
          <Choice checked={!widened && !terms.suggested} onPick={() => pick({})}>
            {props.exec ? t("Exactly this command") : t("Exactly this call")}
          </Choice>
          {prefix.length > 0 && (
            <Choice checked={prefixLength > 0} onPick={() => pick({ prefixLength: Math.min(2, prefix.length) })}>
              {t("Commands that start the same way")}
            </Choice>
          )}
          {prefixLength > 0 && (
            <div class="prefix">
              {prefix.map((argument, i) => (
                <button type="button" aria-pressed={i < prefixLength} onClick={() => set({ prefixLength: i + 1 })}>
                  {marked(argument || "''")}
                </button>
              ))}
              <p>{t("Pick the last word that has to match.")}</p>
            </div>
          )}
          {offer.tool && (
            <Choice checked={!!terms.wholeTool} onPick={() => pick({ wholeTool: true })}>
              {t("Every call of this tool")}
            </Choice>
          )}
        </div>
      </fieldset>
      <fieldset>
        <legend>{t("For how long")}</legend>
        <Segmented
          label={t("Lifetime")}
          value={terms.lifetime ?? ""}
          options={LIFETIMES}
          onChange={(lifetime) => set({ lifetime: lifetime || undefined })}
        />
      </fieldset>
      <div class="limits">
        {offer.session && !terms.suggested && (
          <Limit checked={!!terms.sessionOnly} onChange={(sessionOnly) => set({ sessionOnly })}>
            {t("Only in this session")}
          </Limit>
        )}
        {offer.project && widened && (
          <Limit checked={!!terms.wholeProject} onChange={(wholeProject) => set({ wholeProject })}>
            {t("Whole project")}
          </Limit>
        )}
      </div>
    </>
  );
}

function Limit(props: { checked: boolean; onChange(checked: boolean): void; children: ComponentChildren }) {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={props.checked}
        onChange={(event) => props.onChange(event.currentTarget.checked)}
      />
      {props.children}
    </label>
  );
}

function Choice({ checked, onPick, children }: { checked: boolean; onPick(): void; children: ComponentChildren }) {
  return (
    <label class="check">
      <input type="radio" name="reach" checked={checked} onChange={onPick} />
      {children}
    </label>
  );
}
