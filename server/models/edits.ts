import { isDeepStrictEqual } from "node:util";
import type { ToolCall } from "../../gen/ts/sidecall/v1/tool_pb.js";
import type { JsonObject } from "../../sdk/contract/schema.js";

// A call that a person has edited stays in the prompt as the model wrote it, since a signature may cover that.

export function proposedInputOf({ approval, inputJson }: ToolCall): string {
  return approval?.proposedInputJson || inputJson;
}

export const editNoteStart = "The user changed the input before approving, so the call has these values instead: ";

/** What goes before the result of an edited call. Empty for any other. */
export function editNoteOf({ approval, inputJson }: ToolCall): string {
  if (!approval?.proposedInputJson) return "";
  const [before, after]: [JsonObject, JsonObject] = [JSON.parse(approval.proposedInputJson), JSON.parse(inputJson)];
  const changes = Object.keys({ ...before, ...after })
    .filter((name) => !isDeepStrictEqual(before[name], after[name]))
    .map((name) => [name, after[name] ?? null]);
  const json = JSON.stringify(Object.fromEntries(changes));
  return `${editNoteStart}${json}\n\n`;
}
