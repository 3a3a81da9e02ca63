import { signal } from "@preact/signals";
import { call, follow } from "../gateway/api";

/** Counts changes to devices, for views that list them. */
export const deviceChanges = signal(0);
export const pairingRequests = signal(0);

/** For admins. Follows the devices until the returned function is called. */
export function followDevices(): () => void {
  return follow("DeviceService/WatchDevices", {}, () => {
    deviceChanges.value++;
    call("DeviceService/ListDevices", {}).then(
      ({ pending = [] }) => {
        pairingRequests.value = pending.length;
      },
      () => {},
    );
  });
}
