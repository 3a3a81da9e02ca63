export type { Approval } from "./approval.js";
export { ask, Client, type GateOptions, gate } from "./client.js";
export type { Settings } from "./config.js";
export { APIError, ApprovaldError, ConfigError, Refused, Unconfirmed, Unreachable, WebhookError } from "./errors.js";
export type { Action, Command, Options, Question, Request, ToolCall } from "./request.js";
export { verifyWebhook, type WebhookEvent } from "./webhook.js";
