// A question's link, and its choices and text field.

import { useId } from "preact/hooks";
import type { AnswerJson, QuestionPresentationJson } from "../gen/approvald/v1/approval_pb";
import { t } from "../i18n";
import { marked } from "./Code";

const ANSWER_LIMIT = 2000;

export function RequestersLink({ link = "" }: { link?: string }) {
  return /^https?:\/\//i.test(link) ? (
    <figure class="quote">
      <figcaption>{t("The requester’s link. Nobody has checked where it leads.")}</figcaption>
      <a class="requester-link" href={link} target="_blank" rel="noopener noreferrer">
        {marked(link)}
      </a>
    </figure>
  ) : null;
}

interface Props {
  question: QuestionPresentationJson;
  answer: AnswerJson;
  /** Without it, the answer can only be read. */
  onChange?(answer: AnswerJson): void;
}

export function AnswerFields({ question: { choices = [], multiple, freeText }, answer, onChange }: Props) {
  const group = useId();
  const { choiceIndexes: picked = [], text = "" } = answer;
  // With a single answer, a choice and the text take each other's place.
  const pick = (index: number, on: boolean) =>
    onChange?.(
      multiple
        ? { text, choiceIndexes: on ? [...picked, index].sort((a, b) => a - b) : picked.filter((i) => i !== index) }
        : { choiceIndexes: [index] },
    );
  return (
    <>
      {choices.length > 0 && (
        <fieldset class="answers" disabled={!onChange}>
          <legend>{onChange ? (multiple ? t("Pick one or more") : t("Pick one")) : t("Choices")}</legend>
          {choices.map(({ label, description }, index) => (
            <label class="check">
              <input
                type={multiple ? "checkbox" : "radio"}
                name={group}
                checked={picked.includes(index)}
                onChange={(event) => pick(index, event.currentTarget.checked)}
              />
              <span>
                <bdi>{marked(label)}</bdi>
                {description && <small class="lines">{marked(description)}</small>}
              </span>
            </label>
          ))}
        </fieldset>
      )}
      {freeText && onChange && (
        <label class="own-words">
          {choices.length > 0 ? (multiple ? t("Anything else") : t("Or in your own words")) : t("Your answer")}
          <textarea
            rows={2}
            dir="auto"
            maxLength={ANSWER_LIMIT}
            value={text}
            onInput={(event) => onChange({ text: event.currentTarget.value, choiceIndexes: multiple ? picked : [] })}
          />
        </label>
      )}
    </>
  );
}
