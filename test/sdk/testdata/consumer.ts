// A program that uses the installed package's types, and those that openapi-typescript makes of /v1/openapi3.json.
import { type Approval, ask, gate } from "approvald";
import type { components, paths } from "./api.js";

type Asking = paths["/v1/approvals"]["post"];
type Body = Asking["requestBody"]["content"]["application/json"];

export const body: Body = { action: { plugin: { toolName: "refund", argumentsJson: "{}" } }, scope: { orders: 3 } };
// @ts-expect-error A misspelt field is found.
export const misspelt: Body = { action: { plugin: { tool: "refund" } } };
export const query: paths["/v1/approvals/{id}/wait"]["get"]["parameters"]["query"] = { timeout: "50s" };

export function allowed(reply: Asking["responses"][200]["content"]["application/json"]): boolean {
  return reply.approval?.status === "STATUS_ALLOWED";
}
// @ts-expect-error So is a status that does not exist.
export const status: components["schemas"]["v1Approval"]["status"] = "STATUS_APPROVED";

export const approval: Promise<Approval> = ask({ command: ["make", "deploy"] });
export const length: Promise<number> = gate("measure", (text: string) => text.length)("abc");
// @ts-expect-error The wrapper keeps the tool's parameters.
gate("measure", (text: string) => text.length)(3);
