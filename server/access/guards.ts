import type { AgentContext } from "../agents/agent.js";
import type { Report } from "../diagnostics.js";
import { parseJson } from "../json.js";
import { unlessAborted } from "../models/read-model.js";
import { InvalidValue } from "../refusal.js";

/** Something on its way to the model. */
export interface Passage {
  kind: "message" | "attachment" | "attachment-name" | "tool-result" | "action" | "page-context" | "page-tool" | "post";
  /** The tool, action, widget, file or context that it belongs to. */
  name?: string;
  /** Empty for an image or a PDF. */
  text: string;
  /** If so, a rewrite must be JSON too. */
  isJson?: boolean;
  /** An image or a PDF, which can be blocked but not rewritten. */
  file?: { mediaType: string; data: Uint8Array };
}

export interface GuardContext extends AgentContext {
  agent: string;
}

/** Nothing allows it, `text` rewrites it, and `block` refuses it with a sentence for the user and the model. */
export type GuardVerdict = undefined | { text: string } | { block: string };

// biome-ignore lint/suspicious/noConfusingVoidType: a guard that only throws or logs returns void.
export type Guard = (passage: Passage, context: GuardContext) => GuardVerdict | void | Promise<GuardVerdict | void>;

/** Gives the text as the guards leave it, or throws Blocked. */
export type Screen = (passage: Passage) => Promise<string>;

export class Blocked extends InvalidValue {}

const guardTimeoutMs = 15_000;

export function createScreens(guards: readonly Guard[], report: Report): (context: GuardContext) => Screen {
  async function verdictOf(guard: Guard, passage: Passage, context: GuardContext): Promise<GuardVerdict> {
    try {
      const verdict = await unlessAborted(
        Promise.resolve(guard(passage, context)),
        AbortSignal.timeout(guardTimeoutMs),
      );
      if (verdict === undefined) return undefined;
      const { block, text } = Object(verdict) as { block?: unknown; text?: unknown };
      if (typeof block === "string") return { block: block.toWellFormed() || "It was blocked." };
      if (block !== undefined || typeof text !== "string") {
        throw new TypeError("a guard must return nothing, { text } or { block }, each with a string");
      }
      if (passage.isJson && !isJson(text)) throw new TypeError("a guard must rewrite JSON as JSON");
      return { text: text.toWellFormed() };
    } catch (error) {
      return { block: `It could not be checked (error ${report("A guard failed", error, context.sessionId)}).` };
    }
  }

  return (context) => async (passage) => {
    if (guards.length === 0 || !(passage.text || passage.file)) return passage.text;
    let text = passage.isJson ? withoutEscapes(passage.text) : passage.text;
    for (const guard of guards) {
      const verdict = await verdictOf(guard, { ...passage, text }, context);
      if (verdict && "block" in verdict) throw new Blocked(verdict.block);
      text = verdict?.text ?? text;
    }
    return text;
  };
}

/** Gives `otherwise` for what is blocked, where there is no caller to refuse. */
export function ifBlocked<Value>(otherwise: (reason: string) => Value): (error: unknown) => Value {
  return (error) => {
    if (error instanceof Blocked) return otherwise(error.message);
    throw error;
  };
}

/** A guard must see "\u0073ecret" as the model would. Numbers and repeated keys stay as they were. */
function withoutEscapes(json: string): string {
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"/g, (string) => JSON.stringify(JSON.parse(string)));
}

// The parser's own message would put the text in the log.
function isJson(text: string): boolean {
  try {
    parseJson("", text);
    return true;
  } catch {
    return false;
  }
}
