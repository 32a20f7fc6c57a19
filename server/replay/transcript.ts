import { type Item, ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { isJsonObject, type JsonObject } from "../../sdk/contract/schema.js";
import { unreachable } from "../engine/items.js";
import { parseExact } from "../exact-json.js";
import { proposedInputOf } from "../models/edits.js";
import type { Conversation } from "./conversation.js";
import type { RecordedTurn } from "./turns.js";

/** One thing that was said or done. Two lines are the same if their kind and text are. */
export interface Line {
  kind: "input" | "text" | "call";
  text: string;
  /** Shown, but not compared. */
  aside?: string;
}

export function linesOf(conversation: Conversation, turn: RecordedTurn | undefined): Line[] {
  if (!turn) return [];
  const lines = turn.steps.flatMap(({ inputs, outputs, wasInterrupted }) => [
    ...inputs.map(inputLine),
    ...outputs.flatMap(({ item }) =>
      wasInterrupted && item.content.case !== "message" ? [] : outputLines(item, conversation.asked.has(item.id)),
    ),
  ]);
  if (turn.failure) lines.push({ kind: "text", text: `failed: ${turn.failure}` });
  return [...lines, ...turn.unread.map(inputLine)];
}

/** What the model wrote for a call that was refused need not be JSON. */
export function inputOf(json: string, otherwise: JsonObject = {}): JsonObject {
  try {
    const value = parseExact(json);
    return isJsonObject(value) ? value : otherwise;
  } catch {
    return otherwise;
  }
}

function inputLine({ content, posted }: Item): Line {
  const speaker = content.case === "message" && content.value.operatorName ? "operator" : posted ? "app" : "user";
  const line = (text: string): Line => ({ kind: "input", text: `${speaker}: ${text}` });
  switch (content.case) {
    case "message":
      return line([content.value.text, ...content.value.attachments.map(({ name }) => `[${name}]`)].join(" ").trim());
    case "action":
      return line(`[${content.value.widgetName}.${content.value.name} ${content.value.payloadJson}]`);
    case "widget":
      return line(`[${content.value.name} ${content.value.propsJson}]`);
    case "notice":
      return line(content.value.text);
    case "reasoning":
    case "toolCall":
    case "source":
    case undefined:
      return line("");
    default:
      return unreachable(content);
  }
}

function outputLines({ content, state }: Item, asked: boolean): Line[] {
  const call = (what: string, json: string, why: string): Line[] => {
    const text = `${what} ${sortedJson(inputOf(json))}`;
    if (state === ItemState.FAILED) return [{ kind: "call", text: `${text} (refused)`, aside: why }];
    return [{ kind: "call", text: asked ? `${text} (asks for approval)` : text }];
  };
  switch (content.case) {
    case "message":
      return content.value.text.trim() ? [{ kind: "text", text: `assistant: ${content.value.text.trim()}` }] : [];
    case "toolCall":
      // Like a source, a call that the provider ran is part of how the model came to its answer.
      if (content.value.runByProvider || content.value.form) return [];
      return call(`call ${content.value.name}`, proposedInputOf(content.value), content.value.reason);
    case "widget":
      return call(`show ${content.value.name}`, content.value.propsJson, content.value.errorMessage);
    case "reasoning":
    case "action":
    case "notice":
    case "source":
    case undefined:
      return [];
    default:
      return unreachable(content);
  }
}

function sortedJson(value: unknown): string {
  return JSON.stringify(value, (_key, member) =>
    isJsonObject(member) ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1))) : member,
  );
}
