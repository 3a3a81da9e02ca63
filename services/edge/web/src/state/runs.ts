// The order of the inbox: the requests of one session of one agent, called a run here, stand together.

import { originOf, requesterOf } from "../approval/words";
import type { ApprovalJson } from "../gen/approvald/v1/approval_pb";
import type { Entry } from "./approvals";

const CARDS_OF_ONLY_RUN = 20;
const CARDS_OF_EACH_RUN = 5;

/** Cards under one heading. A run has several sections only where joining the first would have moved other cards. */
export interface Section {
  id: string;
  run: string;
  /** Counts the sections of its run, from 0. */
  part: number;
  /** The heading is made once, so that it keeps its height. */
  heading: { requester: string; session?: string; origin: string };
  /** How many cards it shows at first. */
  length: number;
  entries: Entry[];
}

export const runOf = ({ presentation, sessionTag }: ApprovalJson) =>
  JSON.stringify([presentation?.requesterName, presentation?.agentId, sessionTag]);

function newSection(run: string, part: number, approval: ApprovalJson): Section {
  const origin = originOf(approval.presentation?.context);
  const heading = { requester: requesterOf(approval), session: approval.sessionTag, origin };
  return { id: `${run} ${part}`, run, part, heading, length: CARDS_OF_EACH_RUN, entries: [] };
}

/**
 * Lays entries out, leaving each that `before` has where it is. A new one joins its run if that is the last, or if
 * `mayGrow` says that nothing on the screen would move. Otherwise it begins a section at the end.
 */
export function arrange(before: Section[], entries: Entry[], mayGrow: (section: Section) => boolean): Section[] {
  const unplaced = new Map(entries.map((entry) => [entry.id, entry]));
  const sections: Section[] = [];
  for (const old of before) {
    const left = old.entries.flatMap(({ id }) => unplaced.get(id) ?? []);
    for (const { id } of left) unplaced.delete(id);
    if (left.length) sections.push({ ...old, entries: left });
  }
  const kept = sections.length;
  const lastOfRun = new Map(sections.map((section) => [section.run, section]));
  const growing = new Set<Section>();
  for (const entry of unplaced.values()) {
    const run = runOf(entry.approval);
    let section = lastOfRun.get(run);
    if (!section || !(growing.has(section) || section === sections.at(-1) || mayGrow(section))) {
      section = newSection(run, section ? section.part + 1 : 0, entry.approval);
      sections.push(section);
      lastOfRun.set(run, section);
    }
    growing.add(section);
    section.entries.push(entry);
  }
  if (!kept && sections[0] && !sections[1]) sections[0].length = CARDS_OF_ONLY_RUN;
  return sections;
}
