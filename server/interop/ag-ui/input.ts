import type { RunAgentInput, Tool, UserMessage } from "@ag-ui/core";
import { RunAgentInputSchema } from "@ag-ui/core/schemas";
import { create } from "@bufbuild/protobuf";
import { type Manifest, ManifestSchema, ToolMode } from "../../../gen/ts/sidecall/v1/tool_pb.js";
import * as limits from "../../../sdk/contract/limits.js";
import { asReason } from "../../../sdk/contract/text-size.js";
import { invalid } from "./errors.js";
import { contextByName, toolsByName } from "./names.js";

/** Zod otherwise describes every fault, and a megabyte of them takes it seconds. Older versions ignore this. */
export const untilFirstFault: object = { abortEarly: true };

export function readInput(body: unknown): RunAgentInput {
  const { data, error } = RunAgentInputSchema.safeParse(body, untilFirstFault);
  if (error) throw invalid(asReason(`this is not an AG-UI RunAgentInput: ${problemsIn(error)}`));
  if (!data.threadId) throw invalid("threadId is required");
  return data;
}

export function problemsIn({ issues }: { issues: { path: PropertyKey[]; message: string }[] }): string {
  return issues
    .slice(0, 3)
    .map(({ path, message }) => `${path.join(".") || "the body"}: ${message}`)
    .join("; ");
}

/** The user's last message, unless the history has an answer to it. */
export function unansweredMessage({ messages }: RunAgentInput): UserMessage | undefined {
  const last = messages.findLast(({ role }) => role === "user" || role === "assistant");
  return last?.role === "user" ? last : undefined;
}

export function manifestOf({ tools, context }: RunAgentInput, widgets: string[]): Manifest {
  return create(ManifestSchema, {
    tools: [...toolsByName(tools)].map(([name, tool]) => ({ name, declaration: declarationOf(tool) })),
    widgets,
    // The server keeps no more.
    context: [...contextByName(context.slice(0, limits.contextEntries))].map(([name, value]) => ({
      name,
      valueJson: isJson(value) ? value : JSON.stringify(value),
    })),
  });
}

/** Read only by an agent that allows page tools. */
function declarationOf({ description, parameters, metadata }: Tool) {
  return {
    description,
    inputSchemaJson: JSON.stringify({ type: "object", ...parameters }),
    mode: metadata?.mode === "human" ? ToolMode.HUMAN : ToolMode.FRONTEND,
    approval: metadata?.approval === false ? false : undefined,
  };
}

/** AG-UI carries values as strings, and does not say which of them are JSON. */
export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
