// What this tab knows of approvals. Every record here came from the ledger; an attempted answer is kept apart.

import { batch, computed, signal } from "@preact/signals";
import { hasVoted, tally } from "../approval/quorum";
import { describeEnding, describeOutcome, headline, isGuarded, requesterOf } from "../approval/words";
import { call, connection, explain, follow, reasonOf } from "../gateway/api";
import { assertPasskey } from "../gateway/passkeys";
import { session } from "../gateway/session";
import type { ApprovalJson, DecisionJson } from "../gen/approvald/v1/approval_pb";
import type { ReplayJson, ResolveApprovalRequestJson } from "../gen/approvald/v1/approval_service_pb";
import { t } from "../i18n";
import { announce, clearAnnouncement } from "./announce";
import { clockJumps, setServerTime } from "./clock";
import { dropDraft, hasDraft } from "./drafts";
import { me } from "./me";
import { addNotice, notices } from "./notices";

export interface Entry {
  id: string;
  approval: ApprovalJson;
  /** The answer on its way. `checking` means that it ended without a clear reply. */
  attempt?: { decision: DecisionJson; checking: boolean };
  /** Why the last attempt changed nothing. */
  failure?: string;
  /** Set if this tab saw it pending. After a lost reply there is no telling whose answer won. */
  settled?: "here" | "elsewhere" | "unclear";
  /** Set if the note that this tab sent was recorded with a mask in it. */
  noteMasked?: boolean;
  /** Set if it ended another way while this tab was sending a decision, or had a draft. It then stays in its place. */
  overtaken?: { decision?: DecisionJson };
}

const RECENT_COUNT = 5;
const READ_BACK_MS = 1000;

export const entries = signal<ReadonlyMap<string, Entry>>(new Map());

/** Whether the entries follow the ledger right now. Nothing can be answered while they do not. */
export const live = signal(false);
/** Counts replays. Whoever shows something from the ledger reads it again when this changes. */
export const replays = signal(0);
export const truncated = signal(false);
/** Why approvald refuses the subscription, if it does. */
export const refusal = signal<string>();

export const isPending = (approval: ApprovalJson) => approval.status === "STATUS_PENDING";
export const isOpen = (entry: Entry) => isPending(entry.approval) || !!entry.attempt;

/** In order of arrival, so that a new request never displaces an older one. */
export const waiting = computed(() => [...entries.value.values()].filter(isOpen));

/** The cards of the inbox. */
export const cards = computed(() => [...entries.value.values()].filter((entry) => isOpen(entry) || entry.overtaken));

export const recent = computed(() =>
  [...entries.value.values()]
    .filter((entry) => entry.settled && !entry.attempt && !entry.overtaken)
    .sort((a, b) => settledAt(b) - settledAt(a))
    .slice(0, RECENT_COUNT),
);

const settledAt = (entry: Entry) => Date.parse(entry.approval.outcome?.resolveTime ?? "");

/** The approval that the page has open by itself, and which is therefore never forgotten. */
let viewedId: string | undefined;

function change(edit: (draft: Map<string, Entry>) => void): void {
  const draft = new Map(entries.peek());
  edit(draft);
  entries.value = draft;
}

function patch(id: string, fields: Partial<Entry>): void {
  change((draft) => {
    const entry = draft.get(id);
    if (entry) draft.set(id, { ...entry, ...fields });
  });
}

/** An answer of this reviewer's own is never "elsewhere", whichever tab or connection carried it. */
function placeOf({ outcome }: ApprovalJson = {}): "here" | "elsewhere" {
  const state = session.peek();
  const { kind, name } = outcome?.resolver ?? {};
  return state.phase === "signed-in" && kind === "RESOLVER_KIND_DEVICE" && name === state.me.name
    ? "here"
    : "elsewhere";
}

/** Replies and events may overtake each other, but a settled approval never becomes pending again. */
function merge(draft: Map<string, Entry>, approval: ApprovalJson = {}): void {
  const id = approval.id ?? "";
  const old = draft.get(id);
  const wasPending = old && isPending(old.approval);
  if (old && !wasPending && isPending(approval)) return;
  if (wasPending && isPending(approval) && (approval.revision ?? 0) < (old.approval.revision ?? 0)) return;
  const ends = wasPending && !isPending(approval);
  const settled = ends ? placeOf(approval) : old?.settled;
  const overtaken = ends && !old.attempt && hasDraft(id) ? {} : old?.overtaken;
  draft.set(id, { ...old, id, approval, settled, overtaken });
}

