// The second half of signing out: telling approvald, however long that takes.

import { signal } from "@preact/signals";
import { forgetRetired, loadRetired } from "./identity";
import { Socket } from "./socket";

const RETRY_MS = 3000;

/** Whether a device that was signed out here is still paired in approvald. */
export const signOutPending = signal(false);

let timer = 0;

export async function finishSignOut(): Promise<void> {
  clearTimeout(timer);
  try {
    const retired = await loadRetired();
    signOutPending.value = retired.length > 0;
    for (const device of retired) {
      // One tab at a time, since approvald counts a token that it no longer knows as a wrong guess.
      await navigator.locks.request("approvald-sign-out", async () => {
        if (!(await loadRetired()).some(({ id }) => id === device.id)) return;
        await new Socket().signOut(device);
        await forgetRetired(device.id);
      });
    }
    signOutPending.value = false;
  } catch {
    clearTimeout(timer);
    timer = setTimeout(finishSignOut, RETRY_MS);
  }
}
