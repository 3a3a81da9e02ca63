// The devices and nodes, which an admin's page follows so that it can say when one waits.

import { computed, signal } from "@preact/signals";
import { call, explain, follow } from "../gateway/api";
import type { ListDevicesResponseJson } from "../gen/approvald/v1/device_pb";
import type { ListNodesResponseJson } from "../gen/approvald/v1/node_pb";

import { msUntil } from "./clock";
import { onChange } from "./live";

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

/** A request to join expires without an event. */
export const askingToJoin = () =>
  deviceList.state.value.data?.pending?.filter((request) => msUntil(request.expireTime) > 0) ?? [];

export const awaitingAdmin = computed(
  () => askingToJoin().length + (nodeList.state.value.data?.nodes?.filter((node) => node.pending).length ?? 0),
);

export function refreshDevices(): void {
  void deviceList.refresh();
  void nodeList.refresh();
}

/** Follows both until the returned function is called, which also forgets them. */
export function followDevices(): () => void {
  const stopDevices = follow("DeviceService/WatchDevices", {}, refreshDevices);
  const stopNodes = follow("NodeService/WatchNodes", {}, ({ event }) => event?.stats || nodeList.refresh());
  const stopPresence = onChange("device", deviceList.refresh);
  return () => {
    stopPresence();
    stopDevices();
    stopNodes();
    deviceList.forget();
    nodeList.forget();
  };
}