function record(approval?: ApprovalJson): void {
  change((draft) => merge(draft, approval));
}

function forgetOldOutcomes(): void {
  const kept = new Set(recent.peek());
  change((draft) => {
    for (const entry of draft.values()) {
      if (!isOpen(entry) && !kept.has(entry) && !entry.overtaken && entry.id !== viewedId) draft.delete(entry.id);
    }
  });
}

/** Reads one approval from the ledger, and says whether there is one that this device may see. */
async function read(id: string): Promise<boolean> {
  try {
    record((await call("ApprovalService/GetApproval", { id })).approval);
    return true;
  } catch (error) {
    const hidden = ["ERROR_REASON_NOT_FOUND", "ERROR_REASON_FORBIDDEN", "ERROR_REASON_INVALID_ID"];
    if (!hidden.includes(reasonOf(error) ?? "")) throw error;
    change((draft) => draft.delete(id));
    return false;
  }
}

export function view(id: string): Promise<boolean> {
  viewedId = id;
  return read(id);
}

function applyReplay(replay: ReplayJson): void {
  const pending = replay.pending ?? [];
  const ids = new Set(pending.map((event) => event.approval?.id));
  const gone = waiting.peek().filter((entry) => !replay.truncated && !ids.has(entry.id) && !entry.attempt);
  const drafted = gone.filter((entry) => hasDraft(entry.id));
  batch(() => {
    setServerTime(replay.serverTime);
    change((draft) => {
      // The viewed approval is read again by its view, which then has its outcome.
      for (const entry of gone) if (entry.id !== viewedId && !drafted.includes(entry)) draft.delete(entry.id);
      for (const event of pending) merge(draft, event.approval);
    });
    truncated.value = !!replay.truncated;
    refusal.value = undefined;
    live.value = true;
    replays.value++;
  });
  for (const { id } of new Set([...drafted, ...gone.slice(-RECENT_COUNT)])) {
    read(id).then(
      () => isSettled(id) && patch(id, { settled: placeOf(entries.peek().get(id)?.approval) }),
      () => {},
    );
  }
}

function isSettled(id: string): boolean {
  const entry = entries.peek().get(id);
  return !!entry && !isPending(entry.approval);
}

function applyEvent(approval: ApprovalJson, quiet?: boolean): void {
  const old = entries.peek().get(approval.id ?? "");
  if (!old && !quiet && isGuarded(approval)) {
    // It also goes among the recent outcomes, since a toast is easily missed.
    change((draft) => draft.set(approval.id ?? "", { id: approval.id ?? "", approval, settled: "elsewhere" }));
    forgetOldOutcomes();
    announce(t("Denied: a call by {name} touched approvald itself", { name: requesterOf(approval) }), "bad");
    return;
  }
  if (!old && !isPending(approval) && approval.id !== viewedId) return;
  batch(() => {
    record(approval);
    forgetOldOutcomes();
  });
  if (!old && !quiet && isPending(approval)) announce(t("New request: {what}", { what: headline(approval) }));
  if (old && isPending(old.approval) && !old.attempt && !isPending(approval)) {
    announce(`${describeEnding(approval)}: ${headline(approval)}`);
  }
}

/** Follows the inbox until the returned function is called, which also forgets everything. */
export function followApprovals(): () => void {
  const subscribe = () =>
    follow(
      "ApprovalService/SubscribeApprovals",
      { notices: true, updates: true },
      ({ replay, event, notice }) => {
        if (replay) applyReplay(replay);
        if (event) applyEvent(event.approval ?? {}, event.quiet);
        if (notice) addNotice(notice);
      },
      (error) => {
        live.value = false;
        if (reasonOf(error) === "ERROR_REASON_FORBIDDEN") refusal.value = explain(error);
      },
    );
  let stop = subscribe();
  const replayIf = (needed: boolean) => {
    if (!needed) return;
    stop();
    stop = subscribe();
  };
  // What a truncated replay left out is older news than any event, so it takes another replay to get it.
  const stopRefilling = computed(() => truncated.value && waiting.value.length === 0).subscribe(replayIf);
  const jumpsBefore = clockJumps.peek();
  const stopWatchingClock = clockJumps.subscribe((jumps) => replayIf(jumps > jumpsBefore));
  return () => {
    stopRefilling();
    stopWatchingClock();
    stop();
    entries.value = new Map();
    notices.value = [];
    clearAnnouncement();
    live.value = false;
    replays.value = 0;
  };
}

