// approvald's gRPC API as edge bridges it, typed from the protos.

import type { DescMessage, MessageJsonType } from "@bufbuild/protobuf";
import { effect, signal, untracked } from "@preact/signals";
import type { AdminService } from "../gen/approvald/v1/admin_pb";
import type { ApprovalService } from "../gen/approvald/v1/approval_service_pb";
import type { AuditService } from "../gen/approvald/v1/audit_pb";
import type { DeviceService } from "../gen/approvald/v1/device_pb";
import type { GrantService } from "../gen/approvald/v1/grant_pb";
import type { JobService } from "../gen/approvald/v1/job_pb";
import type { NodeService } from "../gen/approvald/v1/node_pb";
import type { PasskeyService } from "../gen/approvald/v1/passkey_pb";
import type { PushService } from "../gen/approvald/v1/push_pb";
import type { RuleService } from "../gen/approvald/v1/rule_pb";
import { type ErrorFrame, GatewayError, noConnection, type Socket } from "./socket";

type MethodsOf<Name extends string, Service extends { method: object }> = {
  [M in keyof Service["method"] & string as `${Name}/${Capitalize<M>}`]: Service["method"][M];
};

type Methods = MethodsOf<"AdminService", typeof AdminService> &
  MethodsOf<"ApprovalService", typeof ApprovalService> &
  MethodsOf<"AuditService", typeof AuditService> &
  MethodsOf<"DeviceService", typeof DeviceService> &
  MethodsOf<"GrantService", typeof GrantService> &
  MethodsOf<"JobService", typeof JobService> &
  MethodsOf<"NodeService", typeof NodeService> &
  MethodsOf<"PasskeyService", typeof PasskeyService> &
  MethodsOf<"PushService", typeof PushService> &
  MethodsOf<"RuleService", typeof RuleService>;

type Method = keyof Methods;
type Json<Message> = Message extends DescMessage ? MessageJsonType<Message> : never;
type Request<M extends Method> = Json<Methods[M]["input"]>;
type Response<M extends Method> = Json<Methods[M]["output"]>;

export interface StreamEvent {
  stream: string;
  message?: unknown;
  end?: boolean;
  error?: ErrorFrame;
}

const RESUBSCRIBE_MS = 1000;

/** The signed-in socket, if there is one. */
export const connection = signal<Socket>();

const streams = new Map<string, (event: StreamEvent) => void>();
let lastStream = 0;

export function call<M extends Method>(
  method: M,
  request: Request<M>,
  socket = connection.peek(),
): Promise<Response<M>> {
  if (!socket) return Promise.reject(noConnection());
  return socket.request("approvald.call", { method: `approvald.v1.${method}`, request });
}

export function deliverStreamEvent(event: StreamEvent): void {
  streams.get(event.stream)?.(event);
}

/** Keeps a stream open, across its own ends and across connections, until the returned function is called. */
export function follow<M extends Method>(
  method: M,
  request: Request<M>,
  onMessage: (message: Response<M>) => void,
  onBreak?: (error?: GatewayError, complete?: boolean) => void,
): () => void {
  const tries = signal(0);
  return effect(() => {
    tries.value;
    const socket = connection.value;
    if (!socket) return untracked(() => onBreak?.());

    const stream = `s${++lastStream}`;
    let retry = 0;
    const ended = (error: GatewayError, complete?: boolean) => {
      if (!streams.delete(stream)) return;
      onBreak?.(error, complete);
      retry = setTimeout(() => tries.value++, RESUBSCRIBE_MS);
    };
    streams.set(stream, (event) =>
      event.end ? ended(new GatewayError(event.error ?? {}), !event.error) : onMessage(event.message as Response<M>),
    );
    socket.request("approvald.subscribe", { stream, method: `approvald.v1.${method}`, request }).catch(ended);
    return () => {
      clearTimeout(retry);
      if (streams.delete(stream)) socket.request("approvald.unsubscribe", { stream }).catch(() => {});
    };
  });
}

/** Reads a stream once, to its end. It fails if the stream does, the connection goes or the signal is aborted. */
export async function readStream<M extends Method>(
  method: M,
  request: Request<M>,
  onMessage: (message: Response<M>) => void,
  signal: AbortSignal,
): Promise<void> {
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  const stop = follow(method, request, onMessage, (error, complete) =>
    complete ? resolve() : reject(error ?? noConnection()),
  );
  signal.addEventListener("abort", () => reject(signal.reason));
  await promise.finally(stop);
}

export { explain, reasonOf } from "./errors";
