// The devices and nodes, which an admin's page follows so that it can say when one waits.

import { computed, signal } from "@preact/signals";
import { call, explain, follow } from "../gateway/api";
import type { ListDevicesResponseJson } from "../gen/approvald/v1/device_pb";
import type { ListNodesResponseJson } from "../gen/approvald/v1/node_pb";

function mirror<T>(load: () => Promise<T>) {
  const state = signal<{ data?: T; error?: string }>({});
  let latest = 0;
  const refresh = async () => {
    const turn = ++latest;
    const next = await load().then(
      (data) => ({ data }),
      (error) => ({ data: state.peek().data, error: explain(error) }),
    );
    if (turn === latest) state.value = next;
  };
  const forget = () => {
    latest++;
    state.value = {};
  };
  return { state, refresh, forget };
}

export const deviceList = mirror<ListDevicesResponseJson>(() => call("DeviceService/ListDevices", {}));
export const nodeList = mirror<ListNodesResponseJson>(() => call("NodeService/ListNodes", {}));

export const awaitingAdmin = computed(
  () =>
    (deviceList.state.value.data?.pending?.length ?? 0) +
    (nodeList.state.value.data?.nodes?.filter((node) => node.pending).length ?? 0),
);

export function refreshDevices(): void {
  void deviceList.refresh();
  void nodeList.refresh();
}

/** Follows both until the returned function is called, which also forgets them. */
export function followDevices(): () => void {
  const stopDevices = follow("DeviceService/WatchDevices", {}, refreshDevices);
  const stopNodes = follow("NodeService/WatchNodes", {}, ({ event }) => event?.stats || nodeList.refresh());
  return () => {
    stopDevices();
    stopNodes();
    deviceList.forget();
    nodeList.forget();
  };
}