export const NOTE_MASKED = t("Part of your note looked like a secret, so the requester gets *** in its place.");

export type Verdict = Pick<ResolveApprovalRequestJson, "note" | "grant" | "answer"> & { decision: DecisionJson };

/** Sends an answer. The entry stays frozen until the ledger has said what became of it. */
export async function resolve(id: string, verdict: Verdict): Promise<void> {
  const entry = entries.peek().get(id);
  if (!entry || entry.attempt || !isPending(entry.approval)) return;
  const { decision } = verdict;
  patch(id, { attempt: { decision, checking: false }, failure: undefined });
  let passkeyAssertion: string | undefined;
  if (entry.approval.stepUp && decision !== "DECISION_DENY") {
    try {
      passkeyAssertion = await assertPasskey({ verdict: { id, decision, answer: verdict.answer } });
    } catch (error) {
      return patch(id, { attempt: undefined, failure: `${t("Your answer was not recorded.")} ${explain(error)}` });
    }
  }
  const socket = connection.peek();
  let applied = false;
  try {
    const request = { id, kind: entry.approval.kind, passkeyAssertion, ...verdict };
    const reply = await call("ApprovalService/ResolveApproval", request, socket);
    record(reply.approval);
    applied = !!reply.applied;
    if (reply.voted) return voteRecorded(id, reply.noteMasked);
    const settled = reply.applied ? "here" : placeOf(reply.approval);
    patch(id, { attempt: undefined, settled, noteMasked: reply.noteMasked });
  } catch (error) {
    patch(id, { attempt: { decision, checking: true } });
    announce(t("No clear reply. Checking what was recorded."));
    // Unless approvald itself refused it, the answer may still be on its way. The next handshake shuts it out.
    if (!reasonOf(error)?.startsWith("ERROR_REASON_")) socket?.close();
    await readBack(id);
    const lost = !reasonOf(error)?.startsWith("ERROR_REASON_") && decision !== "DECISION_DENY" && !isSettled(id);
    const { reviewer } = me.peek();
    if (lost && !hasVoted(entry.approval, reviewer) && hasVoted(entries.peek().get(id)?.approval ?? {}, reviewer))
      return voteRecorded(id);
    const failure = `${t("Your answer was not recorded.")} ${explain(error)}`;
    patch(id, { attempt: undefined, ...(isSettled(id) ? { settled: "unclear" } : { failure }) });
  }
  const result = entries.peek().get(id);
  if (applied) dropDraft(id);
  if (!result || isPending(result.approval)) return;
  const { title, tone } = describeOutcome(result.approval);
  const { outcome } = result.approval;
  if (!applied && (placeOf(result.approval) === "elsewhere" || outcome?.decision !== decision)) {
    patch(id, { overtaken: { decision } });
    return;
  }
  dropDraft(id);
  const suffix = result.noteMasked ? `. ${NOTE_MASKED}` : "";
  announce(`${title}: ${headline(result.approval)}${suffix}`, id === viewedId ? undefined : tone);
}

export function dismiss(id: string): void {
  dropDraft(id);
  patch(id, { overtaken: undefined });
}

function voteRecorded(id: string, noteMasked?: boolean): void {
  patch(id, { attempt: undefined });
  dropDraft(id);
  const approval = entries.peek().get(id)?.approval;
  if (!approval || !isPending(approval)) return;
  const recorded = t("Your vote is recorded. It is still waiting, at {tally}.", { tally: tally(approval) });
  announce(noteMasked ? `${recorded} ${NOTE_MASKED}` : recorded, noteMasked ? "plain" : undefined);
}

async function readBack(id: string): Promise<void> {
  while (entries.peek().has(id)) {
    try {
      await read(id);
      return;
    } catch {
      await new Promise((wake) => setTimeout(wake, READ_BACK_MS));
    }
  }
}

export function stopViewing(id: string): void {
  if (viewedId === id) viewedId = undefined;
  if (entries.peek().get(id)?.overtaken) dismiss(id);
}
