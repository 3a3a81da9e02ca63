// What has been typed or picked on a request and not yet sent.

import type { AnswerJson } from "../gen/approvald/v1/approval_pb";
import { keep, kept, useKept } from "./kept";

interface Draft {
  note?: string;
  answer?: AnswerJson;
}

const keyOf = (id: string) => `draft of ${id}`;

export function useDraft(id: string): [Draft, (change: Draft) => void] {
  const [draft, set] = useKept<Draft>(keyOf(id), {});
  return [draft, (change) => set({ ...draft, ...change })];
}

export function hasDraft(id: string): boolean {
  const { note, answer } = kept<Draft>(keyOf(id)) ?? {};
  return note !== undefined || !!answer?.text || !!answer?.choiceIndexes?.length;
}

export const dropDraft = (id: string) => keep(keyOf(id));
