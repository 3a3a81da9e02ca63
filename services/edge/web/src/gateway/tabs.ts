// Which of this browser's connections are still in use. Each holds a lock, which also ends with its tab, and
// approvald shuts out all the others at a handshake: nothing that they sent can take effect afterwards.

import { basePath } from "../router";

const PREFIX = `approvald-socket${basePath}:`;

// A lock is released a moment late, so this tab never goes by its own.
const ownLocks = new Set<string>();

/** Marks a connection as in use until `ended`. Returns its id, and those of the other tabs' connections. */
export async function joinTabs(ended: Promise<void>): Promise<{ instanceId: string; others: string[] }> {
  const instanceId = crypto.randomUUID();
  const name = PREFIX + instanceId;
  ownLocks.add(name);
  await new Promise<void>((held, failed) => {
    const hold = () => {
      held();
      return ended;
    };
    navigator.locks.request(name, hold).then(() => ownLocks.delete(name), failed);
  });
  const own = new Set(ownLocks);
  const { held = [] } = await navigator.locks.query();
  const others = held.map((lock) => lock.name ?? "").filter((other) => other.startsWith(PREFIX) && !own.has(other));
  return { instanceId, others: others.map((other) => other.slice(PREFIX.length)) };
}
