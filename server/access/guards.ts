import { isDeepStrictEqual } from "node:util";
import { ErrorReason } from "../../gen/ts/sidecall/v1/error_pb.js";
import { asReason } from "../../sdk/contract/text-size.js";
import type { AgentContext } from "../agents/agent.js";
import type { Clock } from "../clock.js";
import { within } from "../deadline.js";
import type { Report } from "../diagnostics.js";
import { parseExact } from "../exact-json.js";
import { stringifyJson } from "../json.js";
import { InvalidValue, type Particulars } from "../refusal.js";
import { jsonWithText, textOfJson } from "./json-text.js";

/** Something on its way to the model. */
export interface Passage {
  kind:
    | "message"
    | "mention"
    | "attachment"
    | "attachment-name"
    | "tool-input"
    | "tool-result"
    | "action"
    | "page-context"
    | "page-tool"
    | "post"
    | "state";
  /** The tool, action, widget, file, context or state that it belongs to, or a mention's type. */
  name?: string;
  /** For JSON, its names, strings and numbers as plain text. Empty for an image or a PDF. */
  text: string;
  /** The value, if it is JSON. */
  json?: unknown;
  /** An image or a PDF, which can be blocked but not rewritten. */
  file?: { mediaType: string; data: Uint8Array };
}

export interface GuardContext extends Pick<AgentContext, "user" | "sessionId"> {
  agent: string;
}

/** Nothing allows it, `text` or `json` rewrites it, and `block` refuses it with a sentence for the user and the model. */
export type GuardVerdict = undefined | { text: string } | { json: unknown } | { block: string };

// biome-ignore lint/suspicious/noConfusingVoidType: a guard that only throws or logs returns void.
export type Guard = (passage: Passage, context: GuardContext) => GuardVerdict | void | Promise<GuardVerdict | void>;

/** Gives the text, which may be JSON, as the guards leave it. Throws Blocked. */
export type Screen = (given: Omit<Passage, "json"> & { isJson?: boolean }) => Promise<string>;

export class Blocked extends InvalidValue {
  constructor(message: string, particulars?: Particulars) {
    super(message, ErrorReason.BLOCKED, particulars);
  }
}

const guardTimeoutMs = 15_000;

export function createScreens(
  guards: readonly Guard[],
  report: Report,
  clock: Clock,
): (context: GuardContext) => Screen {
  return (context) =>
    async ({ text, isJson, ...about }) => {
      for (const guard of text || about.file ? guards : []) {
        const passage = { ...about, ...(isJson ? { text: textOfJson(text), json: parseExact(text) } : { text }) };
        try {
          const verdict = await within(clock, guardTimeoutMs, "The guard", Promise.resolve(guard(passage, context)));
          text = applied(verdict, text, isJson);
        } catch (error) {
          if (error instanceof Blocked) throw error;
          const errorId = report("A guard failed", error, context.sessionId);
          throw new Blocked(`It could not be checked (error ${errorId}).`, { errorId });
        }
      }
      return text;
    };
}

function applied(verdict: unknown, given: string, isJson = false): string {
  if (verdict === undefined) return given;
  const { block, text, json } = Object(verdict) as Record<string, unknown>;
  if (typeof block === "string") {
    const userMessage = block.toWellFormed();
    throw new Blocked(userMessage || "It was blocked.", { userMessage: asReason(userMessage) });
  }
  if (block === undefined && isJson && json !== undefined) {
    // A guard that spreads the passage returns both, and means the one that it has changed.
    const changed = stringifyJson(json);
    if (text === undefined || text === textOfJson(given) || text === textOfJson(changed)) return changed;
    if (!isDeepStrictEqual(json, parseExact(given)))
      throw new TypeError("a guard changed text and json in different ways");
  }
  if (block !== undefined || typeof text !== "string") {
    throw new TypeError("a guard must return nothing, { text } or { block } with a string, or { json } for JSON");
  }
  return isJson ? jsonWithText(given, text.toWellFormed()) : text.toWellFormed();
}

/** Gives `otherwise` for what is blocked, where there is no caller to refuse. */
export function ifBlocked<Value>(otherwise: (reason: string) => Value): (error: unknown) => Value {
  return (error) => {
    if (error instanceof Blocked) return otherwise(error.message);
    throw error;
  };
}
